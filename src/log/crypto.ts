import { hash } from 'node:crypto'
import sodium from 'sodium-native'
// Types alone: a worker loads this file, and starts in a third of the time without zod.
import type { Hash, PublicKey, RoomId } from './ids.ts'

export const SIGNATURE_BYTES = 64

export const sha256 = <T extends string = Hash>(data: Uint8Array | string) => hash('sha256', data) as T

/** The name of a key that has not been revealed yet. */
export const commitmentTo = (key: PublicKey) => sha256(Buffer.from(key, 'hex'))

export interface Signer {
  readonly key: PublicKey
  sign(scope: Scope, message: Uint8Array): Uint8Array
}

/** What a signature is for and in which room, so that it means nothing anywhere else. */
export type Scope = Uint8Array & { readonly brand: 'scope' }

export function scopeOf(purpose: 'entry' | 'vote' | 'join' | 'mailbox', room: RoomId | null): Scope {
  return Buffer.from(`meshlog/1/${purpose}/${room ?? 'new'}\0`) as Uint8Array as Scope
}

const scratch = Buffer.allocUnsafeSlow(4096)

/** Valid until the next call. Most messages are small, and memory of their own would only be garbage. */
function scoped(scope: Scope, message: Uint8Array): Buffer {
  const length = scope.length + message.length
  const joined = length > scratch.length ? Buffer.allocUnsafe(length) : scratch.subarray(0, length)
  joined.set(scope)
  joined.set(message, scope.length)
  return joined
}

export function signerFromSeed(seed: Uint8Array): Signer {
  const publicKey = Buffer.alloc(sodium.crypto_sign_PUBLICKEYBYTES)
  const secretKey = Buffer.alloc(sodium.crypto_sign_SECRETKEYBYTES)
  sodium.crypto_sign_seed_keypair(publicKey, secretKey, Buffer.from(seed))
  return {
    key: publicKey.toString('hex') as PublicKey,
    sign(scope, message) {
      const signature = Buffer.allocUnsafe(SIGNATURE_BYTES)
      sodium.crypto_sign_detached(signature, scoped(scope, message), secretKey)
      return signature
    },
  }
}

/**
 * The only signature check. Ed25519 libraries disagree on small-order and non-canonical points, and
 * peers that disagree on one entry split for good, so it is libsodium everywhere.
 */
export function isSignedBy(
  key: PublicKey,
  scope: Scope,
  message: Uint8Array,
  signature: Uint8Array,
): boolean {
  if (signature.length !== SIGNATURE_BYTES) return false
  return sodium.crypto_sign_verify_detached(
    Buffer.from(signature),
    scoped(scope, message),
    Buffer.from(key, 'hex'),
  )
}

/** For an entry, whose bytes are a signature and then what it signs. */
export function hasSignatureOf(
  { bytes }: { readonly bytes: Uint8Array },
  key: PublicKey,
  scope: Scope,
): boolean {
  return isSignedBy(key, scope, bytes.subarray(SIGNATURE_BYTES), bytes.subarray(0, SIGNATURE_BYTES))
}
