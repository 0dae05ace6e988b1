import * as z from 'zod/mini'
import { MAX_ENTRY_BYTES, MAX_PARENTS, MAX_TIME_MS } from '../limits.ts'
import { decodeCbor, encodeBriefly } from './cbor.ts'
import { sha256, SIGNATURE_BYTES, type Scope, type Signer } from './crypto.ts'
import { bytesOf, fromHex, listOf, toHex, type EntryId } from './ids.ts'

export const FORMAT_VERSION = 1

export interface Draft {
  /**
   * The entry that introduced the signing key; null only in a room's first entry. It counts as a parent,
   * so "signed by a key that an ancestor introduced" needs no search of the graph.
   */
  readonly signer: EntryId | null
  readonly parents: readonly EntryId[]
  readonly timeMs: number
  readonly kind: string
  readonly body: unknown
}

export interface Entry extends Draft {
  readonly id: EntryId
  /** The signature, then the CBOR that it signs. Kept as received and never encoded again. */
  readonly bytes: Uint8Array
}

export const timeMs = z.int().check(z.minimum(0), z.maximum(MAX_TIME_MS))

const REPLACEMENT = Buffer.from('\ufffd')

export const payload = z.tuple([
  z.literal(FORMAT_VERSION),
  z.nullable(bytesOf(32)),
  listOf(bytesOf(32), MAX_PARENTS),
  timeMs,
  z.string(),
  z.unknown(),
])

export function signEntry(draft: Draft, key: Signer, scope: Scope): Entry {
  const { signer, parents, timeMs, kind, body } = draft
  const signed = encodeBriefly([
    FORMAT_VERSION,
    signer && fromHex(signer),
    parents.map(fromHex),
    timeMs,
    kind,
    body,
  ])
  const bytes = Buffer.concat([key.sign(scope, signed), signed])
  const id = sha256<EntryId>(bytes)
  // The writer must fold what its readers will, and encoding can change a body: it replaces lone surrogates.
  const decoded = bytes.includes(REPLACEMENT, SIGNATURE_BYTES) ? decodeEntry(bytes, id) : undefined
  return decoded ?? { signer, parents, timeMs, kind, body, id, bytes }
}

/** Checks the envelope only. The caller owes the check of the body and of the signature. */
export function decodeEntry(bytes: Uint8Array, id: EntryId = sha256(bytes)): Entry | undefined {
  if (bytes.length > MAX_ENTRY_BYTES) return undefined
  const fields = decodeCbor(bytes.subarray(SIGNATURE_BYTES), payload)
  if (!fields) return undefined
  const [, signer, parents, timeMs, kind, body] = fields
  return {
    signer: signer && toHex<EntryId>(signer),
    parents: parents.map(toHex<EntryId>),
    timeMs,
    kind,
    body,
    id,
    bytes,
  }
}

/** Where a well-formed entry has its signer: after the headers of the list and of the id, and the version. */
const SIGNER_AT = SIGNATURE_BYTES + 4

/** A guess that needs no decoding. */
export const likelySignerOf = (bytes: Uint8Array) => toHex<EntryId>(bytes.subarray(SIGNER_AT, SIGNER_AT + 32))

/** The entries that must come before this one. */
export const dependenciesOf = ({ signer, parents }: Entry): readonly EntryId[] =>
  signer ? [signer, ...parents] : parents
