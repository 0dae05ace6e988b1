import { setMaxListeners } from 'node:events'
import type { Reply, Request } from '../../src/api/socket.ts'
import { MeshError, type ErrorCode } from '../../src/errors.ts'
import { excessIn } from '../../src/json-bounds.ts'
import { MAX_REQUEST_BYTES } from '../../src/limits.ts'

/** The id of a refusal that answers no request. */
const NO_ID = -1
const LEADING_ID = /^\s*\{\s*"id"\s*:\s*(\d{1,15})\s*,/

export type Answer = (
  op: string,
  input: unknown,
  options: { signal: AbortSignal; onItems(items: unknown[]): Promise<void> },
) => Promise<unknown>

/** How replies reach one client. */
export interface Outlet {
  send(reply: Reply): void
  /** Resolves once the client can take more. */
  sendItems(reply: Reply, signal: AbortSignal): Promise<void>
}

/** The calls that one connection has running. */
export class Calls {
  private readonly running = new Map<number, AbortController>()

  constructor(
    private readonly answer: Answer,
    private readonly outlet: Outlet,
  ) {}

  get count(): number {
    return this.running.size
  }

  /** Gives false for a line that is no request, after which the caller owes ending the connection. */
  take(line: string | undefined): boolean {
    if (line === undefined)
      return this.refuse(NO_ID, 'too_large', `is longer than ${MAX_REQUEST_BYTES / 2 ** 20} MiB`)
    if (line.trim() === '') return true
    const excess = excessIn(line)
    if (excess) return this.refuse(Number(LEADING_ID.exec(line)?.[1] ?? NO_ID), 'too_large', excess)
    const request = parse(line)
    if (!request) return this.refuse(NO_ID, 'bad_input', 'is not a JSON object with a number as its "id"')
    if ('cancel' in request) this.running.get(request.id)?.abort()
    else if (this.running.has(request.id))
      return this.refuse(NO_ID, 'bad_input', 'has the id of a running call')
    else if (typeof request.op !== 'string') return this.refuse(request.id, 'usage', 'has no "op"')
    else void this.run(request.id, request.op, request.input ?? {})
    return true
  }

  abort(): void {
    for (const controller of this.running.values()) controller.abort()
  }

  /** Returns whether the client can tell which call failed, and so go on. */
  private refuse(id: number, code: ErrorCode, fault: string): boolean {
    const hint = code === 'too_large' ? 'Send it in parts.' : 'For example: {"id":1,"op":"status","input":{}}'
    this.outlet.send({ id, error: { code, message: `the request ${fault}`, hint } })
    return id !== NO_ID
  }

  private async run(id: number, op: string, input: unknown): Promise<void> {
    const { outlet } = this
    const controller = new AbortController()
    const { signal } = controller
    // Each waiting line of a batch listens.
    setMaxListeners(0, signal)
    this.running.set(id, controller)
    const onItems = (items: unknown[]) => outlet.sendItems({ id, items }, signal)
    try {
      outlet.send({ id, result: await this.answer(op, input, { signal, onItems }) })
    } catch (error) {
      outlet.send({ id, error: MeshError.from(error).toJSON() })
    } finally {
      this.running.delete(id)
    }
  }
}

function parse(line: string): Request | undefined {
  try {
    const request = JSON.parse(line) as Request
    return typeof request.id === 'number' ? request : undefined
  } catch {
    return undefined
  }
}
