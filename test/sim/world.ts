import { foundingEntry } from '../../src/engine/setup.ts'
import { present } from '../../src/invariant.ts'
import { commitmentTo } from '../../src/log/crypto.ts'
import type { Entry } from '../../src/log/entry.ts'
import type { PublicKey } from '../../src/log/ids.ts'
import type { Contract } from '../../src/room/plan-records.ts'
import { Network } from './network.ts'
import { Peer, type Environment } from './peer.ts'
import { Random } from './random.ts'
import { Timeline } from './timeline.ts'
import type { Watcher } from './watcher.ts'

/** One room's peers and all that lies between them. */
export class World implements Environment {
  readonly timeline = new Timeline()
  readonly random: Random
  readonly watchers: Watcher[] = []
  readonly peers: Peer[] = []
  readonly network: Network
  syncMs = 1
  private first?: Entry

  constructor(seed: number) {
    this.random = new Random(seed)
    this.network = new Network(this, this.peers)
  }

  get founding(): Entry {
    return present(this.first, 'a founded room')
  }

  get running(): Peer[] {
    return this.peers.filter((peer) => peer.running)
  }

  peerWith(key: PublicKey): Peer | undefined {
    return this.peers.find((peer) => peer.key.key === key)
  }

  found(founder: Peer, plan?: Contract): void {
    const { key, next } = founder.newKeys()
    const body = { room: 'room', name: founder.name, peer: founder.key.key, next, plan }
    this.first = foundingEntry(body, founder.keyFor(commitmentTo(key)), founder.wallMs)
    for (const watcher of this.watchers) watcher.onSigned?.(this.first)
    this.peers.push(founder)
    founder.plant(this.first)
  }

  /** The joiner gets its answer once the admission is on the inviter's disk, and never if the inviter crashes first. */
  invite(inviter: Peer, joiner: Peer, vote = true): void {
    const owner = inviter.owner()
    if (!owner) return
    const body = { name: joiner.name, peer: joiner.key.key, vote, ...joiner.newKeys() }
    if (!('entry' in inviter.write(inviter.authorFor(owner), 'member.admit', body, 'afterSync'))) return
    const { number, hash } = inviter.head
    inviter.engine.afterSync(() => {
      this.peers.push(joiner)
      joiner.plant(this.founding, { number, hash, peer: inviter.key.key })
      this.network.dial(inviter, joiner)
    })
  }
}

/** They hold the same settled history, all of it on disk, and nothing else. */
export const haveSettled = (peers: readonly Peer[]): boolean =>
  peers.every(({ pending, head, engine: { journal } }) => {
    return pending === 0 && head.hash === peers[0]?.head.hash && !journal.isDirty && !journal.isSyncing
  })
