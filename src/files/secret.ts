import { randomBytes } from 'node:crypto'
import sodium from 'sodium-native'
import { sha256 } from '../log/crypto.ts'
import { asBuffer, type Hash, type PublicKey } from '../log/ids.ts'
import type { Purpose } from '../room/file-records.ts'

const NONCE_BYTES = 24
const TOKEN_BYTES = 16
const SEALED_EXTRA_BYTES = NONCE_BYTES + 16

const KDF_CONTEXT = Buffer.from('meshlog1')

function keyedHash(key: Buffer, message: Uint8Array, length: number): Buffer {
  const digest = Buffer.alloc(length)
  sodium.crypto_generichash(digest, asBuffer(message), key)
  return digest
}

/** Opens a box that was sealed to the signing key with this seed. */
export function openSealedKey(box: string, seed: Uint8Array): Buffer | undefined {
  const [signPublic, signSecret] = [Buffer.alloc(32), Buffer.alloc(64)]
  const [boxPublic, boxSecret, bytes] = [Buffer.alloc(32), Buffer.alloc(32), Buffer.alloc(32)]
  sodium.crypto_sign_seed_keypair(signPublic, signSecret, Buffer.from(seed))
  sodium.crypto_sign_ed25519_pk_to_curve25519(boxPublic, signPublic)
  sodium.crypto_sign_ed25519_sk_to_curve25519(boxSecret, signSecret)
  const sealed = Buffer.from(box, 'base64')
  const isOpen =
    sealed.length === 32 + sodium.crypto_box_SEALBYTES &&
    sodium.crypto_box_seal_open(bytes, sealed, boxPublic, boxSecret)
  return isOpen ? bytes : undefined
}

/** A key that several hold. All of it is libsodium's: crypto_kdf, BLAKE2b, secretbox and sealed boxes. */
export class SharedKey {
  private readonly boxKey: Buffer
  private readonly nonceKey: Buffer

  constructor(readonly bytes: Buffer = randomBytes(32)) {
    this.boxKey = this.subkey(1)
    this.nonceKey = this.subkey(2)
  }

  /** Numbers 1 and 2 are taken. */
  subkey(number: number): Buffer {
    const key = Buffer.alloc(32)
    sodium.crypto_kdf_derive_from_key(key, number, KDF_CONTEXT, this.bytes)
    return key
  }

  /** Gives nothing for bytes that are no key, which anyone can enrol as an agent's. */
  sealTo(key: PublicKey): string | undefined {
    const [boxPublic, box] = [Buffer.alloc(32), Buffer.alloc(32 + sodium.crypto_box_SEALBYTES)]
    try {
      sodium.crypto_sign_ed25519_pk_to_curve25519(boxPublic, Buffer.from(key, 'hex'))
    } catch {
      return undefined
    }
    sodium.crypto_box_seal(box, this.bytes, boxPublic)
    return box.toString('base64')
  }

  /** The nonce is a keyed hash of the message, so equal content under one key is stored once, and shows as equal. */
  encrypt(plain: Uint8Array): Uint8Array {
    const sealed = Buffer.allocUnsafe(plain.length + SEALED_EXTRA_BYTES)
    const nonce = keyedHash(this.nonceKey, plain, NONCE_BYTES)
    nonce.copy(sealed)
    sodium.crypto_secretbox_easy(sealed.subarray(NONCE_BYTES), asBuffer(plain), nonce, this.boxKey)
    return sealed
  }

  decrypt(encrypted: Uint8Array): Buffer | undefined {
    if (encrypted.length < SEALED_EXTRA_BYTES) return undefined
    const sealed = asBuffer(encrypted)
    const plain = Buffer.allocUnsafe(sealed.length - SEALED_EXTRA_BYTES)
    return sodium.crypto_secretbox_open_easy(
      plain,
      sealed.subarray(NONCE_BYTES),
      sealed.subarray(0, NONCE_BYTES),
      this.boxKey,
    )
      ? plain
      : undefined
  }
}

/** A key of a private folder. */
export class Secret extends SharedKey {
  readonly id: Hash
  private readonly tokenKey = this.subkey(3)

  /** Its id covers its purpose, so nobody can pass it off as a key of another folder. */
  constructor(
    readonly purpose: Purpose,
    bytes?: Buffer,
  ) {
    super(bytes)
    this.id = sha256(Buffer.concat([this.subkey(0), Buffer.from(`${purpose.needs}:${purpose.folder}`)]))
  }

  static from(box: string, seed: Uint8Array, purpose: Purpose): Secret | undefined {
    const bytes = openSealedKey(box, seed)
    return bytes && new Secret(purpose, bytes)
  }

  /** A path's stand-in, segment for segment, so that the fold can tell what is above what without knowing any name. */
  tokensFor(path: string): string {
    const segments = path.split('/')
    const token = (at: number) =>
      keyedHash(this.tokenKey, Buffer.from(segments.slice(0, at + 1).join('/')), TOKEN_BYTES)
    return segments.map((_, at) => token(at).toString('hex')).join('/')
  }
}
