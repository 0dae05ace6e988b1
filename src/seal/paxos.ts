import * as z from 'zod/mini'
import { invariant } from '../invariant.ts'
import type { Scope, Signer } from '../log/crypto.ts'
import { bytes, count, hash, type Hash, type PublicKey } from '../log/ids.ts'
import {
  ballotAfter,
  isMajority,
  isVoteOf,
  placeOf,
  signature,
  signVote,
  type Ballot,
  type Certificate,
} from './certificate.ts'
import { decodeSeal, type Seal } from './seal.ts'

/** Every message names the slot that it is about: its number, and the seal that it must follow. */
const about = { number: count, previous: hash, ballot: count }

export const votingMessages = [
  z.strictObject({ type: z.literal('prepare'), ...about }),
  z.strictObject({ type: z.literal('promise'), ...about, voted: z.optional(z.tuple([count, bytes])) }),
  z.strictObject({ type: z.literal('accept'), ...about, seal: bytes, vote: signature }),
  z.strictObject({ type: z.literal('accepted'), ...about, vote: signature }),
  z.strictObject({ type: z.literal('outbid'), ...about }),
] as const
export type VotingMessage = z.infer<(typeof votingMessages)[number]>

/** The seal being decided, and who decides it. */
export interface Slot {
  readonly number: number
  readonly previous: Hash
  readonly roster: number
  readonly voters: readonly PublicKey[]
}

interface Voted {
  readonly ballot: Ballot
  readonly seal: Seal
}

/** What a voter must never forget. */
export interface Pledge {
  readonly promised: Ballot
  readonly voted?: Voted
}

/** The caller owes that `pledge`, and the entries of any seal in it, are synced before anything is sent. */
export interface Effects {
  pledge?: Pledge
  send: [to: PublicKey, message: VotingMessage][]
  certificate?: Certificate
}

type Role =
  | { name: 'follower' }
  | { name: 'candidate'; ballot: Ballot; promises: Map<PublicKey, Voted | undefined> }
  | { name: 'leader'; ballot: Ballot; proposal?: { seal: Seal; votes: Map<number, Uint8Array> } }

/** The seal that a message would have this voter vote for. The caller owes that it holds that seal's entries. */
export function sealIn(message: VotingMessage): Uint8Array | undefined {
  if (message.type === 'accept') return message.seal
  return message.type === 'promise' ? message.voted?.[1] : undefined
}

/** One voter of Multi-Paxos with a single slot open. When to stand and what to propose is the caller's choice. */
export class Paxos {
  private role: Role = { name: 'follower' }
  private highestSeen: Ballot
  private effects: Effects = { send: [] }

  constructor(
    private readonly self: Signer,
    private readonly scope: Scope,
    private slot: Slot,
    private pledge: Pledge,
  ) {
    this.highestSeen = pledge.promised
  }

  get standing(): Role['name'] {
    return this.role.name
  }

  get mayPropose(): boolean {
    return this.role.name === 'leader' && !this.role.proposal
  }

  get awaitsAnswers(): boolean {
    return this.role.name !== 'follower' && !this.mayPropose
  }

  takeEffects(): Effects {
    const { effects } = this
    this.effects = { send: [] }
    return effects
  }

  /** Moves on once the open slot was decided, in the ballot `decidedIn`. */
  enter(slot: Slot, decidedIn: Ballot): void {
    const { role } = this
    const sameVoters = slot.roster === this.slot.roster
    this.slot = slot
    this.see(decidedIn)
    if (role.name === 'follower' || this.role.name === 'follower') return
    // Promises bind all later slots, but only those of the same voters.
    if (role.name === 'leader' && sameVoters) role.proposal = undefined
    else if (this.place() >= 0) this.stand()
    else this.standDown()
  }

  /** Phase 1a. */
  stand(): void {
    invariant(this.place() >= 0, 'only a voter stands')
    const ballot = ballotAfter(this.highestSeen, this.place())
    this.highestSeen = ballot
    this.role = { name: 'candidate', ballot, promises: new Map() }
    this.keep({ ...this.pledge, promised: ballot })
    this.repeat()
    this.countPromise(this.self.key, ballot, this.votedInSlot())
  }

  standDown(): void {
    this.role = { name: 'follower' }
  }

  /** Phase 2a. The leader votes first, so that its vote travels with the proposal. */
  propose(seal: Seal): void {
    const { role } = this
    invariant(role.name === 'leader' && !role.proposal, 'one proposal in a ballot and slot')
    const vote = this.vote(role.ballot, seal)
    role.proposal = { seal, votes: new Map([[this.place(), vote]]) }
    this.repeat()
    this.certify(role.ballot, seal, role.proposal.votes)
  }

