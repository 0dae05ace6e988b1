import { HOUR_MS } from '../../src/limits.ts'
import { FAIR } from './network.ts'
import type { Peer } from './peer.ts'
import type { Message, Sent, Watcher } from './watcher.ts'
import type { World } from './world.ts'

const FAULTS = { split: 3, blockOneWay: 2, heal: 3, drop: 2, crash: 3, ambush: 8, clock: 2, weather: 2 }
type Fault = keyof typeof FAULTS

const AMBUSHED: readonly Message['type'][] = ['accept', 'accept', 'accepted', 'accepted', 'promise', 'sealed']

/** Breaks things, and knows nothing of what is being checked. */
export class Faults implements Watcher {
  /** Each seed leaves some faults out, so that the others get deep enough to matter. */
  private readonly weights = { ...FAULTS }
  private awaited?: Message['type']
  private hasStopped = false

  constructor(private readonly world: World) {
    const { random, network } = world
    for (const fault of Object.keys(FAULTS) as Fault[])
      if (fault !== 'heal' && random.chance(0.25)) this.weights[fault] = 0
    if (random.chance(0.2)) network.topology = this.sparseTopology()
    this.weather()
  }

  strike(): void {
    if (this.world.running.length > 0) this[this.world.random.weighted(this.weights)]()
  }

  /** Ends all faults, except that those who are down stay down. */
  stop(): void {
    const { network, peers } = this.world
    this.hasStopped = true
    this.awaited = undefined
    network.heal()
    network.weather = FAIR
    network.topology = () => true
    for (const peer of peers) peer.clockErrorMs = 0
  }

  /** Voting goes wrong only in the instants around a vote, which chance alone would rarely hit. */
  onSend({ from, messages }: Sent): void {
    if (!this.awaited || !messages.some(({ type }) => type === this.awaited)) return
    const { timeline, random, network, running } = this.world
    this.awaited = undefined
    const leader = running.find(({ engine }) => engine.voter.isLeader) ?? from
    for (const victim of new Set([leader, random.pick([leader, from])])) {
      const isSilenced = random.chance(0.5)
      timeline.after(random.below(2 * network.weather.latencyMs + 1), () => {
        if (this.hasStopped) return
        if (isSilenced) for (const other of this.world.peers) network.drop(victim, other)
        this.crash(victim)
      })
    }
  }

  ambush(): void {
    this.awaited = this.world.random.pick(AMBUSHED)
  }

  split(): void {
    const { random, peers, network } = this.world
    const side = random.shuffled(peers).slice(0, random.between(1, Math.ceil(peers.length / 2)))
    network.cutOff(...side)
    if (random.chance(0.5)) for (const a of side) for (const b of peers) network.drop(a, b)
  }

  blockOneWay(): void {
    const { random, peers, network } = this.world
    const [one, isDeaf] = [random.pick(peers), random.chance(0.5)]
    for (const other of peers.filter(() => random.chance(0.7))) {
      if (isDeaf) network.block(other, one)
      else network.block(one, other)
    }
  }

  heal(): void {
    this.world.network.heal()
  }

  drop(): void {
    const { random, peers, network } = this.world
    network.drop(random.pick(peers), random.pick(peers))
  }

  crash(peer = this.world.random.pick(this.world.running)): void {
    const { random, timeline } = this.world
    peer.crash(random.chance(0.3))
    if (random.chance(0.15)) peer.disk.deleteSnapshot()
    timeline.after(random.below(random.pick([50, 500, 2500])), () => this.hasStopped || peer.start())
  }

  clock(): void {
    const { random, peers } = this.world
    const mostMs = random.pick([0, 500, 5000, HOUR_MS])
    random.pick(peers).clockErrorMs = random.between(-mostMs, mostMs)
  }

  weather(): void {
    const { random, network } = this.world
    network.weather = {
      latencyMs: random.pick([1, 5, 30]),
      jitterMs: random.pick([0, 5, 40]),
      loss: random.pick([0, 0, 0.03, 0.2]),
      duplication: random.pick([0, 0.1]),
      holdUp: random.pick([0, 0.03, 0.2]),
      holdUpMs: random.pick([50, 1500]),
    }
  }

  /** A chain, a ring or a star, in order of joining. */
  private sparseTopology(): (a: Peer, b: Peer) => boolean {
    const { random, peers } = this.world
    const isLinked = random.pick<(low: number, high: number) => boolean>([
      (low, high) => high - low === 1,
      (low, high) => high - low === 1 || high - low === peers.length - 1,
      (low) => low === 0,
    ])
    return (a, b) => {
      const places = [peers.indexOf(a), peers.indexOf(b)]
      return isLinked(Math.min(...places), Math.max(...places))
    }
  }
}
