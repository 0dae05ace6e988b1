import { present } from '../invariant.ts'
import { hasSignatureOf, scopeOf, type Signer } from '../log/crypto.ts'
import { decodeEntry, signEntry, type Entry } from '../log/entry.ts'
import type { Hash, PublicKey } from '../log/ids.ts'
import { FOUNDING, isWellFormed, keyThatSigns } from '../room/performatives.ts'
import type { Contract } from '../room/plan-records.ts'
import { encodeBlock } from '../seal/certificate.ts'
import type { Pin } from './chain.ts'
import { Journal, type Store } from './journal.ts'
import { keys, type ResidentRows } from './layout.ts'
import { Ledger } from './ledger.ts'
import { foundingSeal } from './settled.ts'

type Done = (error?: Error) => void

/** How many entries and seals are folded again between two syncs. */
const REFOLD_BATCH = 10_000

const FOUNDING_SCOPE = scopeOf('entry', null)

export function foundingEntry(
  body: { room: string; name: string; peer: PublicKey; next: Hash; plan?: Contract },
  key: Signer,
  timeMs: number,
): Entry {
  const draft = { signer: null, parents: [], timeMs, kind: FOUNDING, body: { ...body, key: key.key } }
  return signEntry(draft, key, FOUNDING_SCOPE)
}

export function decodeFounding(bytes: Uint8Array): Entry | undefined {
  const entry = decodeEntry(bytes)
  const key = entry?.kind === FOUNDING && isWellFormed(entry) ? keyThatSigns(entry, undefined) : undefined
  return entry && key && hasSignatureOf(entry, key, FOUNDING_SCOPE) ? entry : undefined
}

/** Makes an empty store into a room that holds its first entry. */
export function plant(store: Store, founding: Entry, pin: Pin | undefined, done: Done): void {
  const journal = new Journal(store)
  const seal = foundingSeal(founding)
  new Ledger(journal, new Map()).append(
    seal,
    [founding],
    encodeBlock({ seal, ballot: 0, votes: [] }, [founding.bytes]),
    true,
  )
  journal.put(keys.pin, pin)
  journal.commit(done)
}

/**
 * Folds the blocks that the snapshot lacks, and says whether there were any: if so, the resident rows are stale.
 * The caller owes that a store without a head has no other derived rows.
 */
export function refold(
  store: Store,
  resident: ResidentRows,
  done: (error: Error | undefined, folded: boolean) => void,
): void {
  if (resident.has(keys.head) && !resident.has(keys.refolding)) return done(undefined, false)
  const journal = new Journal(store)
  const ledger = new Ledger(journal, resident)
  const size = () => ledger.head.count + ledger.head.number
  const foldBatch = () => {
    const limit = size() + REFOLD_BATCH
    let more = true
    try {
      while (more && size() < limit) more = ledger.refoldNext()
    } catch (error) {
      return done(error as Error, true)
    }
    journal.put(keys.refolding, more || undefined)
    journal.commit((error) => (error || !more ? done(error, true) : foldBatch()))
  }
  foldBatch()
}

/**
 * Goes back to seal `shared` in order to follow another history up to `pin`. Nothing is lost: what only this peer
 * had settled becomes provisional again. It drops the head, so the snapshot is folded anew.
 */
export function rewind(store: Store, resident: ResidentRows, shared: number, pin: Pin, done: Done): void {
  const journal = new Journal(store)
  const ledger = new Ledger(journal, resident)
  const unsettled: (readonly Uint8Array[])[] = []
  for (let number = shared + 1; number <= ledger.head.number; number++) {
    unsettled.push(present(ledger.block(number), 'a settled block').entries)
    journal.put(keys.block(number), undefined)
  }
  const entries = unsettled.flat()
  let arrival = ledger.head.count - entries.length
  for (const [key, bytes] of resident) {
    if (!key.startsWith(keys.tail())) continue
    entries.push(bytes)
    journal.put(key, undefined)
  }
  for (const bytes of entries) journal.put(keys.tail(++arrival), bytes)
  if (unsettled.length > 0) journal.put(keys.head, undefined)
  journal.put(keys.halt, undefined)
  journal.put(keys.pin, pin)
  journal.commit(done)
}
