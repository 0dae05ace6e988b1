import { execFileSync } from 'node:child_process'
import { setTimeout as pause } from 'node:timers/promises'
import { payloadAt } from '../payloads.ts'
import { formatFigure } from '../report/figures.ts'
import { inStep, type Daemon, type Daemons } from './daemons.ts'
import { OPEN_TASKS, writeHistory } from './history.ts'
import { elapsedMs, mediansMs, mib, ms, rate, type Row } from './timing.ts'

const TURNS = 40
const REST_MS = 10_000

async function roomOf(daemons: Daemons, entries: number, tasks: number): Promise<Daemon> {
  const [daemon] = await daemons.room(1)
  await writeHistory(daemon.client, entries, tasks)
  return daemon
}

const open = (turn: number) => `open-${turn % OPEN_TASKS}`

export async function* commands(daemons: Daemons): AsyncGenerator<Row> {
  const daemon = await roomOf(daemons, 100_000, 10_000)
  const lines: Record<string, (turn: number) => string[]> = {
    tasks: () => ['tasks'],
    show: (turn) => ['show', `task-${turn * 200 + 1}`],
    claim: (turn) => ['claim', open(turn)],
    inbox: () => ['inbox'],
    brief: () => ['brief'],
  }
  const [bareMs = NaN, ...timesMs] = await mediansMs(TURNS, [
    () => execFileSync(process.execPath, ['-e', '0']),
    ...Object.values(lines).map((words) => (turn: number) => daemon.mesh(...words(turn))),
  ])
  yield ['`node -e 0`', ms(bareMs)]
  for (const [at, name] of Object.keys(lines).entries()) {
    yield [
      `\`mesh ${name}\` beyond that, 100,000 entries and 10,000 tasks`,
      ms((timesMs[at] ?? NaN) - bareMs),
    ]
  }
}

async function* catchUp(daemons: Daemons, source: Daemon, title: string): AsyncGenerator<Row> {
  const fresh = await daemons.add()
  const joinMs = await elapsedMs(() => daemons.join(source, fresh))
  await inStep([source, fresh])
  const { settled } = await fresh.client.call('status', {})
  yield [`catch-up of ${title}`, `${rate(settled.count, joinMs)}, at most ${mib(fresh.usage()().peakMiB)}`]
  await fresh.stop()
}

export async function* growth(daemons: Daemons): AsyncGenerator<Row> {
  const small = await roomOf(daemons, 1000, 200)
  const large = await roomOf(daemons, 1_000_000, 100_000)
  for (const daemon of [small, large]) await daemon.stop()
  yield [
    '`mesh tasks` with the daemon stopped, 1,000,000 entries and 100,000 tasks',
    ms(await elapsedMs(() => large.mesh('tasks'))),
  ]
  for (const daemon of [small, large]) await daemon.reconnect()
  await pause(REST_MS)
  yield ['its memory at rest', mib(large.usage()().residentMiB)]

  const refs: Record<string, (daemon: Daemon, turn: number) => string | undefined> = {
    tasks: () => undefined,
    show: (daemon, turn) => `task-${turn * (daemon === small ? 2 : 998) + 1}`,
    inbox: () => undefined,
    brief: () => undefined,
    claim: (_, turn) => open(turn),
  }
  const ways: [string, (daemon: Daemon, name: string, ref?: string) => unknown][] = [
    ['on the socket', ({ client }, name, ref) => client.call(name as 'show', { ref: ref as string })],
    ['as a command', (daemon, name, ref) => daemon.mesh(name, ...(ref ? [ref] : []))],
  ]
  const turns = OPEN_TASKS / ways.length
  for (const [name, refOf] of Object.entries(refs)) {
    for (const [at, [way, call]] of ways.entries()) {
      const [smallMs = NaN, largeMs = NaN] = await mediansMs(
        turns,
        [small, large].map((daemon) => (turn) => call(daemon, name, refOf(daemon, at * turns + turn))),
      )
      yield [
        `\`${name}\` ${way}, 1,000 and 1,000,000 entries`,
        `${ms(smallMs)} and ${ms(largeMs)} (${formatFigure(largeMs / smallMs)}x)`,
      ]
    }
  }
  yield* catchUp(daemons, await roomOf(daemons, 100_000, 10_000), '100,000 entries with 10,000 tasks')
  yield* catchUp(daemons, large, '1,000,000 entries with 100,000 tasks')
}

/** One entry a seal, by four writers in turn, as people write. */
export async function* turns(daemons: Daemons): AsyncGenerator<Row> {
  const peers = await daemons.room(4)
  for (let turn = 0; turn < 30_000; turn++)
    await peers[turn % peers.length]?.client.call('post', { body: payloadAt(turn), wait: true })
  await inStep(peers)
  for (const peer of peers.slice(2)) await peer.stop()
  yield* catchUp(daemons, peers[0], '30,000 entries, one a seal, by four writers')
}
