import { expect, test } from 'vitest'
import { exitCodeOf, MeshError } from '../../src/errors.ts'
import { inStep, numbered, threeDaemons, type Daemon } from './stage.ts'

const CLI_ROUNDS = Number(process.env.CLI_RACE_ROUNDS ?? 3)

type Claim = (peer: Daemon, as: string, ref: string) => Promise<string>

/** Gives the fences of the rounds. */
async function race(rounds: number, claim: Claim): Promise<(number | null)[]> {
  const peers = await threeDaemons()
  const racers = peers.flatMap((peer) => numbered(peer.name, 3).map((name) => ({ peer, name })))
  for (const { peer, name } of racers) await peer.call('agent.add', { name })
  const refs = numbered('task', rounds)
  await Promise.all(refs.map((ref) => peers[0].announce(ref)))
  await inStep(...peers)

  const winners = new Map<string, string | undefined>()
  for (const ref of refs) {
    const outcomes = await Promise.all(racers.map(({ peer, name }) => claim(peer, name, ref)))
    expect(outcomes.toSorted()).toEqual(['0', ...Array<string>(8).fill('1 claim_conflict')])
    winners.set(ref, racers[outcomes.indexOf('0')]?.name)
  }
  await inStep(...peers)
  const listings = await Promise.all(peers.map((peer) => peer.call('tasks', {})))
  for (const { tasks } of listings)
    expect(new Map(tasks.map(({ ref, holder }) => [ref, holder]))).toEqual(winners)
  return Promise.all(refs.map(async (ref) => (await peers[0].task(ref)).fence))
}

test('nine racers on three peers give one winner and eight conflicts, 200 times, and fences grow', async () => {
  const fences = await race(200, (peer, as, ref) =>
    peer.call('claim', { ref, as }).then(
      ({ settled }) => (settled ? '0' : '3'),
      (error: MeshError) => `${exitCodeOf(error.code)} ${error.code}`,
    ),
  )
  expect(fences).toEqual([...new Set(fences)].sort((a, b) => Number(a) - Number(b)))
})

test(
  'nine racing commands give one exit 0 and eight claim_conflict',
  async () => {
    const fences = await race(CLI_ROUNDS, async (peer, as, ref) => {
      const { exit, err } = await peer.mesh('claim', ref, '--as', as)
      return `${exit} ${err.split(':')[0]}`.trim()
    })
    expect(fences).not.toContain(null)
  },
  60_000 + CLI_ROUNDS * 10_000,
)

test('claim --next never gives two agents one task, and gives out every task', async () => {
  const peers = await threeDaemons()
  const refs = numbered('task', 60)
  await Promise.all(refs.map((ref) => peers[0].announce(ref)))
  await inStep(...peers)
  const work = async (peer: Daemon): Promise<string[]> => {
    const claimed = await peer.call('claim', { next: true }).catch((error: MeshError) => error)
    if (claimed instanceof MeshError) return claimed.code === 'nothing_ready' ? [] : [claimed.code]
    return [claimed.settled ? claimed.task.ref : 'unsettled', ...(await work(peer))]
  }
  const taken = await Promise.all([...peers, ...peers, ...peers].map(work))
  expect(taken.flat().sort()).toEqual(refs.sort())
})