  /** Asks those who have not answered. */
  repeat(): void {
    const { role } = this
    for (const [place, voter] of this.slot.voters.entries()) {
      if (voter === this.self.key) continue
      if (role.name === 'candidate' && !role.promises.has(voter)) {
        this.effects.send.push([voter, { type: 'prepare', ...this.about(role.ballot) }])
      } else if (role.name === 'leader' && role.proposal && !role.proposal.votes.has(place)) {
        const vote = role.proposal.votes.get(this.place()) as Uint8Array
        const seal = role.proposal.seal.bytes
        this.effects.send.push([voter, { type: 'accept', ...this.about(role.ballot), seal, vote }])
      }
    }
  }

  /** Of two leaders the one with the lower ballot must learn of the other, which in a quiet room no proposal would tell it. */
  meetLeader(other: PublicKey): void {
    if (this.role.name === 'leader')
      this.effects.send.push([other, { type: 'outbid', ...this.about(this.role.ballot) }])
  }

  receive(from: PublicKey, message: VotingMessage): void {
    const place = this.slot.voters.indexOf(from)
    if (message.previous !== this.slot.previous || place < 0 || this.place() < 0) return
    const { ballot } = message
    if (message.type === 'outbid') return this.see(ballot)
    if (message.type === 'accepted') return this.countVote(from, place, ballot, message.vote)
    if (message.type === 'promise') {
      const seal = message.voted && decodeSeal(message.voted[1])
      return this.countPromise(from, ballot, message.voted && seal && { ballot: message.voted[0], seal })
    }

    if (placeOf(ballot) !== place) return
    if (ballot < this.pledge.promised) {
      this.effects.send.push([from, { type: 'outbid', ...this.about(this.pledge.promised) }])
      return
    }
    this.see(ballot)
    if (message.type === 'prepare') this.promise(from, ballot)
    else this.accept(from, place, ballot, message.seal, message.vote)
  }

  /** Phase 1b. */
  private promise(candidate: PublicKey, ballot: Ballot): void {
    const last = this.votedInSlot()
    this.keep({ ...this.pledge, promised: ballot })
    const voted: [Ballot, Uint8Array] | undefined = last && [last.ballot, last.seal.bytes]
    this.effects.send.push([candidate, { type: 'promise', ...this.about(ballot), voted }])
  }

  private countPromise(from: PublicKey, ballot: Ballot, voted: Voted | undefined): void {
    const { role } = this
    if (role.name !== 'candidate' || role.ballot !== ballot) return
    role.promises.set(from, voted)
    if (!isMajority(role.promises.size, this.slot.voters.length)) return
    this.role = { name: 'leader', ballot }
    // A seal that anyone voted for may have been chosen, so the latest one is proposed again as it is.
    const [adopted] = [...role.promises.values()]
      .filter((vote) => vote !== undefined)
      .sort((a, b) => b.ballot - a.ballot)
    if (adopted) this.propose(adopted.seal)
  }

  /** Phase 2b. */
  private accept(
    leader: PublicKey,
    place: number,
    ballot: Ballot,
    encoded: Uint8Array,
    theirs: Uint8Array,
  ): void {
    const seal = decodeSeal(encoded)
    if (!seal || !isVoteOf(leader, this.scope, ballot, seal, theirs)) return
    const vote = this.vote(ballot, seal)
    this.effects.send.push([leader, { type: 'accepted', ...this.about(ballot), vote }])
    // Among three voters these two votes already decide, which saves the follower half a round trip.
    this.certify(
      ballot,
      seal,
      new Map([
        [place, theirs],
        [this.place(), vote],
      ]),
    )
  }

  private countVote(from: PublicKey, place: number, ballot: Ballot, vote: Uint8Array): void {
    const { role } = this
    if (role.name !== 'leader' || role.ballot !== ballot || !role.proposal) return
    const { seal, votes } = role.proposal
    if (isVoteOf(from, this.scope, ballot, seal, vote)) this.certify(ballot, seal, votes.set(place, vote))
  }

  private vote(ballot: Ballot, seal: Seal): Uint8Array {
    this.keep({ promised: ballot, voted: { ballot, seal } })
    return signVote(this.self, this.scope, ballot, seal)
  }

  private certify(ballot: Ballot, seal: Seal, votes: Map<number, Uint8Array>): void {
    if (isMajority(votes.size, this.slot.voters.length))
      this.effects.certificate = { seal, ballot, votes: [...votes] }
  }

  private see(ballot: Ballot): void {
    this.highestSeen = Math.max(this.highestSeen, ballot)
    if (this.role.name !== 'follower' && ballot > this.role.ballot) this.standDown()
  }

  private keep(pledge: Pledge): void {
    this.pledge = this.effects.pledge = pledge
  }

  private votedInSlot(): Voted | undefined {
    const { voted } = this.pledge
    return voted?.seal.previous === this.slot.previous ? voted : undefined
  }

  private place(): number {
    return this.slot.voters.indexOf(this.self.key)
  }

  private about(ballot: Ballot) {
    return { number: this.slot.number, previous: this.slot.previous, ballot }
  }
}
