import { spawn, type ChildProcessWithoutNullStreams } from 'node:child_process'
import { once } from 'node:events'
import { cpSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, vi } from 'vitest'
import { SocketClient } from '../../src/api/client.ts'
import { connectOrLaunch } from '../../src/api/launch.ts'
import type { CallOptions, Client, Input, LogItem, MeshError, Operation, Output } from '../../src/index.ts'
import { openPeer } from '../../src/index.ts'

for (const name of Object.keys(process.env))
  if (/^MESH_|^(FORCE|NO)_COLOR$/.test(name)) delete process.env[name]
// Looking for a code would send multicast to whatever network the tests run on.
process.env.MESH_MDNS = 'off'

export const built = (file: string) => fileURLToPath(new URL(`../../dist/${file}`, import.meta.url))

const PATIENCE = { timeout: 30_000, interval: 20 }

/** Retries until the check stops throwing. */
export const eventually = <T>(check: () => T | Promise<T>) => vi.waitFor(check, PATIENCE)

/** A folder that goes with the test. */
export function scratch(): string {
  const folder = mkdtempSync(join(tmpdir(), 'meshlog-test-'))
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }))
  return folder
}

export function launch(args: string[], env: NodeJS.ProcessEnv = {}): ChildProcessWithoutNullStreams {
  const child = spawn(process.execPath, args, { env: { ...process.env, ...env } })
  child.stdin.on('error', () => undefined)
  onTestFinished(() => void child.kill())
  return child
}

export interface RunOptions {
  readonly input?: string | Uint8Array
  readonly env?: NodeJS.ProcessEnv
}

/** Runs node to its end. */
export async function run(args: string[], { input, env }: RunOptions = {}) {
  const child = launch(args, env)
  child.stdin.end(input)
  const [out, err] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')])
  return { exit: child.exitCode, out, err }
}

export const jsonLines = <T = Record<string, unknown>>(out: string) =>
  out
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line) as T)

/** A home, and whatever runs it. It starts at the first call after being made or stopped. */
export class Peer {
  protected client?: Promise<Client>

  constructor(
    readonly name: string,
    readonly home = join(scratch(), name),
    private readonly silenceMs?: number,
  ) {
    onTestFinished(() => this.stop())
  }

  async call<O extends Operation>(op: O, input: Input<O>, options?: CallOptions<O>): Promise<Output<O>> {
    return (await (this.client ??= this.open())).call(op, input, options)
  }

  status = () => this.call('status', {})
  task = async (ref: string) => (await this.call('show', { ref })).task
  announce = (ref: string, more: Partial<Input<'announce'>> = {}) =>
    this.call('announce', { ref, body: `do ${ref}`, ...more })
  findings = async () => (await this.call('doctor', {})).findings.map(({ code }) => code)

  async log(input: Input<'log'> = {}): Promise<LogItem[]> {
    const lines: LogItem[] = []
    await this.call('log', input, { onItems: (items) => void lines.push(...items) })
    return lines
  }

  async posts(): Promise<string[]> {
    return (await this.log())
      .filter(({ performative }) => performative === 'request')
      .map(({ body = '' }) => body)
  }

  async join(inviter: Peer, invite: Input<'invite'> = {}): Promise<Output<'join'>> {
    const { link } = await inviter.call('invite', { as: inviter.name, ...invite })
    await this.call('init', { name: this.name })
    return this.call('join', { link })
  }

  /** Stops this peer, and gives one on a copy of its home. */
  async copy(): Promise<Peer> {
    await this.stop()
    const copy = new Peer(this.name)
    cpSync(this.home, copy.home, { recursive: true })
    return copy
  }

  async stop(): Promise<void> {
    const client = await this.client?.catch(() => undefined)
    this.client = undefined
    await client?.close()
  }

  protected open(): Promise<Client> {
    return openPeer({ home: this.home, silenceMs: this.silenceMs })
  }
}

/** A peer that is a process of the built daemon. */
export class Daemon extends Peer {
  args = (...words: string[]) => [built('mesh.cjs'), '--home', this.home, ...words]
  mesh = (...words: string[]) => run(this.args(...words))
  meshl = (...words: string[]) => run([built('meshl.js'), '--home', this.home, ...words])

  /** The exit code beside what `--json` printed. */
  async json(...words: string[]): Promise<Record<string, unknown>> {
    const { exit, out } = await this.mesh(...words, '--json')
    return { exit, ...(JSON.parse(out) as object) }
  }

  async pid(): Promise<number> {
    return (await ((await (this.client ??= this.open())) as SocketClient).daemonStatus()).pid
  }

  async kill(): Promise<void> {
    process.kill(await this.pid(), 'SIGKILL')
    await super.stop()
    await vi.waitUntil(async () => !(await this.isListening()), PATIENCE)
  }

  async isListening(): Promise<boolean> {
    const client = await SocketClient.connect(this.home)
    await client?.close()
    return client !== undefined
  }

  override async stop(): Promise<void> {
    await super.stop()
    await (await SocketClient.connect(this.home))?.stopDaemon()
  }

  protected override open(): Promise<Client> {
    return connectOrLaunch(this.home, built('meshl.js'))
  }
}

/** Until all hold the same entries, and all of them are settled. */
export const inStep = (...peers: Peer[]) =>
  eventually(async () => {
    const statuses = await Promise.all(peers.map((peer) => peer.status()))
    for (const status of statuses) expect(status).toMatchObject({ pending: 0, settled: statuses[0]?.settled })
  })

export async function found<P extends Peer>(founder: P): Promise<P> {
  await founder.call('init', { name: founder.name })
  await founder.call('room.create', { name: 'team' })
  return founder
}

/** A room of the first peer, with the others in it and all linked. */
export async function gather<P extends [Peer, ...Peer[]]>(...peers: P): Promise<P> {
  const [founder, ...others] = peers
  await Promise.all([found(founder), ...others.map((peer) => peer.call('init', { name: peer.name }))])
  for (const peer of others) await peer.join(founder)
  await inStep(...peers)
  await eventually(async () => {
    for (const peer of peers)
      expect((await peer.status()).peers.map((one) => one.connected)).not.toContain(false)
  })
  return peers
}

export const twoPeers = () => gather(new Peer('ann'), new Peer('bob'))
export const threePeers = () => gather(new Peer('ann'), new Peer('bob'), new Peer('cy'))
export const threeDaemons = () => gather(new Daemon('ann'), new Daemon('bob'), new Daemon('cy'))

export const pause = (...peers: Peer[]) => Promise.all(peers.map((peer) => peer.call('net.pause', {})))
export const resume = (...peers: Peer[]) => Promise.all(peers.map((peer) => peer.call('net.resume', {})))

/** The code that a call fails with. */
export const refusal = (call: Promise<unknown>) =>
  call.then(
    () => 'none',
    (error: MeshError) => error.code,
  )

export const numbered = (prefix: string, count: number) =>
  Array.from({ length: count }, (_, index) => `${prefix}${index}`)

export const postAll = (peer: Peer, bodies: string[]) =>
  peer.call('batch', { operations: bodies.map((body) => ({ op: 'post', body })) })
