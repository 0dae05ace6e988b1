import { execFile } from 'node:child_process'
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { SocketClient } from '../../src/api/client.ts'
import type { Client } from '../../src/api/operations.ts'
import { MeshError } from '../../src/errors.ts'
import { SECOND_MS } from '../../src/limits.ts'
import { bold, cyan, dim, indented, printLines } from './terminal.ts'

const NAMES = ['ann', 'bob', 'cy'] as const
type Name = (typeof NAMES)[number]

const PATIENCE_MS = 10 * SECOND_MS

const OWN_ROOM = `
  mesh init <your name>
  mesh room create team
  mesh net listen 0.0.0.0:4780     # so that other machines can reach this one
  mesh invite                      # prints the command that a teammate runs, after their own mesh init
  mesh announce fix-login --body "Login fails with a + in the address"

In a checkout, \`npm link\` puts mesh on your PATH.`

/** Three homes, driven through the real command line. */
class Stage {
  private readonly folder = mkdtempSync(join(tmpdir(), 'meshlog-demo-'))
  private readonly running = new Set<Promise<unknown>>()
  private cleared?: Promise<void>

  /** Runs a command, and gives the lines that show it and what it printed. */
  async run(name: Name, ...words: string[]): Promise<{ exitCode: number; lines: string[]; output: string }> {
    if (this.cleared)
      throw new MeshError('daemon', 'the demo was interrupted', 'Run it again with: mesh demo')
    const env = {
      ...process.env,
      MESH_HOME: join(this.folder, name),
      MESH_ROOM: '',
      MESH_AS: '',
      MESH_PROVISIONAL: '',
      FORCE_COLOR: dim('.') === '.' ? '0' : '1',
    }
    const running = new Promise<{ exitCode: number; output: string }>((resolve) =>
      execFile(process.execPath, [__filename, ...words], { env }, (error, stdout, stderr) =>
        resolve({ exitCode: error ? Number(error.code) : 0, output: stdout + stderr }),
      ),
    )
    this.running.add(running)
    const { exitCode, output } = await running
    const typed = words.map((word) => (word.includes(' ') ? `"${word}"` : word)).join(' ')
    const lines = [
      `${cyan(`${name}$`)} mesh ${typed}`,
      ...indented([...output.trimEnd().split('\n'), ...(exitCode === 0 ? [] : [dim(`exit ${exitCode}`)])]),
    ]
    return { exitCode, lines, output }
  }

  async show(name: Name, ...words: string[]): Promise<void> {
    await printLines((await this.run(name, ...words)).lines)
  }

  async quietly(name: Name, ...words: string[]): Promise<string> {
    const { exitCode, output } = await this.run(name, ...words)
    if (exitCode !== 0)
      throw new MeshError(
        'daemon',
        `mesh ${words[0]} failed in the demo: ${output.trim()}`,
        'Run it again with: mesh demo',
      )
    return output
  }

  async ask<T>(name: Name, question: (client: SocketClient) => Promise<T>): Promise<T | undefined> {
    const client = await SocketClient.connect(join(this.folder, name))
    return client && question(client).finally(() => client.close())
  }

  async until(what: string, holds: (client: Client) => Promise<boolean>): Promise<void> {
    const giveUpMs = Date.now() + PATIENCE_MS
    while (!(await Promise.all(NAMES.map((name) => this.ask(name, holds)))).every(Boolean)) {
      if (Date.now() > giveUpMs)
        throw new MeshError('daemon', `the demo waited in vain until ${what}`, 'Run it again with: mesh demo')
      await pause(25)
    }
  }

  /** Until every peer holds the same entries, all settled. */
  inStep(): Promise<void> {
    return this.until('the peers were in step', async (client) => {
      const [mine, anns] = await Promise.all([
        client.call('status', {}),
        this.ask('ann', (ann) => ann.call('status', {})),
      ])
      return (
        mine.pending === 0 &&
        mine.settled.hash === anns?.settled.hash &&
        mine.peers.every(({ connected }) => connected)
      )
    })
  }

  clear(): Promise<void> {
    return (this.cleared ??= (async () => {
      await Promise.all(this.running)
      await Promise.allSettled(NAMES.map((name) => this.ask(name, (client) => client.stopDaemon())))
      rmSync(this.folder, { recursive: true, force: true })
    })())
  }
}

const scene = (title: string) => printLines(['', bold(title)])

async function play(stage: Stage): Promise<void> {
  await printLines([bold('Three peers, each a daemon with a home of its own. There is no server.')])
  await Promise.all(NAMES.map((name) => stage.quietly(name, 'init', name)))
  await stage.quietly('ann', 'room', 'create', 'demo')
  const { link } = JSON.parse(await stage.quietly('ann', 'invite', '--uses', '2', '--json')) as {
    link: string
  }
  for (const name of ['bob', 'cy'] as const) await stage.quietly(name, 'join', link)
  await stage.inStep()
  await stage.show('ann', 'status')

  await scene('1. A race: bob and cy claim one task at the same moment.')
  await stage.show('ann', 'announce', 'fix-login', '--body', 'Login fails with a + in the address', '--wait')
  await stage.inStep()
  const [bobs, cys] = await Promise.all([
    stage.run('bob', 'claim', 'fix-login'),
    stage.run('cy', 'claim', 'fix-login'),
  ])
  await printLines([...bobs.lines, ...cys.lines])
  const winner = bobs.exitCode === 0 ? 'bob' : 'cy'

  await scene('2. A split: cy goes offline and works on. Meanwhile bob claims the same task.')
  await stage.show('ann', 'announce', 'write-docs', '--body', 'Describe the login flow', '--wait')
  await stage.inStep()
  await stage.show('cy', 'net', 'pause')
  await stage.show('cy', 'claim', 'write-docs')
  await stage.show('cy', 'deliver', 'write-docs', '--artifact', 'git:9c1e07b')
  await stage.show('bob', 'claim', 'write-docs', '--lease', '4s')

  await scene('3. The heal: cy comes back, and learns how it came out.')
  await stage.show('cy', 'net', 'resume')
  await stage.inStep()
  await stage.show('cy', 'inbox')

  await scene('4. A lapsed lease: bob goes silent on write-docs, and nobody types anything.')
  await stage.until('the lease lapsed', async (client) => {
    const { task } = await client.call('show', { ref: 'write-docs' })
    return task.state === 'ANNOUNCED' && task.settled
  })
  await stage.show('ann', 'show', 'write-docs')
  await stage.show('ann', 'escalations')

  await scene('5. A delivery and a verdict, which only the one named may give.')
  await stage.show(winner, 'deliver', 'fix-login', '--artifact', 'git:4f2a91c', '--wait')
  await stage.show(winner, 'accept', 'fix-login')
  await stage.inStep()
  await stage.show('ann', 'accept', 'fix-login', '--wait')
  await stage.inStep()
  await stage.show('cy', 'tasks')
  await stage.show('cy', 'verify')
}

export async function runDemo(): Promise<void> {
  const stage = new Stage()
  const interrupt = () => void stage.clear().then(() => process.exit(130))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, interrupt)
  process.stdout.removeAllListeners('error').on('error', interrupt)
  try {
    await play(stage)
  } finally {
    await stage.clear()
  }
  await printLines([
    '',
    bold('The demo has stopped its daemons and removed their homes. For a room of your own:'),
    OWN_ROOM,
  ])
}
