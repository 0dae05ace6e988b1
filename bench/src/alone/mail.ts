import { execFileSync } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { formatFigure } from '../report/figures.ts'
import { claimsMs } from './claims.ts'
import type { Daemon, Daemons } from './daemons.ts'
import { startRelay } from './relay.ts'
import { elapsedMs, mib, ms, percentiles, rate, type Row } from './timing.ts'

const ENTRIES = 20_000
const FILE_BYTES = 2 ** 28
const SMALL_FILES = 2000
const CLAIMS = 1000
const IDLE_MS = 5000

async function posted({ client }: Daemon): Promise<void> {
  while ((await client.call('status', {})).mail[0]?.state !== 'posted') await pause(5)
}

/** Two peers take turns online, with the relay on loopback. Collecting is timed from `net resume`. */
export async function* mail(daemons: Daemons): AsyncGenerator<Row> {
  const relay = await startRelay()
  const use = async (peers: Daemon[]) => {
    for (const peer of peers) await peer.client.call('net.relay.add', { address: relay.address })
    for (const peer of peers) await posted(peer)
  }
  try {
    const [ann, bob] = (await daemons.room(2)) as [Daemon, Daemon]
    await use([ann, bob])

    /** Returns how long ann took to write and post it, and bob to collect it. */
    async function carry(write: () => Promise<unknown>): Promise<number[]> {
      await bob.client.call('net.pause', {})
      await ann.client.call('net.resume', {})
      await posted(ann)
      let count = 0
      const postMs = await elapsedMs(async () => {
        await write()
        count = (await ann.client.call('status', { wait: true })).settled.count
        await posted(ann)
      })
      await ann.client.call('net.pause', {})
      const collectMs = await elapsedMs(async () => {
        await bob.client.call('net.resume', {})
        await bob.client.call('status', { wait: true, count })
        await bob.client.call('fs.status', { wait: true })
      })
      await posted(bob)
      return [postMs, collectMs]
    }

    const one = await carry(() => ann.client.call('post', { body: 'hello' }))
    yield ['one entry by mail: written and posted; collected', one.map(ms).join('; ')]

    const operations = Array.from({ length: ENTRIES }, (_, at) => ({ op: 'post', body: `post ${at}` }))
    const many = await carry(() => ann.client.call('batch', { operations }))
    yield ['20,000 entries, the same two', many.map((elapsed) => rate(ENTRIES, elapsed)).join('; ')]

    const folder = dirname(ann.home)
    const [big, small] = [join(folder, 'big.bin'), join(folder, 'small')]
    for (let piece = 0; piece < 16; piece++) appendFileSync(big, randomBytes(FILE_BYTES / 16))
    const large = await carry(() => ann.client.call('fs.put', { local: big }))
    const speed = (elapsed: number) => `${formatFigure(FILE_BYTES / 1000 / elapsed)} MB/s`
    yield ['256 MiB, the same two', large.map(speed).join('; ')]

    mkdirSync(small)
    for (let file = 0; file < SMALL_FILES; file++)
      writeFileSync(join(small, `${file}.bin`), randomBytes(2000))
    const smalls = await carry(() => ann.client.call('fs.put', { local: small }))
    yield ['2,000 small files, the same two', smalls.map(ms).join('; ')]
    yield ['most memory of the relay meanwhile', mib(relay.usage().peakMiB)]
    for (const name of ['big.bin', 'small']) {
      bob.mesh('fs', 'get', name, '--into', join(folder, 'got'))
      execFileSync('diff', ['-rq', join(folder, name), join(folder, 'got', name)])
    }

    async function withOneAway() {
      const present = await daemons.room(3)
      await (await daemons.join(present[0], await daemons.add())).client.call('net.pause', {})
      return present
    }
    const without = percentiles(await claimsMs(await withOneAway(), CLAIMS))
    const voters = await withOneAway()
    await use(voters)
    const withMail = percentiles(await claimsMs(voters, CLAIMS))
    yield [
      'claim until settled, 3 voters and an absent peer: no relay; posting for it',
      `${without}; ${withMail}`,
    ]

    await pause(IDLE_MS)
    const usage = voters[0].usage()
    const before = usage()
    await pause(IDLE_MS)
    const after = usage()
    const share = formatFigure((100 * (after.cpuMs - before.cpuMs)) / IDLE_MS)
    yield [
      'the posting voter when idle',
      `${share}% of a core, ${after.writtenBytes - before.writtenBytes} bytes written`,
    ]
  } finally {
    await relay.stop()
  }
}
