import type { Written } from '../../../src/engine/replica.ts'
import type { EntryId } from '../../../src/log/ids.ts'
import { authorOf } from '../../../src/room/fold.ts'
import type { Kind } from '../../../src/room/performatives.ts'
import { notices } from '../../../src/room/records.ts'
import type { Environment, Peer } from '../peer.ts'
import type { Watcher } from '../watcher.ts'
import type { History } from './history.ts'
import { check, short } from './violation.ts'

/** What any participant may say at any time. */
const ALWAYS_ALLOWED: readonly Kind[] = ['request', 'signal', 'agent.add', 'key.rotate', 'peer.ready']

/** Follows each write as its author would: to the acknowledgement, through crashes, and into history. */
export class Writes implements Watcher {
  private readonly acknowledged = new Map<Peer, EntryId[]>()

  constructor(
    private readonly environment: Environment,
    private readonly history: History,
  ) {}

  onWrite(peer: Peer, kind: Kind, written: Written): void {
    const { name, engine } = peer
    if (!('entry' in written)) {
      const isRefusedByRule = 'refusal' in written && !ALWAYS_ALLOWED.includes(kind)
      return check(isRefusedByRule, 'offline', () => `${name} cannot ${kind}: ${JSON.stringify(written)}`)
    }
    const { id } = written.entry
    const logged = engine.replica.find(id, engine.reach.nowMs())
    check(logged && !logged.refusal, 'offline', () => `${name}'s ${kind} has no effect where it was written`)

    const acknowledged = this.acknowledgedBy(peer)
    engine.afterSync(() => acknowledged.push(id))
    // It may have to wait for the batch before its own, but for nothing else.
    this.environment.timeline.after(2 * this.environment.syncMs + 1, () => {
      const isAnswered = peer.running !== engine || acknowledged.includes(id)
      check(isAnswered, 'offline', () => `${name}'s ${kind} waits for more than the disk`)
    })
  }

  onStart(peer: Peer): void {
    for (const id of this.acknowledgedBy(peer))
      check(peer.engine.replica.has(id), 'durable', () => `${peer.name} lost ${short(id)} in a crash`)
  }

  /** The caller owes that this peer has settled all that it holds. */
  checkSettled(peer: Peer): void {
    const { outcomes, genuine, state } = this.history
    for (const id of this.acknowledgedBy(peer)) {
      const entry = genuine.get(id)
      check(entry && outcomes.has(id), 'durable', () => `${peer.name}'s ${short(id)} never settled`)
      if (!outcomes.get(id)) continue
      const told = notices.from(peer.engine.replica.ledger.state, authorOf(state, entry))
      const isTold = told.some((notice) => notice.kind === 'void' && notice.entry === id)
      check(isTold, 'durable', () => `${peer.name} was not told that ${short(id)} is void`)
    }
  }

  private acknowledgedBy(peer: Peer): EntryId[] {
    const ids = this.acknowledged.get(peer) ?? []
    this.acknowledged.set(peer, ids)
    return ids
  }
}
