import { MAX_ENTRY_BYTES, MAX_PARENTS } from '../limits.ts'
import { hasSignatureOf, scopeOf, sha256, type Scope, type Signer } from '../log/crypto.ts'
import { decodeEntry, dependenciesOf, signEntry, type Entry } from '../log/entry.ts'
import type { EntryId, PublicKey, RoomId } from '../log/ids.ts'
import { inOrder } from '../log/order.ts'
import { Tail, type Sources } from '../log/tail.ts'
import { introducedBy, isWellFormed, keyThatSigns, type Body, type Kind } from '../room/performatives.ts'
import { members, roomOf, signingKeys, type Room, type SigningKey } from '../room/records.ts'
import type { Refusal } from '../room/rule.ts'
import { capped, digestOf, type Seal } from '../seal/seal.ts'
import type { Journal } from './journal.ts'
import { keys, type ResidentRows } from './layout.ts'
import { Ledger, storedEntry, type Logged } from './ledger.ts'
import { Lookahead, type CheckAhead } from './lookahead.ts'
import { Provisional } from './provisional.ts'

/** A participant's current key, and the entry that introduced it. */
export interface Author {
  readonly signer: EntryId
  readonly key: Signer
}

export type Written = { entry: Entry } | { refusal: Refusal } | { invalid: 'malformed' | 'too_large' }

/** This peer's copy of one room: settled history, the tail, and the door through which entries come in. */
export class Replica {
  readonly ledger: Ledger
  readonly tail = new Tail()
  readonly provisional: Provisional
  readonly lookahead: Lookahead
  readonly entryScope: Scope
  readonly voteScope: Scope
  /** Provisional entries that no entry depends on, oldest first. */
  readonly heads = new Set<EntryId>()
  /** How many entries this peer has taken in. */
  arrivals: number
  /** The latest seal whose heads a provisional entry already names. */
  private coveredSeal = -1

  constructor(
    readonly id: RoomId,
    private readonly journal: Journal,
    resident: ResidentRows,
    private readonly onEntry: (entry: Entry) => void,
    checkAhead?: CheckAhead,
  ) {
    this.entryScope = scopeOf('entry', id)
    this.voteScope = scopeOf('vote', id)
    this.ledger = new Ledger(journal, resident)
    this.provisional = new Provisional(this.ledger, this.tail)
    this.lookahead = new Lookahead(this.entryScope, (signer) => this.keysOf(signer)?.key, checkAhead)
    for (const [key, bytes] of resident) {
      if (key.startsWith(keys.tail()))
        this.hold(storedEntry(bytes), parseInt(key.slice(keys.tail().length), 16))
    }
    this.arrivals = this.ledger.head.count + this.tail.size
  }

  /** Grows with each new entry and each new seal. */
  get revision(): number {
    return this.arrivals + this.ledger.head.number
  }

  get room(): Room {
    return roomOf(this.ledger.state)
  }

  has(id: EntryId): boolean {
    return this.tail.get(id) !== undefined || this.ledger.has(id)
  }

  find(id: EntryId, nowMs: number): Logged | undefined {
    const entry = this.tail.get(id)?.entry
    return entry ? { entry, refusal: this.provisional.refusalOf(id, nowMs) } : this.ledger.find(id)
  }

  /** Admission. It looks only at the entry and its ancestors, so honest peers never disagree on it. */
  admit(bytes: Uint8Array, from?: PublicKey): Entry | 'known' | 'early' | 'refused' {
    const id = sha256<EntryId>(bytes)
    if (this.has(id)) return 'known'
    // A copy, or the entry would keep the whole of its frame in memory.
    const entry = decodeEntry(Buffer.from(bytes), id)
    if (!entry?.signer || !isWellFormed(entry)) return 'refused'
    const signer = this.keysOf(entry.signer)
    if (!(signer ? entry.parents : dependenciesOf(entry)).every((parent) => this.has(parent))) return 'early'
    const key = keyThatSigns(entry, signer)
    if (!key) return 'refused'
    if (!this.lookahead.vouchesFor(bytes, key) && !hasSignatureOf(entry, key, this.entryScope))
      return 'refused'
    this.add(entry, from && this.sourcesOf(entry.signer, from))
    return entry
  }

  /** Signs an entry and keeps it, unless it would be void here and now. */
  write<K extends Kind>(author: Author, kind: K, body: Body<K>, nowMs: number): Written {
    const draft = { signer: author.signer, parents: this.parentsForNext(), timeMs: nowMs, kind, body }
    if (!isWellFormed(draft)) return { invalid: 'malformed' }
    const entry = signEntry(draft, author.key, this.entryScope)
    if (entry.bytes.length > MAX_ENTRY_BYTES) return { invalid: 'too_large' }
    const refusal = this.provisional.tryLast(entry, nowMs)
    if (refusal) return { refusal }
    this.add(entry)
    return { entry }
  }

  /** A seal's entries in order, taken from the tail. The caller owes that the seal follows the head. */
  cutOf({ heads, digest }: Seal): readonly Entry[] | 'early' | 'refused' {
    if (!heads.every((id) => this.has(id))) return 'early'
    const cut = inOrder(this.tail.closureOf(heads))
    return capped(cut).length === cut.length && digestOf(cut.map(({ id }) => id)) === digest ? cut : 'refused'
  }

  settle(seal: Seal, entries: readonly Entry[], block: Uint8Array, checked: boolean): void {
    for (const entry of entries) {
      const { id } = entry
      const held = this.tail.get(id)
      if (held) this.journal.retract(keys.tail(held.arrival))
      else {
        this.arrivals++
        this.onEntry(entry)
      }
      this.heads.delete(id)
    }
    if (this.tail.size > 0) this.tail.remove(entries)
    this.ledger.append(seal, entries, block, checked)
  }

  settledKeys(introducer: EntryId): SigningKey | undefined {
    return this.ledger.state.get(signingKeys, introducer)
  }

  private keysOf(introducer: EntryId): Pick<SigningKey, 'key' | 'next'> | undefined {
    const held = this.tail.get(introducer)
    return held ? introducedBy(held.entry) : this.settledKeys(introducer)
  }

  /** Counting the author's peer too keeps it from sending a share's worth by way of each of the others. */
  private sourcesOf(signer: EntryId, from: PublicKey): Sources {
    const member = this.settledKeys(signer)?.member
    const home = member && this.ledger.state.get(members, member)?.peer
    return home && home !== from ? [from, home] : [from]
  }

  /** The last entry in the order is always among them, so the new one goes after everything held. */
  private parentsForNext(): EntryId[] {
    const last = this.tail.order().at(-1)
    const covered = last !== undefined && this.coveredSeal === this.ledger.head.number
    if (covered && this.heads.size === 1) return [last.id]
    const parents = new Set([...(covered ? [] : this.ledger.head.heads), ...this.heads])
    if (last && parents.delete(last.id)) parents.add(last.id)
    return [...parents].slice(-MAX_PARENTS)
  }

  private add(entry: Entry, sources?: Sources): void {
    const { number, heads } = this.ledger.head
    if (this.coveredSeal !== number && heads.every((id) => entry.parents.includes(id)))
      this.coveredSeal = number
    this.hold(entry, ++this.arrivals, sources)
    this.journal.put(keys.tail(this.arrivals), entry.bytes)
    this.onEntry(entry)
  }

  private hold(entry: Entry, arrival: number, sources?: Sources): void {
    this.tail.add(entry, arrival, sources)
    for (const id of dependenciesOf(entry)) this.heads.delete(id)
    this.heads.add(entry.id)
  }
}
