import * as z from 'zod/mini'
import { Damage, intact } from '../damage.ts'
import { SECOND_MS } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import type { Signer } from '../log/crypto.ts'
import type { Entry } from '../log/entry.ts'
import { bytes, count, type Hash, type PublicKey } from '../log/ids.ts'
import { headsOf } from '../log/order.ts'
import { dueBy } from '../room/deadlines.ts'
import { peers } from '../room/records.ts'
import type { Ballot, Certificate } from '../seal/certificate.ts'
import { Election } from '../seal/election.ts'
import { Paxos, sealIn, type Pledge, type Slot, type VotingMessage } from '../seal/paxos.ts'
import { capped, decodeSeal, digestOf, makeSeal, type Seal } from '../seal/seal.ts'
import type { Handled, Link } from '../sync/link.ts'
import type { Chain } from './chain.ts'
import type { Journal } from './journal.ts'
import { keys, type ResidentRows } from './layout.ts'
import type { Reach } from './reach.ts'
import type { Replica } from './replica.ts'

/** A voter that decides alone makes this many seals in one batch, then lets other work in. */
const SEALS_PER_STEP = 8

/** The message that completed a certificate, and the voters of its seal. A voter that decides alone needs none. */
export interface Certifier {
  readonly type: VotingMessage['type']
  readonly link: Link
  readonly voters: readonly PublicKey[]
}

export interface VoterContext {
  readonly key: Signer
  readonly replica: Replica
  readonly chain: Chain
  readonly reach: Reach
  readonly journal: Journal
  /** The home may be a copy, in which case this peer may have forgotten its votes. */
  isSuspect(): boolean
  send(to: PublicKey, message: VotingMessage): void
  /** The other voters will need the whole tail. */
  onPropose(nowMs: number): void
  onSealed(certificate: Certificate, by: Certifier | undefined): void
}

/** This peer's part in settling: it feeds Paxos from the replica and carries out what Paxos asks. */
export class Voter {
  private readonly paxos: Paxos
  private readonly election = new Election()
  /** The last cut that was found to be held, so that its certificate need not look it up again. */
  private checked?: { readonly seal: Seal; readonly cut: readonly Entry[] }

  /** What did not fit the last proposal. It goes before all that came since, so backdated entries cannot starve it. */
  private backlog?: { readonly previous: Hash; readonly entries: readonly Entry[] }

  constructor(
    private readonly context: VoterContext,
    resident: ResidentRows,
  ) {
    this.paxos = new Paxos(
      context.key,
      context.replica.voteScope,
      this.slot(),
      decodePledge(resident.get(keys.pledge)),
    )
  }

  get isLeader(): boolean {
    return this.paxos.standing === 'leader'
  }

  get mayVote(): boolean {
    const { chain, replica, key } = this.context
    const moved = replica.ledger.state.get(peers, key.key)?.moved
    return !chain.halt && !chain.pin && moved?.cleared !== false && !this.context.isSuspect()
  }

  /** The caller owes this call whenever history has grown by other means. */
  moveOn(decidedIn: Ballot): void {
    this.paxos.enter(this.slot(), decidedIn)
    this.carryOut()
  }

  meetLeader({ peer }: Link): void {
    this.paxos.meetLeader(peer)
    this.carryOut()
  }

  receive(link: Link, message: VotingMessage, nowMs: number): Handled {
    const { replica } = this.context
    if (!this.mayVote) return 'done'
    if (message.number > replica.ledger.head.number + 1) return 'early'
    if (message.number <= replica.ledger.head.number) {
      // A voter past that slot answers with its history: the status makes the asker pull it.
      if (message.type === 'prepare') link.owesStatus = true
      return 'done'
    }
    if (!replica.room.voters.includes(link.peer)) return 'done'

    const encoded = sealIn(message)
    const seal = encoded && decodeSeal(encoded)
    const cut = seal ? this.cutFor(seal) : encoded && 'refused'
    if (typeof cut === 'string') return cut === 'early' ? 'early' : 'done'
    if (message.type === 'prepare' || message.type === 'outbid') this.election.yield(nowMs)
    this.paxos.receive(link.peer, message)
    this.carryOut({ type: message.type, link, voters: replica.room.voters })
    return 'done'
  }

