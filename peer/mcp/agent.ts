import { randomUUID } from 'node:crypto'
import type { Client, Input, Item, Operation } from '../../src/api/operations.ts'
import { despiteRestarts } from '../../src/api/reconnecting.ts'
import type { Field } from '../../src/api/spec.ts'
import { parseDuration } from '../../src/duration.ts'
import { MeshError } from '../../src/errors.ts'
import { textOf } from '../../src/files/text.ts'
import {
  MAX_TOOL_INBOX_ITEMS,
  MAX_TOOL_RECORDS,
  MAX_TOOL_TEXT_LENGTH,
  MAX_TOOL_WAIT_MS,
  SECOND_MS,
} from '../../src/limits.ts'
import { Keeper } from './keeper.ts'
import type { Result } from './results.ts'
import type { Offer } from './tools.ts'
import { forAgent } from './views.ts'
import type { Workspace } from './workspace.ts'

/** With a majority in reach a write settles well within this, so "provisional" in a result means something. */
const SETTLE_MS = SECOND_MS

/** One participant's calls. Whatever the agent gives, it acts as nobody else and in no other room. */
export class Agent {
  private readonly keeper: Keeper

  constructor(
    private readonly client: Client,
    private readonly where: { readonly room?: string; readonly as: string },
    private readonly workspace: Workspace,
  ) {
    this.keeper = new Keeper(
      async (silent) => (await client.call('leases.tend', { ...where, silent })).nextMs,
    )
  }

  call(offer: Offer, given: Result, signal: AbortSignal): Promise<Result> {
    return this.keeper.during(async () => {
      const { operation, tool } = offer
      const input = { ...this.checked(offer, given), ...boundsOf(offer, given), ...tool.fixed, ...this.where }
      const attempt = () =>
        operation === 'fs.cat'
          ? this.read(input as Input<'fs.cat'>, signal)
          : this.client.call(operation, input as Input<Operation>, { signal })
      // It takes no key, so a second try could make a second plan.
      const output = await (operation === 'plan.create' ? attempt() : despiteRestarts(attempt, signal))
      return forAgent(output as Result)
    })
  }

  private checked({ name: tool, fields, tool: { keepsFiles } }: Offer, given: Result): Result {
    const stray = Object.keys(given).find((name) => !Object.hasOwn(fields, name))
    if (stray !== undefined) {
      const hint = `It takes: ${Object.keys(fields).join(', ') || 'nothing'}.`
      throw new MeshError('bad_input', `${tool} has no field "${stray.slice(0, 64)}"`, hint)
    }
    const located = (name: string, { here }: Field, path: unknown) => {
      if (typeof path === 'string' && path.trim() !== '')
        return this.workspace.locate(path, here ? 'download' : keepsFiles ? 'read' : 'share')
      throw new MeshError('bad_input', `${name} must be a path`, 'Give one inside your workspace.')
    }
    const input = { ...given }
    for (const [name, field] of Object.entries(fields)) {
      const value = given[name] ?? undefined
      if (field.type === 'path' && (value !== undefined || field.here))
        input[name] = located(name, field, value)
      if (field.type === 'paths' && value !== undefined)
        input[name] = [value].flat().map((path) => located(name, field, path))
    }
    return input
  }

  private async read(input: Input<'fs.cat'>, signal: AbortSignal): Promise<Result> {
    const pieces: Buffer[] = []
    const hint = 'Copy it into your workspace with: mesh fs get'
    let size = 0
    const onItems = (items: Item<'fs.cat'>[]) => {
      for (const { base64 } of items) {
        const piece = Buffer.from(base64, 'base64')
        if ((size += piece.length) > MAX_TOOL_TEXT_LENGTH)
          throw new MeshError('too_large', `that file has more than ${MAX_TOOL_TEXT_LENGTH / 1024} KiB`, hint)
        pieces.push(piece)
      }
    }
    const file = await this.client.call('fs.cat', input, { signal, onItems })
    const content = textOf(Buffer.concat(pieces))
    if (content === undefined) throw new MeshError('not_text', 'that file is not text', hint)
    return { ...file, content }
  }
}

/** What keeps a call short in time and in size, and lets it be made again after a restart of the daemon. */
function boundsOf({ spec, fields }: Offer, { timeout, limit }: Result): Result {
  const bounds: Result = {}
  if (spec.writes)
    Object.assign(bounds, { key: randomUUID() }, !spec.contends && { wait: true, timeout: SETTLE_MS })
  if (fields.timeout) {
    const askedMs = typeof timeout === 'string' ? parseDuration(timeout) : (timeout ?? MAX_TOOL_WAIT_MS)
    // What is no duration goes on as it is, to be refused.
    if (typeof askedMs === 'number') bounds.timeout = Math.min(askedMs, MAX_TOOL_WAIT_MS)
  }
  if (spec.input.limit) {
    const most = spec.input.mark ? MAX_TOOL_INBOX_ITEMS : MAX_TOOL_RECORDS
    bounds.limit = Number(limit) > most ? most : (limit ?? most)
  }
  return bounds
}
