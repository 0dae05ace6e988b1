import { present } from '../../src/invariant.ts'
import { loadSodium } from '../../src/plan/group.ts'
import { planIn } from '../../src/room/plan-records.ts'
import { Faults } from './faults.ts'
import { Peer } from './peer.ts'
import { CONTRACT, PlanWorkload } from './plan-workload.ts'
import type { Drama } from './run-seed.ts'
import type { World } from './world.ts'

const STEPS = 90
/** The last steps are calm, so that many plans get to their end. */
const STORMY_STEPS = 55

function perform(world: World, workload: PlanWorkload): void {
  const { random, timeline } = world
  const organizer = new Peer('ann', world)
  world.found(organizer, CONTRACT)
  for (const name of ['bob', 'cy', 'di'].slice(0, random.between(1, 3)))
    world.invite(organizer, new Peer(name, world), false)
  timeline.pass(random.below(1500))

  const faults = new Faults(world)
  world.watchers.push(faults)
  for (let step = 0; step < STEPS; step++) {
    if (step === STORMY_STEPS) faults.stop()
    if (step < STORMY_STEPS && random.chance(0.12)) faults.strike()
    for (const peer of random.shuffled(world.running)) if (random.chance(0.5)) workload.act(peer)
    timeline.pass(random.below(random.pick([3, 100, 400])))
  }
}

/** Plans on the real cryptography, with its chance drawn from the seed too. */
export async function planDrama(): Promise<Drama> {
  const sodium = await loadSodium()
  const { crypto_core_ristretto255_scalar_random, crypto_core_ristretto255_random } = sodium
  return {
    flag: ' --plans',
    play(world, history) {
      const workload = new PlanWorkload(world)
      Object.assign(sodium, {
        crypto_core_ristretto255_scalar_random: () =>
          sodium.crypto_core_ristretto255_scalar_reduce(world.random.bytes(64)),
        crypto_core_ristretto255_random: () =>
          sodium.crypto_core_ristretto255_from_hash(world.random.bytes(64)),
      })
      try {
        perform(world, workload)
      } finally {
        Object.assign(sodium, { crypto_core_ristretto255_scalar_random, crypto_core_ristretto255_random })
      }
      return () => {
        const plan = present(planIn(history.state), 'the plan')
        workload.checkProposals(plan)
        return [`plan ${plan.status}`]
      }
    },
  }
}
