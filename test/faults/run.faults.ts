import { setTimeout as pause } from 'node:timers/promises'
import { expect, test, vi } from 'vitest'
import { present } from '../../src/invariant.ts'
import { MINUTE_MS } from '../../src/limits.ts'
import { Switch } from '../net/lab/machines.ts'
import { found, inStep } from '../peer/stage.ts'
import { Random } from '../sim/random.ts'
import { History } from './history.ts'
import { User } from './load.ts'
import { FAULTS, Saboteur } from './saboteur.ts'
import { Victim } from './victim.ts'

const MINUTES = Number(process.env.FAULT_MINUTES ?? 20)
const SEED = Number(process.env.FAULT_SEED ?? 1)
/** Three at once can take the majority away. */
const FAULTS_AT_ONCE = 3
/** Before this the heap is still growing to its working size. */
const WARM_MINUTES = 5

async function fiveVoters(): Promise<[Victim, ...Victim[]]> {
  const network = new Switch('10.77.0')
  const [founder, ...others] = ['ann', 'bob', 'cy', 'di', 'ed'].map(
    (name, at) => new Victim(name, network.plug(at + 1), `10.77.0.${at + 1}`),
  )
  const peers: [Victim, ...Victim[]] = [await found(present(founder, 'a founder')), ...others]
  for (const peer of peers) {
    await peer.call('init', { name: peer.name })
    await peer.call('net.listen', { address: `${peer.address}:4780` })
    if (peer !== founder) await peer.join(peers[0])
  }
  await inStep(...peers)
  expect((await peers[0].status()).voters).toHaveLength(5)
  return peers
}

const median = (figures: number[]) => figures.toSorted((a, b) => a - b)[figures.length >> 1] ?? NaN

test(`five peers keep every promise through ${MINUTES} minutes of faults (seed ${SEED})`, async () => {
  const peers = await fiveVoters()
  const history = new History()
  const users = peers.map((peer, at) => new User(peer, history, new Random(SEED * 10 + at)))
  const saboteur = new Saboteur(peers, new Random(SEED))
  const signal = AbortSignal.timeout(MINUTES * MINUTE_MS)
  const usage: ReturnType<Victim['usage']>[] = []
  const watch = async () => {
    for (; !signal.aborted; await pause(2000)) usage.push(peers[0].usage())
  }
  await Promise.all([
    watch(),
    ...users.map((user) => user.actUntil(signal)),
    ...Array.from({ length: FAULTS_AT_ONCE }, () => saboteur.harmUntil(signal)),
  ])

  const calmMs = performance.now()
  await inStep(...peers)
  const healedMs = Math.round(performance.now() - calmMs)
  // Leases that run out now would settle more, but no entries.
  const log = await peers[0].log()
  const quarters = [0, 1, 2, 3].map((at) =>
    usage.slice((at * usage.length) / 4, ((at + 1) * usage.length) / 4),
  )
  const memoryMiB = quarters.map((samples) => median(samples.map((one) => one.memoryMiB)))
  const handles = quarters.map((samples) => median(samples.map((one) => one.handles)))
  const errors = users.flatMap((user) => [...user.errors])
  const counts: Record<string, number> = {}
  for (const [code, { count }] of errors) counts[code] = (counts[code] ?? 0) + count
  console.log({
    faults: Object.fromEntries(saboteur.tally),
    entries: log.length,
    void: log.filter((line) => line.void).length,
    acknowledged: history.receipts.length,
    settledHolds: history.holds.length,
    errors: counts,
    healedMs,
    memoryMiB,
    handles,
  })

  expect([...saboteur.tally.keys()].sort()).toEqual(FAULTS.toSorted())
  expect(peers.flatMap(({ crashes }) => crashes)).toEqual([])
  expect(errors.filter(([code]) => code === 'internal' || code === 'damaged')).toEqual([])
  expect(errors.filter(([code, { message }]) => code === 'disk' && !/no space left/i.test(message))).toEqual(
    [],
  )
  expect(history.holds.length).toBeGreaterThan(0)
  history.check(log)
  for (const peer of peers) {
    expect(await peer.call('verify', {})).toMatchObject({ entries: log.length })
    await vi.waitFor(async () =>
      expect(await peer.call('fs.get', { path: '/', into: `${peer.folder}/all` })).toMatchObject({
        failed: [],
      }),
    )
  }
  if (MINUTES < 4 * WARM_MINUTES) return
  expect(memoryMiB[3]).toBeLessThan(1.25 * (memoryMiB[1] ?? 0))
  expect(handles[3]).toBeLessThan(1.25 * (handles[1] ?? 0))
})
