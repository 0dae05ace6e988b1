import { setTimeout as pause } from 'node:timers/promises'
import { HOUR_MS } from '../../src/limits.ts'
import type { Random } from '../sim/random.ts'
import { eventually } from '../peer/stage.ts'
import type { Victim } from './victim.ts'

const WEIGHTS = { kill: 3, freeze: 2, isolate: 2, split: 2, jump: 2, fill: 2 }
export type Fault = keyof typeof WEIGHTS
export const FAULTS = Object.keys(WEIGHTS) as Fault[]

/** Each brings a fault about, and gives the way to end it. */
type Harm = (victim: Victim) => Promise<() => unknown> | (() => unknown)

/** Harms peers at random. The first is never killed, so that a leak has the whole run to show in. */
export class Saboteur {
  readonly tally = new Map<Fault, number>()
  private readonly busy = new Map<Victim, Fault>()

  constructor(
    private readonly peers: readonly Victim[],
    private readonly random: Random,
  ) {}

  async harmUntil(signal: AbortSignal): Promise<void> {
    const { random, busy, peers } = this
    while (!signal.aborted) {
      await pause(random.below(8000))
      const fault = FAULTS.find((one) => !this.tally.has(one)) ?? random.weighted(WEIGHTS)
      const victim = random.pick(
        peers.filter((peer) => !busy.has(peer) && (fault !== 'kill' || peer !== peers[0])),
      )
      // Two wrong clocks can be the median of a majority, and then the room's time is wrong by design.
      if (fault === 'jump' && [...busy.values()].includes(fault)) continue
      busy.set(victim, fault)
      this.tally.set(fault, (this.tally.get(fault) ?? 0) + 1)
      const mend = await this.harms[fault](victim)
      await pause(random.pick([100, 1000, 4000, 12_000]))
      await mend()
      busy.delete(victim)
    }
  }

  private readonly harms: Record<Fault, Harm> = {
    kill: async (victim) => {
      await victim.kill()
      return () => {
        victim.isDead = false
        return victim.status()
      }
    },
    freeze: (victim) => {
      victim.signal('SIGSTOP')
      return () => victim.signal('SIGCONT')
    },
    isolate: ({ machine }) => {
      machine.cutOff()
      return () => machine.reconnect()
    },
    split: (victim) => {
      const lost = this.random
        .shuffled(this.peers.filter((peer) => peer !== victim))
        .slice(this.random.between(1, 3))
      victim.machine.cutOff(`{ ${lost.map(({ address }) => address).join(', ')} }`)
      return () => victim.machine.reconnect()
    },
    jump: (victim) => {
      victim.setClock(this.random.pick([-1, 1]) * this.random.pick([5000, HOUR_MS, 1000 * HOUR_MS]))
      return () => victim.setClock(0)
    },
    fill: (victim) => {
      victim.fillDisk()
      return () => {
        victim.freeDisk()
        return eventually(() => victim.call('post', { body: 'there is room again' }))
      }
    },
  }
}
