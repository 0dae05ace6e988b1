import { getPublicKey, hashes, sign } from '@noble/ed25519'
import { sha512 } from '@noble/hashes/sha2.js'
import { bytesToHex, hexToBytes, randomBytes } from '@noble/hashes/utils.js'
import { MeshError } from '../errors.ts'
import { MIN_PASSPHRASE_LENGTH } from '../limits.ts'
import { joined, loadSodium } from './group.ts'
import { lockedKeyText, readLockedKey } from './locked-key.ts'
import { signedBytes, type Statement } from './statement.ts'

// A person's key lives only in `mesh` and in the browser. The daemon keeps it locked, and never imports this.

// The default is WebCrypto's, which a page served over plain HTTP lacks.
hashes.sha512 = sha512

/** Argon2id with the passes and memory of RFC 9106's second recommended option. */
const PASSES = 3
const MEMORY_BYTES = 64 * 2 ** 20

export const newPersonSeed = () => bytesToHex(randomBytes(32))

export const personKeyOf = (seed: string) => bytesToHex(getPublicKey(hexToBytes(seed)))

export function signStatement(seed: string, statement: Statement): string {
  const { scope, message } = signedBytes(statement)
  return bytesToHex(sign(joined([scope, message]), hexToBytes(seed)))
}

/** Keyboards and systems differ in how they compose an accent. */
async function stretched(passphrase: string, salt: Uint8Array): Promise<Uint8Array> {
  const sodium = await loadSodium()
  const { crypto_secretbox_KEYBYTES: length, crypto_pwhash_ALG_ARGON2ID13: argon2id } = sodium
  return sodium.crypto_pwhash(length, passphrase.normalize('NFC'), salt, PASSES, MEMORY_BYTES, argon2id)
}

export async function lockSeed(seed: string, passphrase: string): Promise<string> {
  if (passphrase.trim().length < MIN_PASSPHRASE_LENGTH) {
    throw new MeshError(
      'weak_passphrase',
      `a passphrase needs at least ${MIN_PASSPHRASE_LENGTH} characters`,
      'Your agent can read the locked key and try guesses, so choose a few words that it does not know.',
    )
  }
  const sodium = await loadSodium()
  const salt = randomBytes(sodium.crypto_pwhash_SALTBYTES)
  const nonce = randomBytes(sodium.crypto_secretbox_NONCEBYTES)
  const box = sodium.crypto_secretbox_easy(hexToBytes(seed), nonce, await stretched(passphrase, salt))
  return lockedKeyText({
    person: personKeyOf(seed),
    salt: bytesToHex(salt),
    nonce: bytesToHex(nonce),
    box: bytesToHex(box),
  })
}

export async function unlockSeed(locked: string, passphrase: string): Promise<string> {
  const { salt, nonce, box } = readLockedKey(locked)
  const sodium = await loadSodium()
  const key = await stretched(passphrase, hexToBytes(salt))
  try {
    return bytesToHex(sodium.crypto_secretbox_open_easy(hexToBytes(box), hexToBytes(nonce), key))
  } catch {
    throw new MeshError(
      'wrong_passphrase',
      'that is not the passphrase of your person key',
      'Try again with the one that you gave to `mesh person init`. Nothing was signed.',
    )
  }
}
