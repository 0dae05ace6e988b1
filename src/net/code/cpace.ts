import { createHmac, hash, randomBytes, timingSafeEqual } from 'node:crypto'
import { ristretto255, ristretto255_hasher } from '@noble/curves/ed25519.js'
import { bytesToNumberLE } from '@noble/curves/utils.js'
import { present } from '../../invariant.ts'

// CPACE-RISTR255-SHA512 of draft-irtf-cfrg-cpace-21, with an initiator and a responder. Sections are the draft's.

export const SHARE_BYTES = 32
export const TAG_BYTES = 64

const DSI = 'CPaceRistretto255'
const HASH_BLOCK_BYTES = 128
const SCALAR_BITS = 252

type Octets = Uint8Array | string

/** What both sides must give alike: the draft's PRS, CI and sid. */
export interface Terms {
  readonly password: Octets
  readonly channel: Uint8Array
  readonly session: Uint8Array
}

/** One side's Y and AD. */
export interface Message {
  readonly share: Uint8Array
  readonly data?: Octets
}

export interface Agreement {
  /** The draft's ISK. */
  readonly key: Uint8Array
  /** Shows the other side that this one has the key. */
  readonly tag: Uint8Array
  isConfirmedBy(tag: Uint8Array): boolean
}

const sha512 = (...parts: Uint8Array[]) => hash('sha512', Buffer.concat(parts), 'buffer')
const leb128 = (count: number): number[] =>
  count < 0x80 ? [count] : [(count & 0x7f) | 0x80, ...leb128(count >> 7)]

/** Each part after its length. */
export const lvCat = (...parts: Octets[]) =>
  Buffer.concat(parts.flatMap((part) => [Buffer.from(leb128(Buffer.byteLength(part))), Buffer.from(part)]))

const encoded = ({ share, data = '' }: Message) => lvCat(share, data)

/** Section 8.3. The padding fills the hash's first block, which holds the password. */
export function generator({ password, channel, session }: Terms): InstanceType<typeof ristretto255.Point> {
  const padding = new Uint8Array(Math.max(0, HASH_BLOCK_BYTES - 1 - lvCat(DSI, password).length))
  const seed = sha512(lvCat(DSI, password, padding, channel, session))
  return present(ristretto255_hasher.deriveToCurve?.(seed), 'a derived element')
}

/** The draft's `scalar_mult_vfy`, with `undefined` where the run must be aborted. */
export function sharedPoint(scalar: bigint, share: Uint8Array): Uint8Array | undefined {
  try {
    const point = ristretto255.Point.fromBytes(share).multiply(scalar)
    return point.is0() ? undefined : point.toBytes()
  } catch {
    return undefined
  }
}

/** One side of one run. Each run lets the other side test one password, so the caller must count them. */
export class CPace implements Message {
  readonly share: Uint8Array

  constructor(
    private readonly role: 'initiator' | 'responder',
    private readonly terms: Terms,
    readonly data?: Octets,
    private readonly scalar = BigInt.asUintN(SCALAR_BITS, bytesToNumberLE(randomBytes(32))),
  ) {
    this.share = generator(terms).multiply(scalar).toBytes()
  }

  /** Section 7.2, and the key confirmation of section 10.4. */
  agree(theirs: Message): Agreement | undefined {
    const point = sharedPoint(this.scalar, theirs.share)
    // Both tags would be the same, and ours could be sent back as theirs.
    if (!point || encoded(theirs).equals(encoded(this))) return undefined
    const { session } = this.terms
    const transcript = this.role === 'initiator' ? [this, theirs] : [theirs, this]
    const key = sha512(lvCat(`${DSI}_ISK`, session, point), ...transcript.map(encoded))
    const tagKey = sha512(Buffer.from('CPaceMac'), session, key)
    const tagOf = (message: Message) => createHmac('sha512', tagKey).update(encoded(message)).digest()
    return {
      key,
      tag: tagOf(this),
      isConfirmedBy: (tag) => tag.length === TAG_BYTES && timingSafeEqual(tag, tagOf(theirs)),
    }
  }
}
