import type { Journal } from '../engine/journal.ts'
import { keys } from '../engine/layout.ts'
import { MAX_ADDRESSES } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'

/** Kept apart by who said so, so that hearsay never displaces what the user or the peer itself gave. */
interface Known {
  readonly named?: readonly string[]
  readonly own?: readonly string[]
  readonly hearsay?: readonly string[]
}

/** Where a room's other peers can be dialled. It is this peer's own knowledge, and stays off the log. */
export class AddressBook {
  constructor(private readonly journal: Journal) {}

  of(peer: PublicKey): string[] {
    const { named = [], own = [], hearsay = [] } = this.known(peer)
    return [...new Set([...named, ...own, ...hearsay])]
  }

  firstHand(peer: PublicKey): readonly string[] {
    return this.known(peer).own ?? []
  }

  /** Returns whether that is news. */
  learn(peer: PublicKey, source: keyof Known, addresses: readonly string[]): boolean {
    const known = this.known(peer)
    const before = known[source] ?? []
    const after =
      source === 'named' ? [...new Set([...addresses, ...before])].slice(0, MAX_ADDRESSES) : addresses
    if (before.join() === after.join()) return false
    this.journal.put(keys.local(`addresses/${peer}`), { ...known, [source]: after })
    return true
  }

  private known(peer: PublicKey): Known {
    return (this.journal.record(keys.local(`addresses/${peer}`)) as Known | undefined) ?? {}
  }
}
