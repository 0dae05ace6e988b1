import { setTimeout as pause } from 'node:timers/promises'
import { payloadAt } from '../payloads.ts'
import { formatFigure } from '../report/figures.ts'
import { runAll } from '../systems/meshlog/bulk.ts'
import { inStep, type Daemon, type Daemons } from './daemons.ts'
import { announcement, OPEN_TASKS, post } from './history.ts'
import { elapsedMs, mediansMs, ms, type Row } from './timing.ts'

const PROVISIONAL = 100_000
const SETTLING_DOWN_MS = 15_000
const IDLE_MS = 30_000

export async function* offline(daemons: Daemons): AsyncGenerator<Row> {
  const peers = await daemons.room(3)
  const [founder, light, heavy] = peers as [Daemon, Daemon, Daemon]
  await runAll(
    founder.client,
    Array.from({ length: OPEN_TASKS }, (_, task) => announcement(`task-${task}`)),
  )
  await inStep(peers)
  for (const { client } of [light, heavy]) await client.call('net.pause', {})
  await post(heavy.client, PROVISIONAL)

  const calls: Record<string, (daemon: Daemon, turn: number) => unknown> = {
    post: ({ client }, turn) => client.call('post', { body: payloadAt(turn) }),
    tasks: ({ client }) => client.call('tasks', {}),
  }
  for (const [name, call] of Object.entries(calls)) {
    const [lightMs, heavyMs] = await mediansMs(
      300,
      [light, heavy].map((daemon) => (turn) => call(daemon, turn)),
    )
    yield [
      `\`${name}\` offline, with few and with 100,000 provisional entries`,
      `${ms(lightMs)} and ${ms(heavyMs)}`,
    ]
  }
  const healMs = await elapsedMs(async () => {
    await Promise.all([light, heavy].map(({ client }) => client.call('net.resume', {})))
    await inStep(peers)
  })
  yield ['settling those on all three peers', ms(healMs)]
}

export async function* idle(daemons: Daemons): AsyncGenerator<Row> {
  const [leader] = await daemons.room(3)
  await leader.client.call('announce', { ref: 'task', body: 'a lease runs meanwhile' })
  await leader.client.call('claim', { ref: 'task' })
  const usage = leader.usage()
  await pause(SETTLING_DOWN_MS)
  const before = usage()
  await pause(IDLE_MS)
  const after = usage()
  const share = formatFigure((100 * (after.cpuMs - before.cpuMs)) / IDLE_MS)
  yield [
    'an idle leader of three, over 30 s',
    `${share}% of a core, ${after.writtenBytes - before.writtenBytes} bytes written`,
  ]
}
