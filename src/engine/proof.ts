import { hasSignatureOf, sha256 } from '../log/crypto.ts'
import { decodeEntry, type Entry } from '../log/entry.ts'
import type { EntryId, Hash, PublicKey } from '../log/ids.ts'
import { introducedBy, isWellFormed, keyThatSigns } from '../room/performatives.ts'
import { isCertifiedBy, type Block } from '../seal/certificate.ts'
import { digestOf, type Seal } from '../seal/seal.ts'
import type { Replica } from './replica.ts'

export interface Tip {
  readonly epoch: number
  readonly number: number
  readonly hash: Hash
}

export const follows = (seal: Seal, tip: Tip) =>
  seal.number === tip.number + 1 &&
  seal.previous === tip.hash &&
  (seal.recovery ? seal.epoch === tip.epoch + 1 && seal.digest === digestOf([]) : seal.epoch === tip.epoch)

/** Who must have certified a seal. One that opens an epoch is signed by the first of its new voters alone. */
export const certifiersOf = (seal: Seal, voters: readonly PublicKey[]) => seal.recovery?.slice(0, 1) ?? voters

/** The leading blocks that one certificate can prove: those decided by the same voters. */
export function runAt(blocks: readonly Block[], start: number): Block[] {
  const first = blocks[start]?.seal
  const end = blocks.findIndex(
    ({ seal }, at) => at > start && (first?.recovery ?? seal.recovery ?? seal.roster !== first?.roster),
  )
  return blocks.slice(start, end < 0 ? undefined : end)
}

/**
 * Checks a run of history that follows the replica's head, and gives each block's entries. A majority has checked
 * every entry already, so it is enough to check the hashes, the last certificate, and each key's last signature.
 *
 * 'unproven' is the sender's fault. The other two are the voters': they certified what this peer cannot take.
 */
export function proveRun(
  replica: Replica,
  run: readonly Block[],
): Entry[][] | 'unproven' | 'unreadable' | 'forged' {
  const { voters, roster } = replica.room
  let tip: Tip = replica.ledger.head
  const ids: EntryId[][] = []
  for (const { seal, entries } of run) {
    const own = entries.map((bytes) => sha256<EntryId>(bytes))
    if (!follows(seal, tip) || seal.roster !== roster || digestOf(own) !== seal.digest) return 'unproven'
    ids.push(own)
    tip = seal
  }
  const last = run.at(-1)
  if (!last || !isCertifiedBy(certifiersOf(last.seal, voters), replica.voteScope, last)) return 'unproven'

  const introduced = new Map<EntryId, ReturnType<typeof introducedBy>>()
  const lastSigned = new Map<PublicKey, Entry>()
  const cuts: Entry[][] = []
  for (const [at, block] of run.entries()) {
    const cut: Entry[] = []
    for (const [index, bytes] of block.entries.entries()) {
      const id = ids[at]?.[index] as EntryId
      const entry = replica.tail.get(id)?.entry ?? decodeEntry(bytes, id)
      if (!entry?.signer || !isWellFormed(entry)) return 'unreadable'
      const key = keyThatSigns(entry, introduced.get(entry.signer) ?? replica.settledKeys(entry.signer))
      if (!key) return 'forged'
      lastSigned.set(key, entry)
      const keys = introducedBy(entry)
      if (keys) introduced.set(id, keys)
      cut.push(entry)
    }
    cuts.push(cut)
  }
  for (const [key, entry] of lastSigned) {
    if (!replica.tail.get(entry.id) && !hasSignatureOf(entry, key, replica.entryScope)) return 'forged'
  }
  return cuts
}
