import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { pathToFileURL } from 'node:url'
import { build } from 'esbuild'
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { packageOf, packagesIn } from './imports.ts'
import { CHECKOUT, Project } from './project.ts'

const SOURCES = {
  tarball: async (project: Project) =>
    `file:${(await project.shell(`npm pack --silent '${CHECKOUT}'`)).trim()}`,
  // This installs what is committed.
  git: () => `git+${pathToFileURL(CHECKOUT).href.replace(/\/$/, '')}`,
}

const BUSY_AT_SIX = `BEGIN:VCALENDAR
BEGIN:VEVENT
UID:1
DTSTART:20310304T180000Z
DTEND:20310304T200000Z
END:VEVENT
END:VCALENDAR
`

const TYPED_USE = `import { connect } from 'meshlog'
const mesh = await connect()
const { task } = await mesh.claim({ next: true })
// @ts-expect-error A result's fields are known.
task.nothing
// @ts-expect-error And so are an input's.
await mesh.claim({ next: 'yes' })
`

describe.each(Object.entries(SOURCES))(`from %s, on Node ${process.version}`, (_, sourceFor) => {
  let project: Project
  const dist = (file = '') => join(project.installed, 'dist', file)

  beforeAll(async () => {
    project = new Project()
    await project.install(await sourceFor(project))
    await project.shell('mesh init ann; mesh room create team')
  })
  afterAll(() => project.shell('meshl stop; meshl stop --home bob').finally(() => project.remove()))

  /** The first line of a program that goes on running. */
  async function firstLine(program: string, args: string[], input = ''): Promise<string> {
    const child = spawn(program, args, { cwd: project.folder, env: project.env })
    const ended = once(child, 'exit')
    onTestFinished(() => (child.kill(), ended.then(() => undefined)))
    child.stderr.pipe(process.stderr)
    child.stdin.write(input)
    for await (const line of createInterface(child.stdout)) return line
    throw new Error(`${program} printed nothing`)
  }

  test.each(Object.keys(manifest.bin))('%s gives its version', async (program) => {
    expect(await project.shell(`${program} --version`)).toContain(manifest.version)
  })

  test('both demos pass', async () => {
    expect(await project.shell('mesh demo')).toContain('DONE')
    expect(await project.shell('mesh demo plan')).toMatch(/commit/i)
  })

  test('a peer connects to the relay', async () => {
    const command = await firstLine('mesh-relay', ['--listen', '127.0.0.1:0', '--data', 'relay'])
    await project.shell(command)
    await expect.poll(() => project.shell('mesh status'), { timeout: 30_000 }).toMatch(/relay .* connected/)
  })

  test('a plan reaches its commitment, through the calendar and planner threads', async () => {
    writeFileSync(join(project.folder, 'work.ics'), BUSY_AT_SIX)
    const shown = await project.shell(`export TZ=UTC
      mesh init bob --home bob
      for home in home bob; do echo long-enough | mesh person init --passphrase-stdin --home $home; done
      link=$(mesh plan create Dinner --place here --dates 2031-03-04 --hours 6pm-11pm | grep -o 'meshlog:[^ ]*')
      mesh plan join "$link" --home bob
      mesh plan wait
      mesh plan start
      for home in home bob; do mesh plan wait --home $home; mesh plan answer --calendar work.ics --home $home; done
      for home in home bob; do
        mesh plan wait --home $home
        echo long-enough | mesh plan approve 1 --passphrase-stdin --home $home
      done
      mesh plan wait --json`)
    expect(shown.trim().split('\n').at(-1)).toMatch(/"committed".*2031-03-04T20:00/)
  })

  // A peer goes on without this thread, so no command would show that it is broken.
  test('the bundle that checks signatures loads', async () => {
    expect(await project.shell(`node '${dist('checker.js')}'`)).toBe('')
  })

  test("the daemon serves each of the page's files", async () => {
    const { origin } = new URL(/http:\S+/.exec(await project.shell('mesh ui'))?.[0] ?? '')
    const files = readdirSync(dist('web'))
    expect(files).toEqual(expect.arrayContaining(['page.js', 'guest.js', 'calendar.js', 'style.css']))
    for (const file of files)
      expect(await (await fetch(`${origin}/${file}`)).text()).toBe(readFileSync(dist(`web/${file}`), 'utf8'))
  })

  test('the MCP server that agent setup names answers', async () => {
    await project.shell('mesh agent setup claude')
    const { mcpServers } = JSON.parse(readFileSync(join(project.folder, '.mcp.json'), 'utf8')) as {
      mcpServers: { meshlog: { command: string; args: string[] } }
    }
    const { command, args } = mcpServers.meshlog
    const params = {
      protocolVersion: '2025-06-18',
      capabilities: {},
      clientInfo: { name: 'a', version: '1' },
    }
    const request = JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'initialize', params })
    expect(JSON.parse(await firstLine(command, args, `${request}\n`))).toMatchObject({
      result: { serverInfo: { version: manifest.version } },
    })
  })

  test('mesh work, connect() and openPeer() each finish a task', async () => {
    const said = await project.shell(`export MESH_AS=ann
      mesh announce first --body one; mesh work --once -- cat; mesh show first
      mesh announce second --body two; node examples/worker.js
      MESH_AS= node examples/two-peers.js`)
    expect(said).toMatch(/DELIVERED[^]*delivered: 1[^]*fix-login is DONE/)
  })

  test('the types hold under a compiler that checks libraries too', async () => {
    writeFileSync(join(project.folder, 'examples/typed.ts'), TYPED_USE)
    expect(await project.shell('tsc -p examples --skipLibCheck false')).toBe('')
  })

  test('the dependencies are just those that the bundles load and the types name', async () => {
    const { metafile } = await build({
      entryPoints: [dist('*.js'), dist('mesh.cjs')],
      bundle: true,
      packages: 'external',
      platform: 'node',
      format: 'esm',
      outdir: 'unwritten',
      write: false,
      metafile: true,
      logLevel: 'silent',
    })
    const loaded = Object.values(metafile.inputs)
      .flatMap(({ imports }) => imports)
      .flatMap(({ path, external }) => (external ? packageOf(path) : []))
    const named = (await project.shell('tsc -p examples --listFilesOnly'))
      .split('\n')
      .filter((file) => file.includes('/meshlog/dist/'))
      .flatMap((file) => packagesIn(readFileSync(file, 'utf8')))
    expect(new Set([...loaded, ...named])).toEqual(new Set(Object.keys(manifest.dependencies)))
  })

  test('the licence of each bundled package comes along', () => {
    const licenses = readFileSync(dist('THIRD-PARTY-LICENSES.txt'), 'utf8')
    // The bundles that are not minified name their sources in comments.
    const named = readdirSync(dist())
      .filter((file) => file.endsWith('.js'))
      .flatMap((file) => [...readFileSync(dist(file), 'utf8').matchAll(/^\/\/ .*node_modules\/(.+)$/gm)])
      .flatMap(([, path = '']) => packageOf(path))
    expect(named).toContain('libp2p')
    const bundled = new Set([...named, 'preact', '@codemirror/view', '@modelcontextprotocol/server'])
    expect([...bundled].filter((name) => !licenses.includes(`=\n${name} `))).toEqual([])
    expect(readFileSync(join(project.installed, 'LICENSE'), 'utf8')).toContain('MIT')
  })
})

test('from git, npm start in a fresh clone plays the demo', async () => {
  const project = new Project()
  onTestFinished(() => project.remove())
  expect(await project.shell(`git clone -q '${CHECKOUT}' clone; cd clone; npm start`)).toContain('DONE')
})
