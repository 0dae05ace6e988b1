import { execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { connect, createServer, type AddressInfo } from 'node:net'
import { dirname, join } from 'node:path'
import { WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'
import { formatFigure } from '../report/figures.ts'
import { until } from '../until.ts'
import { inStep, type Daemon, type Daemons } from './daemons.ts'
import { elapsedMs, mib, ms, percentiles, samplesMs, type Row } from './timing.ts'

const GIB = 2 ** 30
const SMALL_FILES = 10_000

/** rsync's own daemon on loopback, the fastest way that it has. It syncs each file to disk, as meshlog does. */
async function withRsync<T>(folder: string, use: (send: (source: string) => void) => Promise<T>): Promise<T> {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address() as AddressInfo
  await once(probe.close(), 'close')
  mkdirSync(join(folder, 'rsync'))
  const settings = join(folder, 'rsyncd.conf')
  const owner = process.getuid?.() === 0 ? 'uid = 0\ngid = 0\n' : ''
  writeFileSync(settings, `use chroot = no\n${owner}[in]\npath = ${join(folder, 'rsync')}\nread only = no\n`)
  const daemon = spawn(
    'rsync',
    ['--daemon', '--no-detach', '--address=127.0.0.1', `--port=${port}`, `--config=${settings}`],
    { stdio: 'ignore' },
  )
  try {
    await once(daemon, 'spawn')
    for (let isUp = false; !isUp && daemon.exitCode === null;) {
      const socket = connect(port, '127.0.0.1')
      isUp = await once(socket, 'connect').then(
        () => true,
        () => false,
      )
      socket.destroy()
    }
    return await use(
      (source) => void execFileSync('rsync', ['-a', '--fsync', source, `rsync://127.0.0.1:${port}/in/`]),
    )
  } finally {
    daemon.kill()
  }
}

export async function* files(daemons: Daemons): AsyncGenerator<Row> {
  const [ann, bob] = (await daemons.room(2)) as [Daemon, Daemon]
  const folder = dirname(ann.home)
  const [big, small, got] = ['big.bin', 'small', 'got'].map((name) => join(folder, name)) as [
    string,
    string,
    string,
  ]
  for (let written = 0; written < GIB; written += GIB / 64) appendFileSync(big, randomBytes(GIB / 64))
  for (let file = 0; file < SMALL_FILES; file++) {
    mkdirSync(join(small, `${file % 100}`), { recursive: true })
    writeFileSync(
      join(small, `${file % 100}`, `${file}.txt`),
      randomBytes(200 + ((file * 7919) % 3000)).toString('base64'),
    )
  }
  execFileSync('sync')

  /** From a file on one peer's disk to a file on the other's. Returns also when the second peer held all of it. */
  async function move(source: string, name: string) {
    const heldMs = await elapsedMs(async () => {
      ann.mesh('fs', 'put', source)
      await inStep([ann, bob])
      await bob.client.call('fs.status', { wait: true })
    })
    const getMs = await elapsedMs(() => bob.mesh('fs', 'get', name, '--into', got))
    execFileSync('diff', ['-rq', source, join(got, name)])
    return { heldMs, totalMs: heldMs + getMs }
  }
  const speed = (elapsed: number) => `${formatFigure(GIB / 1000 / elapsed)} MB/s`

  yield* await withRsync(folder, async (rsync): Promise<Row[]> => {
    const [one, oneRsyncMs] = [await move(big, 'big.bin'), await elapsedMs(() => rsync(big))]
    const peakMiB = Math.max(...[ann, bob].map((daemon) => daemon.usage()().peakMiB))
    const [many, manyRsyncMs] = [await move(small, 'small'), await elapsedMs(() => rsync(small))]
    const count = async () => (await ann.client.call('status', { wait: true })).settled.count
    const before = await count()
    const [againMs, againRsyncMs] = [
      await elapsedMs(() => ann.mesh('fs', 'put', small)),
      await elapsedMs(() => rsync(small)),
    ]
    return [
      [
        '1 GiB, until the second peer holds it; until it is a file there; rsync',
        `${speed(one.heldMs)}; ${speed(one.totalMs)}; ${speed(oneRsyncMs)}`,
      ],
      ['most memory of either daemon meanwhile', mib(peakMiB)],
      ['10,000 small files, the same three', `${ms(many.heldMs)}; ${ms(many.totalMs)}; ${ms(manyRsyncMs)}`],
      [
        'putting them again unchanged; rsync',
        `${ms(againMs)} and ${(await count()) - before} entries; ${ms(againRsyncMs)}`,
      ],
    ]
  })
}

export async function* keystrokes(daemons: Daemons): AsyncGenerator<Row> {
  const peers = await daemons.room(2)
  await peers[0].client.call('fs.live', { path: 'notes.md' })
  const providers = await Promise.all(
    peers.map(async ({ client }) => {
      const { url, doc } = await client.call('fs.live', { path: 'notes.md' })
      const provider = new WebsocketProvider(url, doc, new Y.Doc(), { disableBc: true })
      await until(() => provider.synced, [provider, 'sync'])
      return provider
    }),
  )
  const [ours, theirs] = providers.map(({ doc }) => doc) as [Y.Doc, Y.Doc]
  const samples = await samplesMs(2000, (typed) => {
    ours.getText('content').insert(typed, 'x')
    return until(() => theirs.getText('content').length > typed, [theirs, 'update'])
  })
  for (const provider of providers) {
    provider.destroy()
    provider.doc.destroy()
  }
  yield ["a keystroke, until it is in the other peer's editor", percentiles(samples)]
}
