import { Damage, intact } from '../damage.ts'
import { PAGE_BYTES } from '../limits.ts'
import { decodeEntry, type Entry } from '../log/entry.ts'
import type { EntryId, Hash } from '../log/ids.ts'
import type { Refusal } from '../room/rule.ts'
import { decodeBlock, type Block } from '../seal/certificate.ts'
import { digestOf, type Seal } from '../seal/seal.ts'
import type { Journal } from './journal.ts'
import { keys, residentRecord, type ResidentRows } from './layout.ts'
import { BEFORE_FOUNDING, foldSeal, type Head, type Voids } from './settled.ts'
import { Snapshot } from './snapshot.ts'

/** An entry with what became of it. Without `seal` it is provisional, and so is its outcome. */
export interface Logged {
  readonly entry: Entry
  readonly refusal?: Refusal
  readonly seal?: number
}

/** A stored block's first byte: whether this peer checked its certificate, or only that of a later one. */
const CHECKED = Uint8Array.of(1)
const UNCHECKED = Uint8Array.of(0)

/** Whoever waits for an entry asks for its outcome soon after; this many are answered from memory. */
const RECENT_ENTRIES = 2048

/** Settled history: its blocks, an index of its entries, and the state folded from them. */
export class Ledger {
  readonly state: Snapshot
  head: Head
  private recent = new Map<EntryId, Logged>()
  private older = new Map<EntryId, Logged>()
  private lastRead?: Block

  constructor(
    private readonly journal: Journal,
    resident: ResidentRows,
  ) {
    this.state = new Snapshot(journal, resident)
    this.head = (residentRecord(resident, keys.head) as Head | undefined) ?? BEFORE_FOUNDING
  }

  /** The caller owes that the seal follows the head and is proven, and that `entries` are its entries. */
  append(seal: Seal, entries: readonly Entry[], block: Uint8Array, checked: boolean): void {
    this.journal.put(keys.block(seal.number), Buffer.concat([checked ? CHECKED : UNCHECKED, block]))
    this.fold(seal, entries)
  }

  /** Folds the next block that is stored but not in the snapshot, if there is one. */
  refoldNext(): boolean {
    const block = this.block(this.head.number + 1)
    if (!block) return false
    const { seal } = block
    const entries = entriesOf(block)
    if (seal.previous !== this.head.hash || seal.digest !== digestOf(entries.map(({ id }) => id)))
      throw new Damage(`seal ${this.head.number + 1} does not match its hashes`)
    this.fold(seal, entries)
    return true
  }

  has(id: EntryId): boolean {
    return this.recent.has(id) || this.older.has(id) || this.placeOf(id) !== undefined
  }

  find(id: EntryId): Logged | undefined {
    const known = this.recent.get(id) ?? this.older.get(id)
    const place = known ? undefined : this.placeOf(id)
    return place ? this.read(place[0], place[1], place[1] + 1)[0] : known
  }

  /** A seal's entries, from one index up to another. */
  read(seal: number, from = 0, to?: number): Logged[] {
    const block = intact(this.block(seal), `seal ${seal}`)
    const voids = new Map(this.journal.record(keys.voids(seal)) as Voids | undefined)
    return entriesOf(block, from, to).map((entry, index) => ({
      entry,
      seal,
      refusal: voids.get(from + index),
    }))
  }

  block(seal: number): Block | undefined {
    if (this.lastRead?.seal.number === seal) return this.lastRead
    const stored = this.journal.bytes(keys.block(seal))
    return stored && (this.lastRead = intact(decodeBlock(stored.subarray(1)), `seal ${seal}`))
  }

  hashAt(seal: number): Hash | undefined {
    return seal === this.head.number ? this.head.hash : this.block(seal)?.seal.hash
  }

  /** About a page of encoded blocks. The last has a certificate that was checked here, and so proves the rest. */
  blocksAfter(seal: number): Uint8Array[] {
    const blocks: Uint8Array[] = []
    for (let number = seal + 1, size = 0; number <= this.head.number; number++) {
      const stored = intact(this.journal.bytes(keys.block(number)), `seal ${number}`)
      blocks.push(stored.subarray(1))
      size += stored.length
      if (size >= PAGE_BYTES && stored[0] === CHECKED[0]) break
    }
    return blocks
  }

  private fold(seal: Seal, entries: readonly Entry[]): void {
    const { head, voids } = foldSeal(this.state, this.head, seal, entries)
    this.head = head
    this.journal.put(keys.head, head)
    if (voids.length > 0) this.journal.put(keys.voids(seal.number), voids)
    if (this.recent.size > RECENT_ENTRIES)
      [this.older, this.recent] = [this.recent, new Map<EntryId, Logged>()]
    const refusals = voids.length > 0 ? new Map(voids) : undefined
    for (const [index, entry] of entries.entries()) {
      this.journal.put(keys.place(entry.id), [seal.number, index])
      this.recent.set(entry.id, { entry, seal: seal.number, refusal: refusals?.get(index) })
    }
  }

  private placeOf(id: EntryId) {
    return this.journal.record(keys.place(id)) as [seal: number, index: number] | undefined
  }
}

export const storedEntry = (bytes: Uint8Array): Entry => intact(decodeEntry(bytes), 'an entry')

export const entriesOf = ({ entries }: Block, from?: number, to?: number) =>
  entries.slice(from, to).map(storedEntry)
