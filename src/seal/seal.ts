import * as z from 'zod/mini'
import { MAX_SEAL_BYTES, MAX_SEAL_ENTRIES, MAX_VOTERS } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import { sha256 } from '../log/crypto.ts'
import { timeMs, type Entry } from '../log/entry.ts'
import {
  bytesOf,
  count,
  fromHex,
  listOf,
  toHex,
  type EntryId,
  type Hash,
  type PublicKey,
} from '../log/ids.ts'

export interface SealFields {
  /** Grows by one with each recovery. */
  readonly epoch: number
  readonly number: number
  /** The hash of the seal before; for seal 1, the room's id. */
  readonly previous: Hash
  /** How often the voters have changed. One certificate proves all earlier seals of the same roster. */
  readonly roster: number
  /** The seal's new entries are these and their ancestors that no earlier seal has. */
  readonly heads: readonly EntryId[]
  /** Commits to the new entries in their order, so that history can be checked without the graph. */
  readonly digest: Hash
  readonly timeMs: number
  /** Only in the seal that opens an epoch, which has no entries: the voters from here on. */
  readonly recovery?: readonly PublicKey[]
}

export interface Seal extends SealFields {
  readonly hash: Hash
  readonly bytes: Uint8Array
}

const id = bytesOf(32)
export const fields = z.tuple([
  count,
  count,
  id,
  count,
  listOf(id, MAX_SEAL_ENTRIES),
  id,
  timeMs,
  listOf(id, MAX_VOTERS),
])

export function makeSeal(seal: SealFields): Seal {
  const bytes = encodeCbor([
    seal.epoch,
    seal.number,
    fromHex(seal.previous),
    seal.roster,
    seal.heads.map(fromHex),
    fromHex(seal.digest),
    seal.timeMs,
    seal.recovery?.map(fromHex) ?? [],
  ])
  return { ...seal, hash: sha256(bytes), bytes }
}

export function decodeSeal(bytes: Uint8Array): Seal | undefined {
  const decoded = decodeCbor(bytes, fields)
  if (!decoded) return undefined
  const [epoch, number, previous, roster, heads, digest, timeMs, recovery] = decoded
  return {
    epoch,
    number,
    previous: toHex(previous),
    roster,
    heads: heads.map(toHex<EntryId>),
    digest: toHex(digest),
    timeMs,
    recovery: recovery.length > 0 ? recovery.map(toHex<PublicKey>) : undefined,
    hash: sha256(bytes),
    bytes,
  }
}

export const digestOf = (ids: readonly EntryId[]): Hash => sha256(ids.join(''))

/** The longest prefix that one seal may hold. */
export function capped(entries: readonly Entry[]): Entry[] {
  const cut: Entry[] = []
  let size = 0
  for (const entry of entries) {
    size += entry.bytes.length
    if (size > MAX_SEAL_BYTES || cut.length === MAX_SEAL_ENTRIES) break
    cut.push(entry)
  }
  return cut
}
