import { SECOND_MS } from '../../src/limits.ts'
import { peers } from '../../src/room/records.ts'
import { Calm } from './checks/calm.ts'
import { History } from './checks/history.ts'
import { Replicas } from './checks/replicas.ts'
import { check } from './checks/violation.ts'
import { Votes } from './checks/votes.ts'
import { Writes } from './checks/writes.ts'
import { Faults } from './faults.ts'
import { Liars } from './liars.ts'
import type { Watcher } from './watcher.ts'
import { Workload } from './workload.ts'
import { World } from './world.ts'

const STORM_STEPS = 40
/** A room can look at rest while the last fault has yet to be noticed, which takes up to a voter's heartbeat. */
const AFTERMATH_MS = 600

/** How often each thing happened, by which one can tell that the seeds reach what they are meant to. */
export type Tally = Map<string, number>

/** What happens in a room before the faults stop. It gives the checks and events of its own, for the end. */
export interface Drama {
  readonly flag: string
  play(world: World, history: History): () => string[]
}

const ROOM: Drama = {
  flag: '',
  play(world, history) {
    const workload = new Workload(world)
    assemble(world, workload, history)
    storm(world, workload)
    return () => []
  },
}

/** Founds a room, puts it through a storm, and lets it come to rest. Throws if a promise is broken on the way. */
export function runSeed(
  seed: number,
  tally: Tally = new Map(),
  watch?: (world: World) => Watcher,
  drama: Drama = ROOM,
): void {
  const world = new World(seed)
  try {
    if (watch) world.watchers.push(watch(world))
    for (const event of run(world, drama)) tally.set(event, (tally.get(event) ?? 0) + 1)
  } catch (cause) {
    const what = cause instanceof Error ? cause.message : String(cause)
    const replay = `Replay it with: npm run sim -- --seed ${seed}${drama.flag}`
    throw new Error(`seed ${seed}, at ${world.timeline.nowMs} ms: ${what}\n${replay}`, { cause })
  }
}

function run(world: World, drama: Drama): string[] {
  const history = new History()
  const writes = new Writes(world, history)
  const replicas = new Replicas(history)
  world.watchers.push(history, new Votes(history), writes)
  world.timeline.afterStep = () => world.peers.forEach((peer) => peer.running && replicas.check(peer))
  world.syncMs = world.random.pick([1, 5, 30])

  const conclude = drama.play(world, history)

  const calm = new Calm(world, history)
  const down = keepMinorityDown(world, history)
  world.timeline.passUntil(() => world.network.heldUp === 0, Infinity)
  world.timeline.pass(AFTERMATH_MS)
  const without = down.length > 0 && calm.settlesWithoutTheRest() ? 'settled without' : 'had to wait for'
  for (const peer of world.peers) peer.start()
  for (const peer of calm.settlesEverywhere()) writes.checkSettled(peer)
  calm.staysIdle()

  return [
    ...conclude(),
    ...Array.from(
      history.outcomes,
      ([id, code]) => `${history.genuine.get(id)?.kind} ${code ? 'void' : 'applied'}`,
    ),
    ...new Set(history.chapters.map(({ voters }) => `room with ${voters.length} voters`)),
    ...history.chapters.map(() => 'seal'),
    ...down.map((peer) => `${without} ${peer === world.peers[0] ? 'the founder' : 'a voter'}`),
  ]
}

/** Most seeds begin with a room that has its voters, and some with the founder alone. */
function assemble(world: World, workload: Workload, history: History): void {
  const founder = workload.newcomer()
  world.found(founder)
  const size = world.random.pick([1, 2, 3, 3, 3, 3, 3, 4, 5])
  for (let joined = 1; joined < size; joined++) world.invite(founder, workload.newcomer())
  const hasAssembled = () => history.state.live(peers).filter(({ ready }) => ready).length === size
  check(
    world.timeline.passUntil(hasAssembled, 10 * SECOND_MS),
    'serverless',
    () => 'the joiners never got ready',
  )
}

function storm(world: World, workload: Workload): void {
  const { random, timeline } = world
  const faults = new Faults(world)
  const liars = new Liars(world, workload)
  world.watchers.push(faults)
  const moves = {
    act: () => workload.act(),
    race: () => workload.race(),
    join: () => world.peers.length < 6 && workload.join(),
    lie: () => liars.act(),
    fault: () => faults.strike(),
  }
  const weights = {
    act: 16,
    race: 5,
    join: world.peers.length < 3 ? 4 : 1,
    lie: random.pick([0, 4, 10]),
    fault: 10,
  }
  for (let step = 0; step < STORM_STEPS; step++) {
    moves[random.weighted(weights)]()
    timeline.pass(random.below(random.pick([3, 30, 100, 800])))
  }
  faults.stop()
}

/** Starts everyone but a minority of the voters, which it returns. */
function keepMinorityDown(world: World, history: History) {
  const { random, peers } = world
  const voters = history.chapters.at(-1)?.voters ?? []
  const count = random.chance(0.5) ? (voters.length - 1) >> 1 : 0
  const down = random.shuffled(peers.filter(({ key }) => voters.includes(key.key))).slice(0, count)
  for (const peer of peers) {
    if (down.includes(peer)) peer.crash()
    else peer.start()
  }
  return down
}
