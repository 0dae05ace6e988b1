import { isUtf8 } from 'node:buffer'
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { connectOrLaunch } from '../../src/api/launch.ts'
import {
  isOperation,
  operationIn,
  specOf,
  type Client,
  type Input,
  type Operation,
} from '../../src/api/operations.ts'
import type { Receipt } from '../../src/api/results.ts'
import { inUtf8 } from '../../src/decoding.ts'
import { entryTooLarge, exitCodeOf, MeshError } from '../../src/errors.ts'
import { MAX_ENTRY_BYTES } from '../../src/limits.ts'
import { homeFolder, IN_HOME, notInitialised } from '../../src/store/paths.ts'
import { runBatch } from './batch.ts'
import { Display, type Shown } from './display.ts'
import { jsonLine, print, printLines, safe, told, UNSETTLED } from './terminal.ts'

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
  const { json = false } = globals
  const provisional = isProvisional(globals)
  const exitFor = (op: unknown, wait: unknown, { settled }: Partial<Receipt>) =>
    settled === false && !provisional && (wait || (isOperation(op) && specOf(op).contends)) ? UNSETTLED : 0

  // Whoever audits an export needs no home.
  if (operation === 'verify' && typeof typed.file === 'string') {
    const { verifyExport, MeshError: LibraryError } = await import('../../src/index.ts')
    const audit = await verifyExport(typed.file).catch((error: unknown) =>
      Promise.reject(MeshError.parse(LibraryError.from(error))),
    )
    return new Display(json).result(operation, audit).then(() => 0)
  }

  const input = {
    ...(await withStandardInput(operation, typed)),
    ...whereIn(globals),
  }
  const client = await connect(operation, homeFolder(globals.home))
  try {
    if (operation === 'batch') {
      let exitCode = 0
      await runBatch(client, input, (result, line) => {
        const { op, wait = typed.wait } = (line ?? {}) as { op?: unknown; wait?: unknown }
        // A failure outranks a write that is merely unsettled.
        if (!result.ok && (exitCode === 0 || exitCode === UNSETTLED)) exitCode = exitCodeOf(result.error.code)
        if (result.ok) exitCode ||= exitFor(operationIn(op), wait, result)
      })
      return exitCode
    }
    const display = new Display(json)
    const output = await client.call(operation, input as Input<Shown>, {
      onItems: (items) => display.items(items),
    })
    const failure = await display.result(operation, output)
    return failure ? exitCodeOf(failure.code) : exitFor(operation, typed.wait, output as Partial<Receipt>)
  } finally {
    await client.close()
  }
}

export const isProvisional = ({ provisional }: Globals) =>
  provisional ?? ['1', 'true'].includes(process.env.MESH_PROVISIONAL ?? '')

export const whereIn = ({ room, as }: Globals) => ({
  room: room ?? (process.env.MESH_ROOM || undefined),
  as: as ?? (process.env.MESH_AS || undefined),
})

export async function runEdit(path: string, globals: Globals): Promise<void> {
  const { edit } = await import('./edit.ts')
  const home = homeFolder(globals.home)
  const edited = await edit(home, () => connect('fs.open', home), { path, ...whereIn(globals) })
  const sentence =
    edited.saves > 0 ? told(`Saved ${safe(edited.path)}`, edited.settled) : 'Nothing was changed.'
  await (globals.json ? print(jsonLine({ ok: true, ...edited })) : printLines([sentence]))
}

function connect(operation: Operation, home: string): Promise<Client> {
  if (operation !== 'init' && !existsSync(join(home, IN_HOME.settings))) throw notInitialised(home)
  return connectOrLaunch(home, join(__dirname, 'meshl.js'))
}

async function withStandardInput(
  operation: Operation,
  typed: Record<string, unknown>,
): Promise<Record<string, unknown>> {
  const name = Object.entries(specOf(operation).input).find(
    ([name, { type }]) => type === 'text' && typed[name] === '-',
  )?.[0]
  if (name === undefined) return typed
  const chunks: Uint8Array[] = []
  let size = 0
  for await (const chunk of inUtf8(process.stdin)) {
    chunks.push(chunk)
    // The stream may never end.
    if ((size += chunk.length) > MAX_ENTRY_BYTES) throw entryTooLarge()
  }
  const bytes = Buffer.concat(chunks)
  if (!isUtf8(bytes) || bytes.includes(0))
    throw new MeshError(
      'not_text',
      'standard input is not text in UTF-8',
      'Save it as UTF-8, or share it as it is with: mesh fs put',
    )
  const text = bytes.toString().replace(/\r\n?/g, '\n')
  const lastLineEnd = text.indexOf('\n', text.trimEnd().length)
  return { ...typed, [name]: lastLineEnd < 0 ? text : text.slice(0, lastLineEnd) }
}
