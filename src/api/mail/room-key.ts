import * as z from 'zod/mini'
import { openSealedKey, SharedKey } from '../../files/secret.ts'
import { decodeCbor, encodeCbor } from '../../log/cbor.ts'
import { sha256, signerFromSeed, type Signer } from '../../log/crypto.ts'
import { bytes, compareText, count, hash, type PublicKey, type RoomId } from '../../log/ids.ts'
import { NOTE_MARK } from '../../net/mailbox-protocol.ts'
import type { Outsiders, Roll, Signed } from './roll.ts'

export const charter = z.strictObject({
  box: hash,
  outsiders: z.strictObject({ digest: hash, count }),
  madeMs: count,
})
export const note = z.tuple([z.string(), bytes])

type Charter = z.infer<typeof charter>

const OPENER_SUBKEY = 4
const openerOf = (key: SharedKey) => signerFromSeed(key.subkey(OPENER_SUBKEY))

/** Where a peer looks for the keys of a room. */
export const noteLabel = (room: RoomId, peer: PublicKey) =>
  NOTE_MARK + sha256(`meshlog/1/note/${room}/${peer}`)

/**
 * The key of one box. Its maker signs which outsiders it was made against, and nobody passes it on or writes with it
 * whose outsiders are any others. So each eviction calls for a new key, and peers need agree on nothing but the log.
 */
export class RoomKey {
  readonly opener: Signer
  readonly outsiders: Outsiders
  private readonly madeMs: number

  private constructor(
    readonly cipher: SharedKey,
    readonly signed: Signed,
    { outsiders, madeMs }: Charter,
  ) {
    this.opener = openerOf(cipher)
    this.outsiders = outsiders
    this.madeMs = madeMs
  }

  static make(roll: Roll): RoomKey {
    const cipher = new SharedKey()
    const terms = { box: sha256(openerOf(cipher).key), outsiders: roll.outsiders(), madeMs: Date.now() }
    return new RoomKey(cipher, roll.sign(encodeCbor(terms)), terms)
  }

  /** Anyone who knows the room's id can leave a note, so the caller owes a look at who signed it. */
  static fromNote(body: Uint8Array, seed: Uint8Array, roll: Roll): RoomKey | undefined {
    const [sealed, encrypted] = decodeCbor(body, note) ?? []
    const bytes = sealed && openSealedKey(sealed, seed)
    if (!bytes || !encrypted) return undefined
    const cipher = new SharedKey(bytes)
    const signed = roll.verified(cipher.decrypt(encrypted))
    const terms = signed && decodeCbor(signed.message, charter)
    return signed && terms?.box === sha256(openerOf(cipher).key)
      ? new RoomKey(cipher, signed, terms)
      : undefined
  }

  get box(): PublicKey {
    return this.opener.key
  }

  noteFor(peer: PublicKey): Uint8Array {
    return encodeCbor([this.cipher.sealTo(peer) ?? '', this.cipher.encrypt(encodeCbor(this.signed))])
  }

  /** Of keys made at once against the same outsiders, all come to use the oldest. */
  static byAge(this: void, a: RoomKey, b: RoomKey): number {
    return a.madeMs - b.madeMs || compareText(a.box, b.box)
  }
}