  /** Stands, proposes and asks again as is due. A tail that `mayWait` is no reason to propose. Returns when to call again. */
  step(nowMs: number, mayWait: boolean): number {
    const { paxos, election } = this
    const { reach, replica } = this.context
    const around = reach.surroundings(this.mayVote)
    const hasMajority = around.hasMajority && around.place >= 0 && this.mayVote
    if (!hasMajority) paxos.standDown()
    if (election.step({ ...around, hasMajority }, paxos.standing === 'follower', nowMs)) paxos.stand()
    this.carryOut()

    const { roster } = replica.room
    for (let made = 0; paxos.mayPropose; made++) {
      const timeMs = reach.nowMs()
      const { state } = replica.ledger
      if ((mayWait || replica.tail.size === 0) && dueBy(state, timeMs).length === 0) {
        // The wall clock may jump or the machine sleep, so a far deadline is not left to one long timer.
        return state.quietUntilMs === Infinity
          ? Infinity
          : nowMs + Math.min(state.quietUntilMs - timeMs, SECOND_MS)
      }
      if (made === SEALS_PER_STEP || replica.room.roster !== roster) return nowMs
      this.context.onPropose(nowMs)
      paxos.propose(this.nextSeal(timeMs))
      this.carryOut()
    }
    if (
      paxos.awaitsAnswers &&
      election.shouldRepeat(`${paxos.standing} ${replica.ledger.head.number}`, nowMs)
    ) {
      paxos.repeat()
      this.carryOut()
    }
    return replica.room.roster === roster ? election.wakeMs : nowMs
  }

  private nextSeal(timeMs: number): Seal {
    const { ledger, tail, room } = this.context.replica
    const { epoch, number, hash } = ledger.head
    const waiting = this.backlog?.previous === hash ? this.backlog.entries : tail.order()
    const cut = capped(waiting)
    const digest = digestOf(cut.map(({ id }) => id))
    const seal = makeSeal({
      epoch,
      number: number + 1,
      previous: hash,
      roster: room.roster,
      heads: headsOf(cut),
      digest,
      timeMs,
    })
    this.checked = { seal, cut }
    this.backlog =
      cut.length < waiting.length ? { previous: seal.hash, entries: waiting.slice(cut.length) } : undefined
    return seal
  }

  private cutFor(seal: Seal): readonly Entry[] | 'early' | 'refused' {
    if (this.checked?.seal.hash === seal.hash) return this.checked.cut
    const cut = this.context.chain.cutFor(seal)
    if (typeof cut !== 'string') this.checked = { seal, cut }
    return cut
  }

  private carryOut(by?: Certifier): void {
    const { context } = this
    const { pledge, send, certificate } = this.paxos.takeEffects()
    if (pledge) context.journal.put(keys.pledge, encodePledge(pledge))
    for (const [to, message] of send) context.send(to, message)
    if (!certificate) return
    const cut = this.cutFor(certificate.seal)
    // Its entries were on disk before the vote was.
    if (typeof cut === 'string') throw new Damage('what this peer voted for is missing')
    context.chain.settle(certificate, cut)
    context.onSealed(certificate, by)
    this.moveOn(certificate.ballot)
  }

  private slot(): Slot {
    const { ledger, room } = this.context.replica
    return {
      number: ledger.head.number + 1,
      previous: ledger.head.hash,
      roster: room.roster,
      voters: room.voters,
    }
  }
}

const storedPledge = z.tuple([count, z.nullable(z.tuple([count, bytes]))])

const encodePledge = ({ promised, voted }: Pledge) =>
  encodeCbor([promised, voted ? [voted.ballot, voted.seal.bytes] : null])

function decodePledge(stored: Uint8Array | undefined): Pledge {
  if (!stored) return { promised: 0 }
  const [promised, voted] = intact(decodeCbor(stored, storedPledge), "the voter's pledge")
  return {
    promised,
    voted: voted
      ? { ballot: voted[0], seal: intact(decodeSeal(voted[1]), "the voter's last vote") }
      : undefined,
  }
}
