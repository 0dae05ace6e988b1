import { spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { appendFileSync, mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { dirname, join } from 'node:path'
import { createInterface } from 'node:readline'
import { setTimeout as pause } from 'node:timers/promises'
import { openPeer, type Client } from 'meshlog'
import { formatFigure } from '../report/figures.ts'
import { claimsMs } from './claims.ts'
import { inStep, program, usageOf, type Daemon, type Daemons } from './daemons.ts'
import { elapsedMs, mib, percentiles, type Row } from './timing.ts'

const CLAIMS = 1000
const FILE_BYTES = 2 ** 28
const GUESTS = 200
const IDLE_MS = 10_000

export async function startRelay() {
  const folder = mkdtempSync(join(tmpdir(), 'meshlog-bench-'))
  const args = [program('mesh-relay.js'), '--listen', '127.0.0.1:0', '--data', join(folder, 'relay')]
  const child = spawn(process.execPath, args, { stdio: ['ignore', 'pipe', 'inherit'] })
  const [line] = (await once(createInterface(child.stdout), 'line')) as [string]
  const address = line.replace('mesh net relay add ', '')
  return {
    address,
    folder,
    usage: () => usageOf(child.pid ?? NaN),
    health: async () => (await fetch(`http://127.0.0.1:${address.split('/')[4]}/health`)).json(),
    /** Makes a room whose peers can reach each other through this relay only. */
    async gather(founder: Client, others: Client[]): Promise<void> {
      for (const client of [founder, ...others]) await client.call('net.direct', { state: 'off' })
      await founder.call('net.relay.add', { address })
      await founder.call('room.create', { name: 'bench' })
      for (const client of others)
        await client.call('join', { link: (await founder.call('invite', {})).link })
    },
    async stop(): Promise<void> {
      if (child.kill()) await once(child, 'exit')
      rmSync(folder, { recursive: true, force: true })
    },
  }
}

async function fileSpeed([ann, bob]: [Daemon, ...Daemon[]], local: string): Promise<string> {
  if (!bob) throw new Error('A file needs a second peer')
  const heldMs = await elapsedMs(async () => {
    await ann.client.call('fs.put', { local })
    await inStep([ann, bob])
    await bob.client.call('fs.status', { wait: true })
  })
  return `${formatFigure(FILE_BYTES / 1000 / heldMs)} MB/s`
}

/** The same work over direct connections and through a relay, all on loopback. */
export async function* relayed(daemons: Daemons): AsyncGenerator<Row> {
  const relay = await startRelay()
  async function room(size: number): Promise<[Daemon, ...Daemon[]]> {
    const [founder, others] = [await daemons.add(), [] as Daemon[]]
    while (others.length < size - 1) others.push(await daemons.add())
    await relay.gather(
      founder.client,
      others.map(({ client }) => client),
    )
    await inStep([founder, ...others])
    return [founder, ...others]
  }
  try {
    const direct = percentiles(await claimsMs(await daemons.room(3), CLAIMS))
    const through = percentiles(await claimsMs(await room(3), CLAIMS))
    yield ['claim until settled, 3 voters: directly; through a relay', `${direct}; ${through}`]

    const pair = await daemons.room(2)
    const local = join(dirname(pair[0].home), 'big.bin')
    for (let piece = 0; piece < 16; piece++) appendFileSync(local, randomBytes(FILE_BYTES / 16))
    yield [
      '256 MiB, until the second peer holds it: directly; through a relay',
      `${await fileSpeed(pair, local)}; ${await fileSpeed(await room(2), local)}`,
    ]
    yield ['most memory of the relay meanwhile', mib(relay.usage().peakMiB)]
  } finally {
    await relay.stop()
  }
}

/** The peers all run in this process, in rooms of two. */
export async function* guests(): AsyncGenerator<Row> {
  const relay = await startRelay()
  const peers: Client[] = []
  async function add(): Promise<Client> {
    const name = `peer-${peers.length}`
    const peer = await openPeer({ home: join(relay.folder, name) })
    peers.push(peer)
    await peer.call('init', { name })
    return peer
  }
  try {
    const empty = relay.usage()
    while (peers.length < GUESTS) await relay.gather(await add(), [await add()])
    const before = relay.usage()
    await pause(IDLE_MS)
    const after = relay.usage()
    const health = (await relay.health()) as { peers: number; circuits: number }
    if (health.peers !== GUESTS || health.circuits !== GUESTS / 2)
      throw new Error(`Not all peers are linked through the relay: ${JSON.stringify(health)}`)
    const share = formatFigure((100 * (after.cpuMs - before.cpuMs)) / IDLE_MS)
    yield [
      `a relay's memory, empty; with ${GUESTS} idle peers in rooms of two`,
      `${mib(empty.residentMiB)}; ${mib(after.residentMiB)} and ${share}% of a core`,
    ]
  } finally {
    await Promise.all(peers.map((peer) => peer.close()))
    await relay.stop()
  }
}
