import { Damage } from '../damage.ts'
import { hasSignatureOf, scopeOf, sha256 } from '../log/crypto.ts'
import { decodeEntry, dependenciesOf, type Entry } from '../log/entry.ts'
import type { EntryId } from '../log/ids.ts'
import { headsOf, inOrder } from '../log/order.ts'
import { introducedBy, isWellFormed, keyThatSigns } from '../room/performatives.ts'
import { roomOf } from '../room/records.ts'
import { Overlay } from '../room/state.ts'
import { isCertifiedBy, type Certificate } from '../seal/certificate.ts'
import { digestOf } from '../seal/seal.ts'
import type { Ledger } from './ledger.ts'
import { certifiersOf, follows } from './proof.ts'
import { BEFORE_FOUNDING, foldSeal, foundingSeal, type Head } from './settled.ts'
import { decodeFounding } from './setup.ts'

/** Checks a room from its first entry on, taking nothing on trust: not even what a majority has certified. */
export class Auditor {
  readonly state = new Overlay()
  head: Head = BEFORE_FOUNDING
  founding?: Entry
  /** Entries since the last seal. At the end they are the tail. */
  open: Entry[] = []
  private readonly seen = new Map<EntryId, ReturnType<typeof introducedBy>>()

  takeEntry(bytes: Uint8Array): void {
    const id = sha256<EntryId>(bytes)
    const entry = this.founding ? decodeEntry(bytes, id) : (this.founding = decodeFounding(bytes))
    const fault = (what: string) => new Damage(`entry ${id} ${what}`)
    if (!entry || !this.founding || !isWellFormed(entry)) throw fault('is malformed')
    if (this.seen.has(id)) throw fault('comes twice')
    if (entry !== this.founding) {
      const missing = dependenciesOf(entry).find((parent) => !this.seen.has(parent))
      if (missing) throw fault(`follows entry ${missing}, which is missing`)
      const key = entry.signer && keyThatSigns(entry, this.seen.get(entry.signer))
      if (!key || !hasSignatureOf(entry, key, scopeOf('entry', this.founding.id)))
        throw fault('has a wrong signature')
    }
    this.seen.set(id, introducedBy(entry))
    this.open.push(entry)
  }

  /** Closes the entries taken since the last seal. */
  takeSeal(certificate: Certificate): void {
    const { seal } = certificate
    const { open, founding, state, head } = this
    const fault = (what: string) => new Damage(`seal ${head.number + 1} ${what}`)
    if (!founding || !follows(seal, head)) throw fault('does not follow the seal before it')
    const hasHeads = headsOf(open).every((id) => seal.heads.includes(id))
    const isInOrder = inOrder(open).every((entry, index) => entry === open[index])
    if (!hasHeads || !isInOrder || digestOf(open.map(({ id }) => id)) !== seal.digest)
      throw fault('is not a seal of the entries before it')
    const isProven =
      seal.number === 0
        ? seal.hash === foundingSeal(founding).hash && certificate.ballot === 0
        : seal.roster === roomOf(state).roster &&
          isCertifiedBy(certifiersOf(seal, roomOf(state).voters), scopeOf('vote', founding.id), certificate)
    if (!isProven) throw fault('lacks the votes of a majority')
    this.head = foldSeal(state, head, seal, open).head
    this.open = []
  }

  /** Whether a stored snapshot is what the fresh fold gives. The caller owes that both are at the same seal. */
  matches({ head, state }: Ledger): boolean {
    for (const [name, rows] of this.state.changes.tables) {
      const table = { name, live: () => true }
      for (const [key, record] of rows) if (!isSameRecord(state.get(table, key), record)) return false
      if (state.live(table, (key) => rows.get(key) !== undefined).length > 0) return false
    }
    return isSameRecord(head, this.head)
  }
}

/** Equal as JSON. The order of properties is no part of it: that changes when a record is read back from disk. */
export function isSameRecord(a: unknown, b: unknown): boolean {
  if (a === b) return true
  if (typeof a !== 'object' || typeof b !== 'object' || !a || !b) return false
  const [ours, theirs] = [a as Record<string, unknown>, b as Record<string, unknown>]
  for (const key in ours) if (!isSameRecord(ours[key], theirs[key])) return false
  for (const key in theirs) if (ours[key] === undefined && theirs[key] !== undefined) return false
  return true
}
