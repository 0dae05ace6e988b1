import { execFile } from 'node:child_process'
import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { parse } from 'jsonc-parser'
import { getStaticTOMLValue, parseTOML } from 'toml-eslint-parser'
import { expect, test } from 'vitest'
import { withJsonServer, withSection, withTomlServer } from '../../peer/setup/documents.ts'
import { fill } from '../api/disk.ts'
import { Daemon, found, scratch } from '../peer/stage.ts'
import { mcpClient } from './mcp-client.ts'

type Server = { command: string; args: string[] }
const server = { command: '/opt/a "b"\\é/node', args: ['mesh.cjs', 'mcp'] }
const moved = { command: '/usr/bin/node', args: ['mcp', '--as', 'bot'] }
const fromJson = (text: string) => (parse(text) as { mcpServers: { meshlog: Server } }).mcpServers
const fromToml = (text: string) => getStaticTOMLValue(parseTOML(text)).mcp_servers as { meshlog: Server }

const setup = (peer: Daemon, cwd: string, ...words: string[]) =>
  new Promise<Record<string, unknown>>((resolve) => {
    const options = { cwd, env: { ...process.env, HOME: dirname(peer.home) } }
    execFile(process.execPath, peer.args('agent', 'setup', ...words, '--json'), options, (_, out) =>
      resolve(JSON.parse(out) as Record<string, unknown>),
    )
  })

test('each client gets a participant, a configuration that works and instructions, and a second run changes nothing', async () => {
  const ann = await found(new Daemon('ann'))
  const project = fill(scratch(), {
    'AGENTS.md': '\ufeff# Ours\r\n\r\nRun the tests.',
    'AGENTS.md.new': 'a draft',
    '.mcp.json': '{"mcpServers":{"db":{"command":"db"}}}',
  })
  symlinkSync('AGENTS.md', join(project, 'CLAUDE.md'))
  chmodSync(join(project, '.mcp.json'), 0o640)
  const read = (path: string) => readFileSync(join(project, path), 'utf8')
  const configs = {
    claude: '.mcp.json',
    codex: '.codex/config.toml',
    cursor: '.cursor/mcp.json',
    generic: 'mcp.json',
  }
  for (const [client, path] of Object.entries(configs)) {
    expect(await setup(ann, project, client)).toMatchObject({ ok: true, added: true })
    expect((client === 'codex' ? fromToml : fromJson)(read(path)).meshlog.args).toContain(
      client === 'generic' ? 'ann-agent' : `ann-${client}`,
    )
  }
  expect(await setup(ann, project, 'claude')).toMatchObject({
    added: false,
    files: [{ change: 'unchanged' }, { change: 'unchanged' }],
  })
  expect(fromJson(read('.mcp.json'))).toMatchObject({ db: { command: 'db' }, meshlog: { type: 'stdio' } })
  expect(statSync(join(project, '.mcp.json')).mode & 0o777).toBe(0o640)
  expect(lstatSync(join(project, 'CLAUDE.md')).isSymbolicLink()).toBe(true)
  expect(read('AGENTS.md')).toMatch(/^\ufeff# Ours\r\n\r\nRun the tests\.\r\n\r\n<!-- meshlog/)
  expect(read('AGENTS.md').match(/## meshlog|[^\r]\n/g)).toEqual(['## meshlog'])
  expect(read('AGENTS.md.new')).toBe('a draft')
  expect(read('.cursor/rules/meshlog.mdc')).toMatch(/^---\n.*\nalwaysApply: true\n---\n/)

  const { call } = await mcpClient({ ...fromToml(read(configs.codex)).meshlog, cwd: '/', env: { PATH: '' } })
  expect(await call('brief')).toMatchObject({ me: { name: 'ann-codex' }, status: { room: 'team' } })
  expect(await call('fs_put', { local: 'AGENTS.md' })).toMatchObject({ sent: ['AGENTS.md'] })

  // In the user's home folder, where a client's settings for every project are, that folder is no workspace.
  expect(await setup(ann, dirname(ann.home), 'cursor')).toMatchObject({
    server: { args: expect.not.arrayContaining(['--dir']) as string[] },
  })

  const broken = fill(scratch(), { '.mcp.json': '{\n"mcpServers": {,}' })
  expect(await setup(ann, broken, 'claude', '--name', 'new')).toMatchObject({
    error: { message: expect.stringMatching(/^\.mcp\.json is not JSON.* line 2$/) as string },
  })
  expect(existsSync(join(broken, '.claude'))).toBe(false)
  expect((await ann.call('whoami', {})).participants).not.toContain('new')
})

test.for([
  '',
  '// nothing yet',
  '{}',
  '{\r\n\t// servers\r\n\t"mcpServers": {\r\n\t\t"db": { "port": 1.50 }, // ours\r\n\t},\r\n}',
  '{ "other": 12345678901234567890 /* big */ }',
  '{"mcpServers": {"meshlog": {"args": ["mcp"], /* why */ "env": {"A": "1"}}}}',
])('merging into JSON loses nothing of %j', (before) => {
  const once = withJsonServer(before, server)
  const again = withJsonServer(once, moved)
  expect(withJsonServer(once, server)).toBe(once)
  expect([fromJson(once).meshlog, fromJson(again).meshlog]).toMatchObject([server, moved])
  for (const word of before.match(/[\w.]+/g) ?? []) expect(again).toContain(word)
  expect(/[^\r]\n/.test(again) && before.includes('\r\n')).toBe(false)
})

test.for([
  '',
  'model = "x" # no final newline',
  'notes = """\r\n[mcp_servers.meshlog]\r\n"""\r\n[mcp_servers.db]\r\ncommand = "db"\r\n',
  '[mcp_servers."meshlog"] # ours\ncommand = "old" # where\nargs = ["mcp"]\ntool_timeout_sec = 90\n[mcp_servers.meshlog.env]\nA = "1"\n',
])('merging into TOML loses nothing of %j', (before) => {
  const once = withTomlServer(before, server)
  const again = withTomlServer(once, moved)
  expect(withTomlServer(once, server)).toBe(once)
  expect([fromToml(once).meshlog, fromToml(again).meshlog]).toMatchObject([server, moved])
  expect(
    again.replace(JSON.stringify(moved.command), '"old"').replace(', "--as", "bot"', '').startsWith(before),
  ).toBe(true)
})

test('what cannot be merged safely is refused with its cause', () => {
  expect(() => withJsonServer('[]', server)).toThrow('no place')
  expect(() => withJsonServer('{"mcpServers":{"meshlog":{"url":"x"}}}', server)).toThrow('another server')
  expect(() => withJsonServer('{"mcpServers":{},"mcpServers":{}}', server)).toThrow('twice')
  expect(() => withTomlServer('a = 1\na = 2', server)).toThrow('line 2')
  expect(() => withTomlServer('mcp_servers = { db = { command = "db" } }', server)).toThrow('cannot take')
  expect(() => withSection('<!-- /meshlog -->', 'new')).toThrow('only one')
})

test('a section is rewritten where it stands', () => {
  const text = `${withSection('Before', 'old\n')}\nAfter`
  expect(withSection(text, 'new $&\n')).toBe(text.replace('old', () => 'new $&'))
})
