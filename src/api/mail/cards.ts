import * as z from 'zod/mini'
import { MAX_PARENTS } from '../../limits.ts'
import { decodeCbor } from '../../log/cbor.ts'
import { dependenciesOf } from '../../log/entry.ts'
import {
  count,
  entryId,
  hash,
  listOf,
  publicKey,
  type EntryId,
  type Hash,
  type PublicKey,
} from '../../log/ids.ts'
import { presentPeers } from '../../room/voters.ts'
import type { OpenRoom } from '../open-room.ts'

export const MAX_WANTED = 256
/** Less than any time. */
const LAST_UNDATED = 2 ** 32

export const card = z.strictObject({
  peer: publicKey,
  /** The highest counts. It is the time, unless an earlier card was dated later. */
  version: count,
  seal: count,
  hash,
  /** It also holds these provisional entries and their ancestors. */
  heads: listOf(entryId, 2 * MAX_PARENTS),
  /** Entries whose content it lacks, each with how many of its first chunks it has. */
  wanted: listOf(z.tuple([entryId, count]), MAX_WANTED),
  /** Where that list is too short, it may lack any other content after this seal. */
  wantsAllAfter: z.optional(count),
})

/** What a peer holds, so that only the rest is posted for it. */
export type Card = z.infer<typeof card>
export type Holdings = Omit<Card, 'peer' | 'version'>

export const decodeCard = (body: Uint8Array) => decodeCbor(body, card)

const summaryOf = ({ seal, hash, heads, wanted, wantsAllAfter }: Holdings) =>
  JSON.stringify([seal, hash, heads, wanted, wantsAllAfter])

/** Another member, as far as its card tells. */
export interface Addressee {
  readonly card: Card
  /** The entries after its seal that it holds. */
  readonly held: ReadonlySet<EntryId>
}

/** The latest card of each member, from whichever relay. They are kept here too, so that a new box is filled with no more than is lacked. */
export class Cards {
  private readonly known = new Map<PublicKey, { card: Card; outsiders: Hash } | undefined>()
  private readonly closures = new WeakMap<Card, Set<EntryId>>()

  constructor(private readonly room: OpenRoom) {}

  /** A card from before an eviction may be the evicted peer's work, so it loses its date, and any later one outranks it. */
  of(peer: PublicKey, outsiders: Hash): Card | undefined {
    if (!this.known.has(peer)) this.known.set(peer, this.room.recall(`card/${peer}`))
    const known = this.known.get(peer)
    if (known && known.outsiders !== outsiders)
      this.known.set(peer, {
        card: { ...known.card, version: Math.min(known.card.seal, LAST_UNDATED) },
        outsiders,
      })
    return this.known.get(peer)?.card
  }

  take(card: Card, outsiders: Hash): void {
    if (card.version <= (this.of(card.peer, outsiders)?.version ?? -1)) return
    this.known.set(card.peer, { card, outsiders })
    this.room.remember(`card/${card.peer}`, { card, outsiders })
  }

  /** Makes a new card, unless the last says the same. */
  write(peer: PublicKey, holdings: Holdings, outsiders: Hash): void {
    const last = this.of(peer, outsiders)
    if (last && summaryOf(last) === summaryOf(holdings)) return
    this.take({ ...holdings, peer, version: Math.max(Date.now(), (last?.version ?? 0) + 1) }, outsiders)
  }

  /** All others but those that follow another history, and joiners, which take history only from their inviter. */
  addressees(self: PublicKey, outsiders: Hash): Addressee[] {
    const { engine } = this.room
    const { ledger } = engine.replica
    return presentPeers(engine.view()).flatMap(({ key: peer, ready }) => {
      const known = this.of(peer, outsiders)
      const isForked = known && known.seal <= ledger.head.number && ledger.hashAt(known.seal) !== known.hash
      if (peer === self || isForked || !(known ?? ready)) return []
      const card = known ?? { peer, version: 0, seal: 0, hash: ledger.head.hash, heads: [], wanted: [] }
      return { card, held: this.closureOf(card) }
    })
  }

  /** What was provisional there may have been settled here since. */
  private closureOf(card: Card): Set<EntryId> {
    const { replica } = this.room.engine
    const held = this.closures.get(card) ?? new Set()
    this.closures.set(card, held)
    const toVisit = [...card.heads]
    for (let id = toVisit.pop(); id; id = toVisit.pop()) {
      if (held.has(id)) continue
      const provisional = replica.tail.get(id)
      const settled = provisional ? undefined : replica.ledger.find(id)
      const entry = provisional?.entry ?? settled?.entry
      if (!entry) continue
      held.add(id)
      if ((settled?.seal ?? Infinity) > card.seal) toVisit.push(...dependenciesOf(entry))
    }
    return held
  }
}
