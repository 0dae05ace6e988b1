import { isUtf8 } from 'node:buffer'
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { mkdirSync, mkdtempSync, readFileSync, rmSync, watch, writeFileSync } from 'node:fs'
import { basename, join } from 'node:path'
import type { Client, Input } from '../../src/api/operations.ts'
import type { Receipt } from '../../src/api/results.ts'
import { MeshError } from '../../src/errors.ts'
import { PRIVATE_FILE, PRIVATE_FOLDER } from '../../src/store/files.ts'
import { IN_HOME } from '../../src/store/paths.ts'

/** Editors write in several steps, and the first often leaves the file empty. */
const QUIET_MS = 200

/** Opens a file of the room in the user's editor, and merges each save into its live document. */
export async function edit(
  home: string,
  connect: () => Promise<Client>,
  where: Input<'fs.open'>,
): Promise<Partial<Receipt> & { path: string; saves: number }> {
  // A connection for each call, so that a daemon which went away meanwhile is simply started again.
  const withClient = async <T>(use: (client: Client) => Promise<T>) => {
    const client = await connect()
    return use(client).finally(() => client.close())
  }
  const opened = await withClient((client) => client.call('fs.open', where))
  let { text, state } = opened
  let [receipt, saves] = [{} as Partial<Receipt>, 0]

  mkdirSync(join(home, IN_HOME.edits), { recursive: true, mode: PRIVATE_FOLDER })
  const folder = mkdtempSync(join(home, IN_HOME.edits, 'edit-'))
  const file = join(folder, basename(opened.path))
  writeFileSync(file, text, { mode: PRIVATE_FILE })

  // A save that got no answer may have been taken. Sent again as it was it changes nothing, but as part of the next
  // one its text would be doubled.
  let unanswered: string | undefined
  const send = async (typed: string) => {
    if (typed === text) return
    unanswered = typed
    ;({ state, ...receipt } = await withClient((client) =>
      client.call('fs.save', { ...where, state, lines: [typed] }),
    ).catch((error: unknown) => {
      if (MeshError.from(error).code === 'too_large') unanswered = undefined
      throw error
    }))
    text = typed
    saves++
  }
  const save = async () => {
    await send(unanswered ?? text)
    const bytes = readFileSync(file)
    if (!isUtf8(bytes))
      throw new MeshError(
        'not_text',
        'the editor did not save it as UTF-8',
        'Share it as it is with: mesh fs put',
      )
    await send(bytes.toString())
  }
  let saving = Promise.resolve()
  let timer: NodeJS.Timeout | undefined
  // A save that fails now is tried again with the next, and at the end.
  const watcher = watch(folder, () => {
    clearTimeout(timer)
    timer = setTimeout(() => {
      saving = saving.then(save).catch(() => undefined)
    }, QUIET_MS)
  })

  // The editor is a command of the user's own, so the shell reads it. The file's name is not, so it does not.
  const editor = process.env.VISUAL || process.env.EDITOR || 'vi'
  process.on('SIGINT', () => undefined)
  const [exitCode] = (await once(
    spawn('sh', ['-c', `${editor} "$1"`, 'sh', file], { stdio: 'inherit' }),
    'close',
  )) as [number | null]
  watcher.close()
  clearTimeout(timer)
  await saving.then(save).catch((error: unknown) => {
    const { code, message, hint } = MeshError.from(error)
    throw new MeshError(code, `${message}. What you saved is in ${file}`, hint)
  })
  // An editor that died may have left what was not saved in a file of its own beside ours.
  if (exitCode === 0 || exitCode === 127) rmSync(folder, { recursive: true })
  if (exitCode === 0) return { ...receipt, path: opened.path, saves }
  if (exitCode === 127) throw new MeshError('usage', `the editor (${editor}) was not found`, 'Set EDITOR.')
  throw new MeshError(
    'editor_failed',
    `the editor failed; what it had saved is in the room`,
    `Anything else that it left is in ${folder}`,
  )
}
