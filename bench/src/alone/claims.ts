import { runAll } from '../systems/meshlog/bulk.ts'
import { inStep, type Daemon, type Daemons } from './daemons.ts'
import { announcement } from './history.ts'
import { elapsedMs, ms, percentiles, samplesMs, type Row } from './timing.ts'

/** Each peer in turn claims a task of its own, through its daemon's socket. */
export async function claimsMs(peers: [Daemon, ...Daemon[]], claims: number): Promise<number[]> {
  await runAll(
    peers[0].client,
    Array.from({ length: claims }, (_, task) => announcement(`task-${task}`)),
  )
  await inStep(peers)
  const samples = await samplesMs(claims, async (task) => {
    const claimed = await peers[task % peers.length]?.client.call('claim', { ref: `task-${task}` })
    if (!claimed?.settled) throw new Error('A claim did not settle')
  })
  await inStep(peers)
  return samples
}

export async function* claims(daemons: Daemons): AsyncGenerator<Row> {
  yield ['claim until settled, 3 voters', percentiles(await claimsMs(await daemons.room(3), 1500))]
}

export async function* crowd(daemons: Daemons): AsyncGenerator<Row> {
  const peers = await daemons.room(32)
  yield ['claim until settled, 32 peers of which 5 vote', percentiles(await claimsMs(peers, 320))]

  await peers[0].client.call('announce', { ref: 'prize', body: 'for one' })
  await inStep(peers)
  const raceMs = await elapsedMs(async () => {
    const outcomes = await Promise.allSettled(
      peers.map(({ client }) => client.call('claim', { ref: 'prize' })),
    )
    if (outcomes.filter(({ status }) => status === 'fulfilled').length !== 1)
      throw new Error('The race did not have one winner')
    await inStep(peers)
  })
  yield ['32 peers race for one task, until all agree', ms(raceMs)]
}
