import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { connectOrLaunch } from '../../src/api/launch.ts'
import {
  isOperation,
  specOf,
  type Client,
  type Input,
  type Item,
  type Operation,
  type Output,
} from '../../src/api/operations.ts'
import type { Receipt } from '../../src/api/results.ts'
import { exitCodeOf, MeshError } from '../../src/errors.ts'
import { MAX_ENTRY_BYTES } from '../../src/limits.ts'
import { homeFolder, IN_HOME, notInitialised } from '../../src/store/paths.ts'
import { runBatch } from './batch.ts'
import type { Renderers } from './render/renderer.ts'
import { setupRenderers } from './render/setup.ts'
import { talkRenderers } from './render/talk.ts'
import { entryLine, taskRenderers } from './render/tasks.ts'
import { jsonLine, print, printLines } from './terminal.ts'

/** Recorded and in force here, but not settled. */
const UNSETTLED = 3

type Shown = Exclude<Operation, 'batch'>
const renderers: Renderers<Shown> = { ...taskRenderers, ...talkRenderers, ...setupRenderers }

export interface Globals {
  readonly home?: string
  readonly room?: string
  readonly as?: string
  readonly json?: boolean
  readonly provisional?: boolean
}

/** Runs one operation as the command line shows it, and gives the exit code. */
export async function run(
  operation: Operation,
  typed: Record<string, unknown>,
  globals: Globals,
): Promise<number> {
  const { env } = process
  const { json = false } = globals
  const provisional = globals.provisional ?? ['1', 'true'].includes(env.MESH_PROVISIONAL ?? '')
  const exitFor = (op: unknown, wait: unknown, { settled }: Partial<Receipt>) =>
    settled === false && !provisional && (wait || (isOperation(op) && specOf(op).contends)) ? UNSETTLED : 0

  // Whoever audits an export needs no home.
  if (operation === 'verify' && typeof typed.file === 'string') {
    const { verifyExport, MeshError: LibraryError } = await import('../../src/index.ts')
    const audit = await verifyExport(typed.file).catch((error: unknown) =>
      Promise.reject(MeshError.parse(LibraryError.from(error))),
    )
    return show(operation, audit, json).then(() => 0)
  }

  const input = {
    ...(await withStandardInput(operation, typed)),
    room: globals.room ?? (env.MESH_ROOM || undefined),
    as: globals.as ?? (env.MESH_AS || undefined),
  }
  const client = await connect(operation, homeFolder(globals.home))
  try {
    if (operation === 'batch') {
      let exitCode = 0
      await runBatch(client, input, (result, line) => {
        const { op, wait = typed.wait } = (line ?? {}) as { op?: unknown; wait?: unknown }
        // A failure outranks a write that is merely unsettled.
        if (!result.ok && (exitCode === 0 || exitCode === UNSETTLED)) exitCode = exitCodeOf(result.error.code)
        if (result.ok) exitCode ||= exitFor(op, wait, result)
      })
      return exitCode
    }
    const output = await client.call(operation, input as Input<Shown>, {
      onItems: (items) => showItems(items, json),
    })
    if (!specOf(operation).streams) await show(operation, output, json)
    return exitFor(operation, typed.wait, output as Partial<Receipt>)
  } finally {
    await client.close()
  }
}

function connect(operation: Operation, home: string): Promise<Client> {
  if (operation !== 'init' && !existsSync(join(home, IN_HOME.settings))) throw notInitialised(home)
  return connectOrLaunch(home, join(__dirname, 'meshl.js'))
}

function show<O extends Shown>(operation: O, output: Output<O>, json: boolean): Promise<void> {
  return json ? print(jsonLine({ ok: true, ...output })) : printLines(renderers[operation](output))
}

async function showItems(items: Item<Operation>[], json: boolean): Promise<void> {
  const lines = items.filter((item) => 'cursor' in item)
  const progress = items.findLast((item) => 'held' in item)
  if (progress && process.stderr.isTTY)
    process.stderr.write(`Catching up: ${progress.held} of ${progress.total} entries\x1b[K\r`)
  await (json ? print(lines.map(jsonLine).join('')) : printLines(lines.map((line) => entryLine(line))))
}

async function withStandardInput(
  operation: Operation,
  typed: Record<string, unknown>,
): Promise<Record<string, unknown>> {
  const name = Object.entries(specOf(operation).input).find(
    ([name, { type }]) => type === 'text' && typed[name] === '-',
  )?.[0]
  if (name === undefined) return typed
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of process.stdin as AsyncIterable<Buffer>) {
    chunks.push(chunk)
    // Enough to be refused as too large, without reading a stream that may never end.
    if ((size += chunk.length) > MAX_ENTRY_BYTES) break
  }
  return { ...typed, [name]: new TextDecoder().decode(Buffer.concat(chunks)).replace(/\r?\n$/, '') }
}
