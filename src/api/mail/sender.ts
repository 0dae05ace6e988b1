import { CHUNK_BYTES, MINUTE_MS, SECOND_MS } from '../../limits.ts'
import { encodeCbor } from '../../log/cbor.ts'
import type { PublicKey } from '../../log/ids.ts'
import type { Full, Parcel } from '../../net/mailbox-protocol.ts'
import { inBatches } from './batches.ts'
import type { Collector } from './collector.ts'
import type { Desk } from './desk.ts'
import { owedChunks, owedLetters, owedPages, type Owed, type Piece } from './owed.ts'
import { noteLabel } from './room-key.ts'
import { sweep } from './sweep.ts'

/**
 * How much of a box's quota each kind of mail may fill. Large files leave room for small ones, those for the log, and
 * that for the cards by which a full box is emptied.
 */
const PERCENT = { cards: 100, pages: 95, letters: 95, small: 90, large: 80 }
type Class = keyof typeof PERCENT

const LARGE_BYTES = 32 * CHUNK_BYTES
const BATCH_BYTES = 4 * CHUNK_BYTES
const BATCH_PARCELS = 256
/** After this long at one kind, the others have their turn. */
const SLICE_MS = SECOND_MS
/** How long mail is left to the member whose turn it is. */
export const DEFERENCE_MS = 2 * SECOND_MS
/** Room that other boxes free is not announced. */
const FULL_RETRY_MS = MINUTE_MS
const CARD_GAP_MS = 2 * SECOND_MS

export interface Progress {
  /** When there is more to do, even if nothing changes. */
  readonly wakeMs: number
  readonly isPosted: boolean
}

/** Keeps the room's present box filled with what absent members lack, and with nothing else. */
export class Sender {
  private readonly refusals = new Map<Class, { full: Full; removals: number; untilMs: number }>()
  private readonly deferred = new Map<Class, { first: string; untilMs: number }>()
  private cardMs = -Infinity

  constructor(
    readonly collector: Collector,
    private readonly desk: Desk,
  ) {}

  get full(): Full | undefined {
    return [...this.refusals.values()][0]?.full
  }

  async send(): Promise<Progress> {
    const { desk, collector } = this
    const { share, cards, roll, manifest } = desk
    const { box } = collector
    await collector.readCards(cards)
    const isFirst = desk.isFirstAmong(box.visitors)
    const cardsMs = await this.sendCards(isFirst)

    const addressees = cards.addressees(roll.self, box.key.outsiders.digest)
    const absent = desk.absentAmong(addressees)
    const hasMail = box.listed.page.size + box.listed.letter.size + box.listed.chunk.size > 0
    const lacked = await manifest.survey(absent.length > 0 || hasMail ? addressees : [], absent)
    if (hasMail && (isFirst || this.full)) await sweep(share, collector, addressees, lacked.byAny)
    const after = Math.min(...absent.map(({ card }) => card.seal))
    const times = [
      await this.offer('pages', owedPages(share, collector, after), isFirst),
      await this.offer('letters', owedLetters(share, collector, absent, roll), isFirst),
    ]
    for (const size of ['small', 'large'] as const) {
      const chunks = lacked.byAbsent.flatMap(({ chunks, bytes }) =>
        bytes > LARGE_BYTES === (size === 'large') ? chunks : [],
      )
      times.push(await this.offer(size, owedChunks(share, collector, chunks), isFirst))
    }
    const isPosted = this.untold().length === 0 && times.every((wakeMs) => wakeMs === Infinity)
    return { wakeMs: Math.min(cardsMs, ...times), isPosted }
  }

  private untold(): PublicKey[] {
    const { roll, share } = this.desk
    const { box } = this.collector
    return roll.present().filter((peer) => !box.notes.has(noteLabel(share.room.id, peer)))
  }

  /** Hands the key to those who lack it, and posts this peer's card and any that the box has not seen. */
  private async sendCards(isFirst: boolean): Promise<number> {
    const { desk, collector } = this
    const { share, cards, roll } = desk
    const { box, versions } = collector
    const { digest } = box.key.outsiders
    const notes = this.untold().map((peer): Parcel => [noteLabel(share.room.id, peer), box.key.noteFor(peer)])
    // Every visitor reads every card, so the more there are, the rarer.
    const dueMs = this.cardMs + CARD_GAP_MS * Math.max(1, box.visitors.length / 4)
    if (performance.now() < dueMs && notes.length === 0 && !desk.isClosing) return dueMs
    await desk.writeCards(digest)
    const parcels = roll
      .present()
      .filter((peer) => isFirst || peer === roll.self)
      .flatMap((peer): Parcel[] => {
        const card = cards.of(peer, digest)
        const postedVersion = box.listed.card.has(peer) ? (versions.get(peer) ?? -1) : -1
        return card && card.version > postedVersion ? [box.wrap('card', peer, encodeCbor(card))] : []
      })
    if (parcels.length + notes.length === 0) this.refusals.delete('cards')
    else if (!this.isRefused('cards')) {
      this.cardMs = performance.now()
      await this.post('cards', [...notes, ...parcels])
    }
    return this.refusals.get('cards')?.untilMs ?? Infinity
  }

  /** Returns when to offer it again, which is never once all is posted. */
  private async offer(kind: Class, owed: Owed | undefined, isFirst: boolean): Promise<number> {
    if (!owed) {
      this.refusals.delete(kind)
      this.deferred.delete(kind)
      return Infinity
    }
    if (!isFirst) {
      const nowMs = performance.now()
      const last = this.deferred.get(kind)
      const stands = last && (last.first === owed.first || last.first === '')
      const untilMs = stands ? last.untilMs : nowMs + DEFERENCE_MS
      // Having taken over, it goes on to the end.
      this.deferred.set(kind, { first: nowMs < untilMs ? owed.first : '', untilMs })
      if (nowMs < untilMs) return untilMs
    }
    const isDone = !this.isRefused(kind) && (await this.post(kind, this.wrapped(owed.pieces)))
    if (isDone) this.deferred.delete(kind)
    return isDone ? Infinity : (this.refusals.get(kind)?.untilMs ?? 0)
  }

  private isRefused(kind: Class): boolean {
    const refusal = this.refusals.get(kind)
    return refusal?.removals === this.collector.box.removals && performance.now() < refusal.untilMs
  }

  private *wrapped(pieces: Iterable<Piece>): Generator<Parcel> {
    for (const piece of pieces) yield this.collector.box.wrap(...piece)
  }

  /** Resolves to whether all of it went. One batch is encrypted while the last is on its way. */
  private async post(kind: Class, parcels: Iterable<Parcel>): Promise<boolean> {
    const { box } = this.collector
    const { roll, share } = this.desk
    const { removals } = box
    const sliceEndsMs = performance.now() + SLICE_MS
    let isWhole = true
    let full: Full | undefined
    let last: Promise<Full | undefined> | undefined
    for (const batch of inBatches(parcels, ([, body]) => body.length, BATCH_BYTES, BATCH_PARCELS)) {
      await share.room.synced()
      // An eviction may have come since the box was chosen, and with it what the evicted peer must not read.
      isWhole = roll.trusts(box.key) && (kind === 'cards' || performance.now() < sliceEndsMs || !last)
      if (!isWhole) break
      const next = box.put(batch, PERCENT[kind])
      next.catch(() => undefined)
      ;[full, last] = [await last, next]
      if (full) break
    }
    full = (await last) ?? full
    if (full) this.refusals.set(kind, { full, removals, untilMs: performance.now() + FULL_RETRY_MS })
    else this.refusals.delete(kind)
    return isWhole && !full
  }
}
