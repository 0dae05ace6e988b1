import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { createInterface } from 'node:readline'
import { setTimeout as pause } from 'node:timers/promises'
import { formatFigure } from '../report/figures.ts'
import { runAll } from '../systems/meshlog/bulk.ts'
import { inStep, type Daemon, type Daemons } from './daemons.ts'
import { announcement } from './history.ts'
import { elapsedMs, ms, percentiles, type Row } from './timing.ts'
import { toolsOf } from './ways.ts'

const WAKEUPS = 300
/** Long enough for a wait to be blocked before its event is written. */
const BLOCKED_MS = 30
const JOB_COUNTS = [1000, 5000]

/** From the start of a post on one peer until a blocked wait on another has returned. */
export async function* wakeups(daemons: Daemons): AsyncGenerator<Row> {
  const [writer, reader = writer] = await daemons.room(3)
  const { name } = await reader.client.call('whoami', {})
  const tools = await toolsOf(reader)
  const waits = {
    MCP: () => tools.call('wait', {}),
    'the library': () => reader.client.call('wait', { mark: true }),
  }
  for (const [way, wait] of Object.entries(waits)) {
    const samples: number[] = []
    while (samples.length < WAKEUPS) {
      const woken = wait().then(() => performance.now())
      await pause(BLOCKED_MS)
      const startMs = performance.now()
      await writer.client.call('post', { body: `@${name} ${samples.length}` })
      samples.push((await woken) - startMs)
    }
    if (Math.min(...samples) < 0) throw new Error('A wait returned before its event')
    yield [
      `a mention wakes a wait on another peer, through ${way}`,
      `${percentiles(samples)}, ${ms(Math.max(...samples))} at most`,
    ]
  }
  await tools.close()
}

/** From the first announcement until every delivery is settled on every peer. */
async function queueMs(peers: [Daemon, ...Daemon[]], workersEach: number, count: number): Promise<number> {
  const workers = peers.flatMap((peer) =>
    Array.from({ length: workersEach }, () => spawn(process.execPath, peer.args('work', '--', 'cat'))),
  )
  await Promise.all(workers.map(({ stderr }) => once(stderr, 'data')))
  let reports = 0
  const finished = new Promise<void>((resolve) => {
    for (const { stdout } of workers)
      createInterface(stdout).on('line', () => ++reports === count && resolve())
  })
  const tookMs = await elapsedMs(async () => {
    await runAll(
      peers[0].client,
      Array.from({ length: count }, (_, job) => announcement(`job-${job}`, job)),
    )
    await finished
    await inStep(peers)
  })
  await Promise.all(workers.map((worker) => (worker.kill(), once(worker, 'close'))))
  const { omitted } = await peers[0].client.call('tasks', { state: 'DELIVERED', limit: 1 })
  if (omitted !== count - 1) throw new Error('Not every job was delivered')
  for (const peer of peers) await peer.stop()
  return tookMs
}

export async function* jobs(daemons: Daemons): AsyncGenerator<Row> {
  const rate = (count: number, tookMs: number) => `${formatFigure((count * 1000) / tookMs)} jobs/s`
  const bareMs = await elapsedMs(() => Array.from({ length: 500 }, () => spawnSync('cat')))
  yield ['`cat` started from Node in a loop, with no queue', rate(500, bareMs)]
  yield [
    '1,000 jobs of `cat`, one worker on a lone peer',
    rate(1000, await queueMs(await daemons.room(1), 1, 1000)),
  ]
  for (const count of JOB_COUNTS) {
    const tookMs = await queueMs(await daemons.room(3), 2, count)
    yield [`${count.toLocaleString('en')} jobs of \`cat\`, six workers on three peers`, rate(count, tookMs)]
  }
}
