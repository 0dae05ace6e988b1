import * as z from 'zod/mini'
import { decodeCbor } from '../../log/cbor.ts'
import { isSignedBy, scopeOf, sha256, type Scope, type Signer } from '../../log/crypto.ts'
import { bytes, compareText, publicKey, type EntryId, type Hash, type PublicKey } from '../../log/ids.ts'
import { utteranceOf } from '../../room/performatives.ts'
import { members, peers, signingKeys } from '../../room/records.ts'
import { presentPeers } from '../../room/voters.ts'
import { signature } from '../../seal/certificate.ts'
import type { OpenRoom } from '../open-room.ts'

export const signed = z.strictObject({
  peer: publicKey,
  credential: z.optional(bytes),
  message: bytes,
  signature,
})

/** A peer's word, with its admission for those who were away when it joined. */
export type Signed = z.infer<typeof signed>

/** The peers that some entry admitted and that are not in the room: evicted ones, and those whose admission went void. */
export interface Outsiders {
  readonly digest: Hash
  readonly count: number
}

/** Who is in a room and who is out, as far as this peer knows. An eviction counts before it is settled. */
export class Roll {
  readonly self: PublicKey
  private readonly scope: Scope

  constructor(
    private readonly room: OpenRoom,
    private readonly key: Signer,
  ) {
    this.self = key.key
    this.scope = scopeOf('mailbox', room.id)
  }

  present(): PublicKey[] {
    return presentPeers(this.room.engine.view()).map(({ key }) => key)
  }

  isPresent(peer: PublicKey): boolean {
    return this.room.engine.view().get(peers, peer)?.evicted === false
  }

  /** A peer that leaves does not count itself, so that it can still say so under the key that it has. */
  outsiders(): Outsiders {
    const view = this.room.engine.view()
    const everIn = view
      .live(signingKeys)
      .map(({ member }) => view.get(members, member)?.peer ?? this.peerIn(member))
    const out = [...new Set(everIn)].flatMap((peer) =>
      !peer || peer === this.self || this.isPresent(peer) ? [] : peer,
    )
    return { digest: sha256(out.sort(compareText).join()), count: out.length }
  }

  /** Whether only present members can have this key. */
  trusts({ signed, outsiders }: { signed: Signed; outsiders: Outsiders }): boolean {
    return (
      (signed.peer === this.self || this.isPresent(signed.peer)) &&
      outsiders.digest === this.outsiders().digest
    )
  }

  sign(message: Uint8Array): Signed {
    const [first] = this.room.hosted()
    const admission = first && this.entry(first.id)
    const credential = admission?.kind === 'member.admit' ? admission.bytes : undefined
    return { peer: this.self, credential, message, signature: this.key.sign(this.scope, message) }
  }

  verified(encoded: Uint8Array | undefined): Signed | undefined {
    const word = encoded && decodeCbor(encoded, signed)
    return word && isSignedBy(word.peer, this.scope, word.message, word.signature) ? word : undefined
  }

  /** Whether this peer would talk to the signer over a link. */
  admits({ peer, credential }: Pick<Signed, 'peer' | 'credential'>): boolean {
    const { door } = this.room.engine
    door.examine(peer, credential)
    return door.admits(peer)
  }

  private peerIn(admission: EntryId): PublicKey | undefined {
    const entry = this.entry(admission)
    const said = entry && utteranceOf(entry)
    return said?.kind === 'member.admit' ? said.body.peer : undefined
  }

  private entry(id: EntryId) {
    return this.room.engine.replica.find(id, this.room.nowMs)?.entry
  }
}
