import { existsSync, readFileSync, realpathSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import { MeshError } from '../../src/errors.ts'
import { writePieces } from '../../src/files/local-file.ts'
import { makeFolder, statOf } from '../../src/files/local-folder.ts'
import { textOf } from '../../src/files/text.ts'
import { clientIn, type Setting } from '../cli/setting.ts'
import { bold, jsonLine, print, printLines, safe, table } from '../cli/terminal.ts'
import { INSTRUCTIONS } from '../mcp/instructions.ts'
import { isTooWide } from '../mcp/workspace.ts'
import { Unmergeable, withJsonServer, withSection, withTomlServer, type Server } from './documents.ts'

/** Where a client looks, from the top of a project. */
interface Layout {
  readonly config: string
  readonly merge: (text: string, server: Server) => string
  readonly instructions: () => string
  /** What a new file of instructions starts with. */
  readonly preamble?: string
  readonly next: string
}

const withTypedServer = (text: string, server: Server) => withJsonServer(text, { type: 'stdio', ...server })

const CLIENTS: Record<string, Layout> = {
  claude: {
    config: '.mcp.json',
    merge: withTypedServer,
    // A new CLAUDE.md would stop Claude Code from reading the project's AGENTS.md.
    instructions: () => (existsSync('CLAUDE.md') ? 'CLAUDE.md' : '.claude/rules/meshlog.md'),
    next: 'Start Claude Code here, and approve the meshlog server when it asks.',
  },
  codex: {
    config: '.codex/config.toml',
    merge: withTomlServer,
    instructions: () => (existsSync('AGENTS.override.md') ? 'AGENTS.override.md' : 'AGENTS.md'),
    next: 'Start Codex here. It reads this configuration once you trust the project.',
  },
  cursor: {
    config: '.cursor/mcp.json',
    merge: withTypedServer,
    instructions: () => '.cursor/rules/meshlog.mdc',
    preamble: '---\ndescription: Working with others through meshlog\nalwaysApply: true\n---\n',
    next: 'Open this folder in Cursor, and turn the meshlog server on in its MCP settings.',
  },
  generic: {
    config: 'mcp.json',
    merge: withJsonServer,
    instructions: () => 'AGENTS.md',
    next: "Point your client at mcp.json, or copy its meshlog entry into the client's own configuration.",
  },
}

interface Change {
  readonly path: string
  readonly change: 'created' | 'updated' | 'unchanged'
  apply(): Promise<void>
}

/** A link stays a link, a file keeps its mode, and one that changes meanwhile is not replaced. */
function planChange(path: string, merge: (text: string) => string, preamble = ''): Change {
  const file = statOf(path) ? realpathSync(path) : resolve(path)
  const stat = statOf(file)
  try {
    const before = stat ? textOf(readFileSync(file)) : preamble
    if (before === undefined) throw new Unmergeable('is not UTF-8')
    const mark = before.startsWith('\ufeff') ? '\ufeff' : ''
    const text = mark + merge(before.slice(mark.length))
    const apply = async () => {
      if (text === before) return
      makeFolder(dirname(file))
      await writePieces(file, [Buffer.from(text)], false, stat)
    }
    return { path, apply, change: !stat ? 'created' : text === before ? 'unchanged' : 'updated' }
  } catch (error) {
    if (!(error instanceof Unmergeable)) throw error
    throw new MeshError(
      'bad_input',
      `${path} ${error.message}`,
      'Nothing was changed. Mend that file, and run this again.',
    )
  }
}

/** `mesh agent setup`, for the project in the working folder. */
export async function runSetup(typed: { client: string; name?: string }, setting: Setting): Promise<void> {
  const kind = typed.client.toLowerCase()
  const layout = Object.hasOwn(CLIENTS, kind) ? CLIENTS[kind] : undefined
  if (!layout) {
    const hint = `Choose one of: ${Object.keys(CLIENTS).join(', ')}`
    throw new MeshError('bad_input', `there is no setup for "${typed.client.slice(0, 64)}"`, hint)
  }
  const client = clientIn(setting)
  try {
    const where = { room: setting.room, as: setting.as }
    const { room, participants } = await client.call('whoami', where)
    // With its person's name, since others in the room run the same client.
    const name =
      typed.name?.trim().normalize('NFC') ?? `${participants[0]}-${kind === 'generic' ? 'agent' : kind}`
    // Whole paths: a client may start its servers in any folder, and with a bare PATH.
    const args = [join(setting.programs, 'mesh.cjs'), 'mcp', '--home', setting.home, '--as', name]
    if (room) args.push('--room', room)
    if (!isTooWide(process.cwd())) args.push('--dir', process.cwd())
    const server = { command: process.execPath, args }
    const changes = [
      planChange(layout.config, (text) => layout.merge(text, server)),
      planChange(
        layout.instructions(),
        (text) => withSection(text, `## meshlog\n\n${INSTRUCTIONS}`),
        layout.preamble,
      ),
    ]
    const added = !participants.includes(name)
    if (added) await client.call('agent.add', { ...where, name })
    for (const change of changes) await change.apply()

    const files = changes.map(({ path, change }) => ({ path, change }))
    if (setting.json) return await print(jsonLine({ ok: true, name, added, room, files, server }))
    await printLines([
      `${added ? 'Added' : 'Set up'} ${bold(safe(name))}${room ? ` in ${safe(room)}` : ''}.`,
      ...table(files.map(({ path, change }) => [`  ${change}`, path])),
      layout.next,
      `${layout.config} names paths of this machine, so each person runs this for themselves.`,
      ...(added ? [`Your own verdicts and answers now need --as ${safe(participants[0] ?? '')}.`] : []),
    ])
  } finally {
    await client.close()
  }
}
