import { present } from '../invariant.ts'
import { sha256 } from '../log/crypto.ts'
import type { Entry } from '../log/entry.ts'
import type { Hash, PublicKey } from '../log/ids.ts'
import {
  decodeBlock,
  encodeBlock,
  isCertifiedBy,
  isSignedByMajorityOf,
  type Block,
  type Certificate,
} from '../seal/certificate.ts'
import type { Seal } from '../seal/seal.ts'
import type { Fork } from '../sync/messages.ts'
import type { Journal } from './journal.ts'
import { keys, residentRecord, type ResidentRows } from './layout.ts'
import { certifiersOf, follows, proveRun, runAt } from './proof.ts'
import type { Replica } from './replica.ts'

/** A seal that this peer's user vouched for, by taking an invite or adopting a history, and who has it. */
export interface Pin {
  readonly number: number
  readonly hash: Hash
  readonly peer: PublicKey
}

/** Why this peer has stopped settling: its voters certified two histories or a forgery, or use newer rules. */
export type Halt = 'conflict' | 'upgrade'

/** Another history that a peer has shown us. It is followed only when the user adopts it. */
export interface OtherHistory {
  readonly seal: Seal
  readonly peer: PublicKey
  /** The latest seal known to be in both histories. */
  readonly shared: number
  /** What the user names in order to adopt it. */
  readonly record: Hash
}

/** Decides which seals from other peers extend this peer's history. */
export class Chain {
  /** By the peer that showed it. */
  readonly others = new Map<PublicKey, OtherHistory>()
  halt: Halt | undefined
  private readonly pinned: Pin | undefined

  constructor(
    private readonly replica: Replica,
    private readonly journal: Journal,
    resident: ResidentRows,
  ) {
    this.pinned = residentRecord(resident, keys.pin) as Pin | undefined
    this.halt = residentRecord(resident, keys.halt) as Halt | undefined
  }

  /** The pin, for as long as history has not reached it. */
  get pin(): Pin | undefined {
    return this.pinned && this.replica.ledger.head.number < this.pinned.number ? this.pinned : undefined
  }

  trusts(peer: PublicKey): boolean {
    const { pin } = this
    return !this.halt && (!pin || pin.peer === peer || pin.number === this.replica.ledger.head.number + 1)
  }

  /** The entries of a seal that could be the next one, if they are all in the tail. */
  cutFor(seal: Seal): readonly Entry[] | 'early' | 'refused' {
    const { ledger, room } = this.replica
    if (seal.number > ledger.head.number + 1) return 'early'
    if (!follows(seal, ledger.head) || seal.roster !== room.roster || seal.recovery) return 'refused'
    return this.replica.cutOf(seal)
  }

  /** Settles the next seal from its certificate alone. */
  takeCertificate(certificate: Certificate): 'settled' | 'early' | 'refused' {
    const { room, voteScope } = this.replica
    if (this.halt || this.pin) return 'refused'
    const cut = this.cutFor(certificate.seal)
    if (typeof cut === 'string') return cut
    if (!isCertifiedBy(room.voters, voteScope, certificate)) return 'refused'
    this.settle(certificate, cut)
    return 'settled'
  }

  /** The caller owes that the certificate is good. */
  settle(certificate: Certificate, cut: readonly Entry[]): void {
    const entries = cut.map(({ bytes }) => bytes)
    this.replica.settle(certificate.seal, cut, encodeBlock(certificate, entries), true)
  }

  /** Settles as much of a stretch of history as is proven. Returns the last certificate taken. */
  takeBlocks(encoded: readonly Uint8Array[], from: PublicKey, wasAdopted = false): Certificate | undefined {
    const { replica } = this
    const blocks: Block[] = []
    for (const bytes of encoded) {
      const block = decodeBlock(bytes)
      if (!block) return undefined
      blocks.push(block)
    }
    let taken: Certificate | undefined
    let at = blocks.findIndex(({ seal }) => seal.number > replica.ledger.head.number)
    while (at >= 0 && at < blocks.length && this.trusts(from)) {
      const run = runAt(blocks, at)
      if (!run.every(({ seal }) => this.fitsPin(seal, wasAdopted))) break
      const cuts = proveRun(replica, run)
      if (cuts === 'unreadable') this.halt = 'upgrade'
      if (cuts === 'forged') this.stop()
      if (typeof cuts === 'string') break
      for (const [index, { seal }] of run.entries()) {
        replica.settle(
          seal,
          present(cuts[index], 'cut'),
          present(encoded[at++], 'block'),
          index === run.length - 1,
        )
      }
      taken = run.at(-1)
    }
    return taken
  }

  /** For a peer in an earlier epoch, the seal that ended it; otherwise ours at the place of its latest. */
  forkFrom(epoch: number, seal: number): Fork {
    const { ledger } = this.replica
    const number = ledger.head.recoveries[epoch] ?? Math.min(seal, ledger.head.number)
    const before: Fork['before'] = []
    for (let back = 1; back <= number; back *= 2)
      before.push([number - back, present(ledger.hashAt(number - back), 'seal')])
    return { type: 'fork', block: encodeBlock(present(ledger.block(number), 'block')), before }
  }

  /** Returns whether that history really is closed to us. */
  takeFork({ block, before }: Fork, peer: PublicKey): boolean {
    const { ledger, room, voteScope } = this.replica
    const certificate = decodeBlock(block)
    if (!certificate || certificate.seal.number === 0 || this.pin) return false
    const { seal } = certificate
    const ours = ledger.block(seal.number)?.seal
    const isNext = ledger.hashAt(seal.number - 1) === seal.previous
    // A peer that is merely behind first takes what came before it.
    if (ours ? ours.hash === seal.hash : !(seal.recovery && isNext)) return false
    if (seal.recovery && !isCertifiedBy(certifiersOf(seal, []), voteScope, certificate)) return false

    // A seal that follows one of ours proves itself. Any other must be taken on that peer's word, so the record names it.
    const shared = isNext
      ? seal.number - 1
      : before.find(([at, hash]) => at < seal.number && ledger.hashAt(at) === hash)?.[0]
    this.others.set(peer, {
      seal,
      peer,
      shared: shared ?? 0,
      record: isNext ? seal.hash : sha256(seal.hash + peer),
    })
    // Earlier voters may sign what they like, and one vote of theirs may be a majority of fewer.
    const isOfPresentVoters = (other?: Seal) =>
      other?.epoch === ledger.head.epoch && other.roster === room.roster && !other.recovery
    if ([ours, seal].every(isOfPresentVoters) && isSignedByMajorityOf(room.voters, voteScope, certificate))
      this.stop()
    return true
  }

  /** A new epoch leaves a conflict in the old one behind. */
  resume(): void {
    if (this.halt === 'conflict') this.journal.put(keys.halt, (this.halt = undefined))
  }

  /** A new epoch is entered only on the way to a pin, or again, and the pinned seal must be the one that comes. */
  private fitsPin(seal: Seal, wasAdopted: boolean): boolean {
    const { pin } = this
    if (seal.number === pin?.number) return seal.hash === pin.hash
    return !seal.recovery || wasAdopted || (pin !== undefined && seal.number < pin.number)
  }

  private stop(): void {
    if (this.halt !== 'conflict') this.journal.put(keys.halt, (this.halt = 'conflict'))
  }
}
