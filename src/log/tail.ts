import { MAX_SEAL_BYTES, MAX_SEAL_ENTRIES } from '../limits.ts'
import { dependenciesOf, type Entry } from './entry.ts'
import type { EntryId, PublicKey } from './ids.ts'
import { byTimeThenId, inOrder } from './order.ts'

/** How far back a new entry is compared before the order is simply computed again. */
const APPEND_LOOKBACK = 64

/** How much of a seal an entry takes up, by its size or by being one of so many. */
export const sealsFor = ({ length }: Uint8Array) => Math.max(length / MAX_SEAL_BYTES, 1 / MAX_SEAL_ENTRIES)

/** The peers that answer for an entry: the one that passed it here, and its author's. Without any it is this peer's own. */
export type Sources = readonly (PublicKey | undefined)[]
const OWN: Sources = [undefined]

export interface Held {
  readonly entry: Entry
  /** How many entries this peer held once it had this one. It only grows, so it serves as a cursor. */
  readonly arrival: number
  readonly sources: Sources
}

/** The provisional entries: the part of the graph that no seal covers yet. */
export class Tail {
  private readonly held = new Map<EntryId, Held>()
  private readonly seals = new Map<PublicKey | undefined, number>()
  private ordered: Entry[] | undefined = []

  get size(): number {
    return this.held.size
  }

  get(id: EntryId): Held | undefined {
    return this.held.get(id)
  }

  /** How many seals it would take to settle what that peer answers for. */
  sealsFrom(peer: PublicKey | undefined): number {
    return this.seals.get(peer) ?? 0
  }

  /** The caller owes that all it depends on is here or settled. */
  add(entry: Entry, arrival: number, sources = OWN): void {
    this.held.set(entry.id, { entry, arrival, sources })
    this.charge(sources, sealsFor(entry.bytes))
    if (this.ordered && goesLast(entry, this.ordered)) this.ordered.push(entry)
    else this.ordered = undefined
  }

  /** Drops those of a seal's entries that are here. */
  remove(sealed: readonly Entry[]): void {
    const removed = sealed.filter(({ id, bytes }) => {
      const held = this.held.get(id)
      if (held) this.charge(held.sources, -sealsFor(bytes))
      return this.held.delete(id)
    })
    // Dropping a prefix keeps the order of the rest. Dropping anything else may free a child early.
    const isPrefix = removed.every(({ id }, index) => this.ordered?.[index]?.id === id)
    this.ordered = isPrefix ? this.ordered?.slice(removed.length) : undefined
  }

  /** The same array, grown at its end, for as long as no earlier position has changed. */
  order(): readonly Entry[] {
    return (this.ordered ??= inOrder(Array.from(this.held.values(), ({ entry }) => entry)))
  }

  /** In order of arrival, which also puts parents first. */
  *since(arrival: number): Generator<Held> {
    for (const held of this.held.values()) if (held.arrival > arrival) yield held
  }

  /** The given entries and their ancestors, as far as they are here and arrived after `arrival`. */
  closureOf(ids: readonly EntryId[], arrival = 0): Set<Entry> {
    const found = new Set<Entry>()
    const toVisit = [...ids]
    for (let id = toVisit.pop(); id; id = toVisit.pop()) {
      const held = this.held.get(id)
      if (!held || held.arrival <= arrival || found.has(held.entry)) continue
      found.add(held.entry)
      toVisit.push(...dependenciesOf(held.entry))
    }
    return found
  }

  /** Ids at doubling distances from the newest, from which another peer can tell what we both hold. */
  landmarks(): EntryId[] {
    const ids = [...this.held.keys()]
    const landmarks: EntryId[] = []
    for (let back = 1; back <= ids.length; back *= 2) landmarks.push(ids[ids.length - back] as EntryId)
    return landmarks
  }

  private charge(sources: Sources, seals: number): void {
    for (const peer of sources) this.seals.set(peer, this.sealsFrom(peer) + seals)
  }
}

/** A new entry goes last unless it sorts before one that follows its latest parent. */
function goesLast(entry: Entry, ordered: readonly Entry[]): boolean {
  for (let back = 1; back <= APPEND_LOOKBACK; back++) {
    const other = ordered[ordered.length - back]
    if (!other || entry.parents.includes(other.id) || entry.signer === other.id) return true
    if (byTimeThenId(entry, other) < 0) return false
  }
  return false
}
