import { setImmediate as nextTurn } from 'node:timers/promises'
import { wantedBy, type Wanted } from '../../files/copier.ts'
import type { Chunk } from '../../files/content.ts'
import { MAX_PARENTS } from '../../limits.ts'
import type { Entry } from '../../log/entry.ts'
import type { EntryId } from '../../log/ids.ts'
import { Turns } from '../../turns.ts'
import type { Share } from '../share/share.ts'
import { MAX_WANTED, type Addressee, type Holdings } from './cards.ts'

/** Reading history holds up the peer for no longer than this at a time. */
const SLICE_MS = 2

/** An entry that refers to content. */
interface Item {
  readonly id: EntryId
  readonly wanted: Wanted
  /** Infinity while it is provisional. */
  seal: number
  /** Kept once all are known. */
  chunks?: readonly Chunk[]
}

/** Of one entry's content, the chunks from the first that someone lacks, and the size of all. */
export interface Lacked {
  readonly chunks: readonly Chunk[]
  readonly bytes: number
}

/** Which entries refer to which chunks, for the part of the log that some member may lack. */
export class Manifest {
  private readonly items = new Map<EntryId, Item>()
  /** The seals after `from`, up to `to`, have been read. */
  private span = { from: 0, to: 0 }
  private readonly turns = new Turns()

  constructor(private readonly share: Share) {}

  /** What this peer holds. The caller owes that it is on disk before anyone relies on it. */
  holdings(): Holdings {
    const { store, copier, room } = this.share
    const { ledger, tail, heads } = room.engine.replica
    const { number: seal, hash } = ledger.head
    const unfinished = [...copier.unfinished].flatMap((id) => this.itemOf(id) ?? [])
    unfinished.sort((a, b) => Math.min(a.seal, seal + 1) - Math.min(b.seal, seal + 1))
    const wanted = unfinished.slice(0, MAX_WANTED).flatMap((item): Holdings['wanted'] => {
      const held = this.chunksOf(item).findIndex(({ hash }) => !store.has(hash))
      return held < 0 ? [] : [[item.id, held]]
    })
    const next = unfinished[MAX_WANTED]
    const newest = [...new Set([...[...heads].slice(-MAX_PARENTS), ...tail.landmarks()])]
    return { seal, hash, heads: newest, wanted, wantsAllAfter: next && Math.min(next.seal - 1, seal) }
  }

  /** What the absent ones lack, and what any of them does. */
  survey(addressees: readonly Addressee[], absent: readonly Addressee[]) {
    return this.turns.take(async () => {
      await this.cover(addressees)
      const byAbsent = this.lackedBy(absent)
      return { byAbsent, byAny: absent.length === addressees.length ? byAbsent : this.lackedBy(addressees) }
    })
  }

  private lackedBy(addressees: readonly Addressee[]): Lacked[] {
    const { copier } = this.share
    const starts = new Map<Item, number>()
    const want = (item: Item, start: number) => starts.set(item, Math.min(start, starts.get(item) ?? start))
    for (const { card, held } of addressees) {
      const listed = new Map(card.wanted)
      for (const [id, start] of listed) {
        const item = this.itemOf(id)
        if (item) want(item, start)
      }
      for (const item of this.items.values()) {
        const isNew = item.seal > card.seal && !held.has(item.id)
        const mayLack = isNew || item.seal > (card.wantsAllAfter ?? Infinity)
        if (mayLack && !listed.has(item.id) && copier.likeliestFor(item.wanted) !== card.peer) want(item, 0)
      }
    }
    return Array.from(starts, ([item, start]) => {
      const chunks = this.chunksOf(item)
      return { chunks: chunks.slice(start), bytes: chunks.reduce((bytes, { size }) => bytes + size, 0) }
    })
  }

  /** Reads the entries that any of them may lack, and forgets the rest. */
  private async cover(addressees: readonly Addressee[]): Promise<void> {
    const { room, copier } = this.share
    const { ledger, tail } = room.engine.replica
    const from = Math.min(
      ledger.head.number,
      ...addressees.map(({ card }) => card.wantsAllAfter ?? card.seal),
    )
    const span = (this.span = { from, to: from < this.span.from ? from : Math.max(from, this.span.to) })
    for (let sliceEndsMs = performance.now() + SLICE_MS; span.to < ledger.head.number;) {
      for (const { entry } of ledger.read(++span.to)) this.add(entry, span.to)
      if (performance.now() < sliceEndsMs) continue
      await nextTurn()
      sliceEndsMs = performance.now() + SLICE_MS
    }
    for (const { entry } of addressees.length > 0 ? tail.since(0) : []) this.add(entry, Infinity)
    for (const { id, seal } of this.items.values()) {
      const isPast = seal <= from || (seal === Infinity && !tail.get(id))
      if (isPast && !copier.unfinished.has(id)) this.items.delete(id)
    }
  }

  private itemOf(id: EntryId): Item | undefined {
    const { ledger, tail } = this.share.room.engine.replica
    const provisional = tail.get(id)
    if (provisional) return this.add(provisional.entry, Infinity)
    const known = this.items.get(id)
    const settled = known && known.seal < Infinity ? undefined : ledger.find(id)
    return settled ? this.add(settled.entry, settled.seal ?? Infinity) : known
  }

  private add(entry: Entry, seal: number): Item | undefined {
    const wanted = wantedBy(entry)
    if (!wanted) return undefined
    const item = this.items.get(entry.id) ?? { id: entry.id, wanted, seal }
    item.seal = seal
    this.items.set(entry.id, item)
    return item
  }

  private chunksOf(item: Item): readonly Chunk[] {
    if (item.chunks) return item.chunks
    const { chunks, isWhole } = this.share.copier.chunksOf(item.wanted)
    if (isWhole) item.chunks = chunks
    return chunks
  }
}
