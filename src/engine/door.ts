import { hasSignatureOf } from '../log/crypto.ts'
import { decodeEntry, type Entry } from '../log/entry.ts'
import type { PublicKey } from '../log/ids.ts'
import { isWellFormed, utteranceOf } from '../room/performatives.ts'
import { members, peers } from '../room/records.ts'
import { isOwner, presentMembers } from '../room/roles.ts'
import type { State } from '../room/state.ts'
import type { Chain } from './chain.ts'
import type { Replica } from './replica.ts'

/** Decides which peers this one talks to. */
export class Door {
  /** Admissions that peers have shown, and that have not come through the log yet. */
  private readonly shown = new Map<PublicKey, Entry>()

  constructor(
    private readonly self: PublicKey,
    private readonly replica: Replica,
    private readonly chain: Chain,
    private readonly nowMs: () => number,
  ) {}

  /** What this peer shows to one that was away when it joined. */
  get credential(): Uint8Array | undefined {
    const first = presentMembers(this.replica.ledger.state).find(({ peer }) => peer === this.self)
    const entry = first && this.replica.ledger.find(first.id)?.entry
    return entry?.kind === 'member.admit' ? entry.bytes : undefined
  }

  /** A member by the settled state or by the provisional one: an eviction cuts a peer off once it is settled. */
  admits(peer: PublicKey): boolean {
    const isIn = (state: State) => state.get(peers, peer)?.evicted === false
    const { ledger, provisional } = this.replica
    if (isIn(ledger.state) || this.chain.pin?.peer === peer || isIn(provisional.tip(this.nowMs())))
      return true
    const admission = this.shown.get(peer)
    return admission !== undefined && this.isNewsFromAnOwner(admission)
  }

  /** Without this, a peer that slept through a join could not form a majority with the joiner once the inviter is gone. */
  examine(peer: PublicKey, credential: Uint8Array | undefined): void {
    const entry = credential && !this.admits(peer) ? decodeEntry(credential) : undefined
    const said = entry && isWellFormed(entry) ? utteranceOf(entry) : undefined
    if (
      !entry?.signer ||
      said?.kind !== 'member.admit' ||
      said.body.peer !== peer ||
      !this.isNewsFromAnOwner(entry)
    )
      return
    const key = this.replica.settledKeys(entry.signer)?.key
    if (key && hasSignatureOf(entry, key, this.replica.entryScope)) this.shown.set(peer, entry)
  }

  private isNewsFromAnOwner({ id, signer }: Entry): boolean {
    const { replica } = this
    const member = signer ? replica.settledKeys(signer)?.member : undefined
    const author = member && replica.ledger.state.get(members, member)
    return author?.signer === signer && isOwner(author) && !replica.has(id)
  }
}
