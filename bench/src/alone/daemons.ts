import { execFileSync } from 'node:child_process'
import { mkdtempSync, readFileSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { connect, type Client } from 'meshlog'

export const program = (name: string) => fileURLToPath(new URL(name, import.meta.resolve('meshlog')))
const TICKS_A_SECOND = 100

/** What a process has cost, from /proc, so this needs Linux. */
export function usageOf(pid: number) {
  const read = (file: string) => readFileSync(`/proc/${pid}/${file}`, 'utf8')
  const field = (file: string, name: string) =>
    Number(new RegExp(`^${name}:\\s+(\\d+)`, 'm').exec(read(file))?.[1])
  const [user, kernel] = read('stat').split(') ')[1]?.split(' ').slice(11, 13) ?? []
  return {
    residentMiB: field('status', 'VmRSS') / 1024,
    peakMiB: field('status', 'VmHWM') / 1024,
    cpuMs: ((Number(user) + Number(kernel)) * 1000) / TICKS_A_SECOND,
    writtenBytes: field('io', 'write_bytes'),
  }
}

/** A real daemon with a client on its socket. */
export class Daemon {
  readonly home: string
  client: Client

  constructor(home: string, client: Client) {
    this.home = home
    this.client = client
  }

  /** What Node takes to run `mesh` on this home. */
  args(...words: string[]): string[] {
    return [program('mesh.cjs'), '--home', this.home, ...words]
  }

  mesh(...words: string[]): string {
    return this.#run('mesh.cjs', words)
  }

  async stop(): Promise<void> {
    await this.client.close()
    this.#run('meshl.js', ['stop'])
  }

  async reconnect(): Promise<void> {
    this.client = await connect({ home: this.home })
  }

  usage() {
    const { pid } = JSON.parse(this.#run('meshl.js', ['status', '--json'])) as { pid: number }
    return () => usageOf(pid)
  }

  #run(name: string, words: string[]): string {
    return execFileSync(process.execPath, [program(name), '--home', this.home, ...words], {
      encoding: 'utf8',
    })
  }
}

/** The daemons of one benchmark, in temporary homes. */
export class Daemons {
  readonly #root = mkdtempSync(join(tmpdir(), 'meshlog-bench-'))
  readonly #all: Daemon[] = []

  async add(): Promise<Daemon> {
    const name = `peer-${this.#all.length}`
    const home = join(this.#root, name)
    const daemon = new Daemon(home, await connect({ home }))
    this.#all.push(daemon)
    await daemon.client.call('init', { name })
    return daemon
  }

  /** A new room of this many peers, the founder first. */
  async room(size: number): Promise<[Daemon, ...Daemon[]]> {
    const founder = await this.add()
    await founder.client.call('room.create', { name: 'bench' })
    const others: Daemon[] = []
    while (others.length < size - 1) others.push(await this.join(founder, await this.add()))
    await inStep([founder, ...others])
    return [founder, ...others]
  }

  async join(inviter: Daemon, joiner: Daemon): Promise<Daemon> {
    await joiner.client.call('join', { link: (await inviter.client.call('invite', {})).link })
    return joiner
  }

  async destroy(): Promise<void> {
    for (const daemon of this.#all) await daemon.stop()
    rmSync(this.#root, { recursive: true, force: true })
  }
}

/** Waits until all that any of them holds is settled on all, and checks that they agree. */
export async function inStep(daemons: Daemon[]): Promise<void> {
  const statuses = (count: number) =>
    Promise.all(daemons.map(({ client }) => client.call('status', { wait: true, count })))
  const count = Math.max(...(await statuses(0)).map(({ settled }) => settled.count))
  const hashes = new Set((await statuses(count)).map(({ settled }) => settled.hash))
  if (hashes.size !== 1) throw new Error('The peers did not reach the same settled hash')
}
