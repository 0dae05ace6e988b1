import * as z from 'zod/mini'
import { isDamage } from '../damage.ts'
import {
  LINK_SHARE_SEALS,
  MAX_SEAL_BYTES,
  MAX_TIME_MS,
  MAX_UNSYNCED_BYTES,
  OWN_SHARE_SEALS,
  SECOND_MS,
} from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import type { Signer } from '../log/crypto.ts'
import type { PublicKey, RoomId } from '../log/ids.ts'
import type { Body, Kind } from '../room/performatives.ts'

import type { State } from '../room/state.ts'
import { decodeBlock, encodeBlock, signVote, type Certificate } from '../seal/certificate.ts'
import { votingMessages } from '../seal/paxos.ts'
import { digestOf, makeSeal, type Seal } from '../seal/seal.ts'
import type { Handled, Link } from '../sync/link.ts'
import { fitsFrame, inFrames, syncMessages } from '../sync/messages.ts'
import { Pace } from '../sync/pace.ts'
import { Replicator } from '../sync/replicator.ts'
import { Chain } from './chain.ts'
import { Door } from './door.ts'
import { Journal, type Store } from './journal.ts'
import type { ResidentRows } from './layout.ts'
import type { CheckAhead } from './lookahead.ts'
import { Reach, type Clock } from './reach.ts'
import { Replica, type Author, type Written } from './replica.ts'
import { Voter, type Certifier } from './voter.ts'
import type { Entry } from '../log/entry.ts'

/** A link this quiet is closed, so that the transport dials afresh. */
const SILENCE_MS = 10 * SECOND_MS

const UNAWAITED_MS = 50

const frame = z
  .array(z.discriminatedUnion('type', [...syncMessages, ...votingMessages]))
  .check(z.refine(fitsFrame))

/** All that an engine knows of the world. The daemon gives it the real one, the simulator a seeded one. */
export interface Host {
  readonly key: Signer
  readonly clock: Clock
  readonly store: Store
  /** Asks for one call of `run` after this long, in place of any call asked for before. */
  wake(afterMs: number): void
  /** The home may be a copy or a backup, so this peer must not vote. */
  isSuspect(): boolean
  /** Something that a reader can see may have changed. */
  onChange(): void
  /** An entry is new here. What the host journals now is synced with it, but the state may not show it yet. */
  onEntry?(entry: Entry): void
  readonly checkAhead?: CheckAhead
  /** A write failed, or what was read is damaged. The engine has stopped, and a new one must be made from the store. */
  onFailure(error: Error): void
}

/** One connection to a peer that the transport has authenticated. */
export interface Wire {
  send(frame: Uint8Array): void
  close(): void
}

/**
 * When a new entry leaves: at once; with the next few, if nobody is waiting for it to settle; or only when it is
 * synced, together with whatever the caller journals beside it.
 */
export type Sending = 'now' | 'batched' | 'afterSync'

/** One peer's part in one room: the log, the fold, voting and replication, joined. */
export class Engine {
  readonly journal: Journal
  readonly replica: Replica
  readonly chain: Chain
  readonly reach: Reach
  readonly voter: Voter
  readonly door: Door
  private readonly pace: Pace
  private readonly replicator: Replicator
  private readonly wires = new Map<Link, Wire>()
  private wakeMs = Infinity
  private commitMs = Infinity
  private told = ''
  private isStopped = false

  /** The caller owes that the snapshot is not behind the blocks: see `refold`. */
  constructor(
    room: RoomId,
    private readonly host: Host,
    resident: ResidentRows,
  ) {
    const journal = (this.journal = new Journal(host.store))
    const replica = (this.replica = new Replica(
      room,
      journal,
      resident,
      (entry) => host.onEntry?.(entry),
      host.checkAhead,
    ))
    const chain = (this.chain = new Chain(replica, journal, resident))
    const { ledger } = replica
    this.pace = new Pace(replica.tail, ({ bytes }) => this.replicator.push(bytes, undefined, 'urgent'))
    this.replicator = new Replicator({
      self: host.key.key,
      tail: replica.tail,
      voters: () => replica.room.voters,
      head: () => ledger.head,
      arrivals: () => replica.arrivals,
      provisionalHeads: () => [...replica.heads],
      has: (id) => replica.has(id),
      hashAt: (seal) => ledger.hashAt(seal),
      blocksAfter: (seal) => ledger.blocksAfter(seal),
      forkFrom: (epoch, seal) => chain.forkFrom(epoch, seal),
      trusts: (peer) => chain.trusts(peer),
      isBacklogged: () => journal.unsyncedBytes > MAX_UNSYNCED_BYTES,
      shareLeft: (link) => this.shareLeft(link),
      standing: () => ({
        clockMs: Math.max(0, Math.min(host.clock.wallMs(), MAX_TIME_MS)),
        ...this.standing(),
      }),
      sendUrgent: (link) => this.sendUrgent(link),
      expect: (entries) => replica.lookahead.expect(entries),
      takeEntry: (bytes, from) => this.takeEntry(bytes, from),
      takeCertificate: (block, from) => this.takeCertificate(block, from),
      takeBlocks: (blocks, from) => this.onSettled(chain.takeBlocks(blocks, from.peer), undefined, from),
      takeFork: (fork, from) => chain.takeFork(fork, from.peer),
    })
    const reach = (this.reach = new Reach(host.key.key, this.links, replica, host.clock))
    this.door = new Door(host.key.key, replica, chain, () => reach.nowMs())
    this.voter = new Voter(
      {
        key: host.key,
        replica,
        chain,
        reach,
        journal,
        isSuspect: () => host.isSuspect(),
        send: (to, message) => this.links.forEach((link) => link.peer === to && link.afterSync.push(message)),
        onPropose: (nowMs) => this.pace.release(nowMs),
        onSealed: (certificate, by) => this.onCertified(certificate, by),
      },
      resident,
    )
    this.wakeAt(-Infinity)
  }

  get links(): ReadonlySet<Link> {
    return this.replicator.links
  }

  /** Whether what is written here can be expected to settle without anything else changing. */
  get canSettle(): boolean {
    if (this.chain.halt) return false
    return (
      this.standing().hopsToLeader !== undefined || this.reach.surroundings(this.voter.mayVote).hasMajority
    )
  }

  /** This peer has written more than the room has kept up with. Whoever can wait should. */
  get isAhead(): boolean {
    return (
      this.replica.tail.sealsFrom(undefined) >= OWN_SHARE_SEALS && this.standing().hopsToLeader !== undefined
    )
  }

  /** Settled and provisional entries together, as of now. */
  view(): State {
    return this.replica.provisional.view(this.reach.nowMs())
  }

  write<K extends Kind>(author: Author, kind: K, body: Body<K>, sending: Sending = 'now'): Written {
    const written = this.replica.write(author, kind, body, this.reach.nowMs())
    if ('entry' in written) {
      if (sending !== 'afterSync') this.pace.hold(written.entry)
      if (sending !== 'batched') this.pace.release(this.host.clock.steadyMs())
      if (sending === 'afterSync') this.replicator.push(written.entry.bytes, undefined, 'afterSync')
    }
    this.wakeAt(-Infinity)
    return written
  }

  /** Takes an entry from a link or, without one, from a file. */
  takeEntry(bytes: Uint8Array, from?: Link): Handled | 'refused' {
    const admitted = this.replica.admit(bytes, from?.peer)
    if (typeof admitted === 'string') return admitted === 'known' ? 'done' : admitted
    this.replicator.push(bytes, from, 'urgent')
    this.wakeAt(-Infinity)
    return 'done'
  }

  /** Takes settled history from a file. If this peer has followed it before, its recoveries need no adopting. */
  importBlocks(blocks: readonly Uint8Array[], wasAdopted = false): void {
    this.onSettled(this.chain.takeBlocks(blocks, this.host.key.key, wasAdopted), undefined, undefined)
  }

  /** Opens the next epoch on top of this peer's history, with this peer first among the new voters. */
  recover(others: readonly PublicKey[]): Seal {
    const { key } = this.host
    const { ledger, room, voteScope } = this.replica
    const { epoch, number, hash } = ledger.head
    const seal = makeSeal({
      epoch: epoch + 1,
      number: number + 1,
      previous: hash,
      roster: room.roster,
      heads: [],
      digest: digestOf([]),
      timeMs: this.reach.nowMs(),
      recovery: [...new Set([key.key, ...others])],
    })
    const certificate: Certificate = { seal, ballot: 0, votes: [[0, signVote(key, voteScope, 0, seal)]] }
    this.chain.resume()
    this.chain.settle(certificate, [])
    this.onSettled(certificate, undefined, undefined)
    return seal
  }

  /** Calls back once all that can be seen now is on disk. Nothing is shown to a user before that. */
  afterSync(callback: () => void): void {
    this.journal.afterSync(callback)
    if (this.journal.isDirty) this.wakeAt(-Infinity)
  }

  connect(peer: PublicKey, wire: Wire): Link | undefined {
    if (this.isStopped || !this.door.admits(peer)) return undefined
    const link = this.replicator.open(peer, this.host.clock.steadyMs())
    this.wires.set(link, wire)
    this.wakeAt(-Infinity)
    return link
  }

  disconnect(link: Link): void {
    this.wires.delete(link)
    this.replicator.close(link)
    this.wakeAt(-Infinity)
  }

  /** Part of a frame has come: the link is slow, not dead. */
  hear(link: Link): void {
    link.heardMs = this.host.clock.steadyMs()
  }

  receive(link: Link, encoded: Uint8Array): void {
    if (!link.isClosing && this.wires.has(link)) this.whileIntact(() => this.takeFrame(link, encoded))
  }

  /** Does all that is due. Inputs only mark work, so whatever came in together is sealed, synced and sent together. */
  run(): void {
    this.whileIntact(() => this.step())
  }

  stop(): void {
    this.isStopped = true
    for (const wire of this.wires.values()) wire.close()
  }

  fail(error: Error): void {
    if (this.isStopped) return
    this.stop()
    this.host.onFailure(error)
  }

  private whileIntact(work: () => void): void {
    try {
      if (!this.isStopped) work()
    } catch (error) {
      if (!isDamage(error)) throw error
      this.fail(error)
    }
  }

  private takeFrame(link: Link, encoded: Uint8Array): void {
    this.hear(link)
    const nowMs = link.heardMs
    for (const message of decodeCbor(encoded, frame) ?? []) {
      if (message.type === 'status') {
        this.reach.hearClock(link, message.clockMs)
        if (message.hopsToLeader === 0) this.voter.meetLeader(link)
      }
      if (!('ballot' in message)) this.replicator.receive(link, message, encoded.length, nowMs)
      else if (!link.isForked)
        link.inTurn(() => this.voter.receive(link, message, nowMs), encoded.length, nowMs)
    }
    this.wakeAt(-Infinity)
  }

  private step(): void {
    const nowMs = this.host.clock.steadyMs()
    this.wakeMs = -Infinity
    this.replicator.refresh(nowMs)
    const { journal, pace } = this
    let wakeMs = pace.step(nowMs, journal.isSyncing || journal.isAwaited)
    // Entries travel while their seal is made.
    for (const link of this.links) this.sendUrgent(link)
    // A voter that decides alone seals in the same sync, so it has nothing to gain by waiting.
    const mayWait = pace.holdsWholeTail && this.replica.room.voters.length > 1
    if (!journal.isSyncing) wakeMs = Math.min(wakeMs, this.voter.step(nowMs, mayWait))
    this.tellStanding()
    wakeMs = Math.min(wakeMs, this.replicator.step(nowMs))
    for (const [link, wire] of this.wires) this.flush(link, wire, nowMs)
    this.wakeMs = Infinity
    this.wakeAt(Math.min(wakeMs, this.commit(nowMs)))
    this.host.onChange()
  }

  /** A sync is the dearest step, so one that nobody waits for is put off to share the next. Returns until when. */
  private commit(nowMs: number): number {
    const { journal } = this
    if (!journal.isDirty || journal.isSyncing) return Infinity
    this.commitMs = Math.min(this.commitMs, nowMs + UNAWAITED_MS)
    if (!journal.isAwaited && nowMs < this.commitMs && journal.unsyncedBytes < MAX_SEAL_BYTES)
      return this.commitMs
    this.commitMs = Infinity
    journal.commit((error) => (error ? this.fail(error) : this.wakeAt(-Infinity)))
    return Infinity
  }

  private sendUrgent(link: Link): void {
    if (link.urgent.length > 0) this.send(link, link.urgent.splice(0))
  }

  private send(link: Link, messages: object[]): void {
    if (!this.isStopped) for (const some of inFrames(messages)) this.wires.get(link)?.send(encodeCbor(some))
  }

  /**
   * An entry goes after all that its author held, so a claim waits for as much of a flood as was let in. Without a
   * leader everything is, since the earliest claim must be known before anything settles.
   */
  private shareLeft({ peer, status }: Link): number {
    const { tail, room } = this.replica
    const left = LINK_SHARE_SEALS - tail.sealsFrom(peer)
    if (this.voter.isLeader) return left
    // To vote, this peer needs whatever the leader holds.
    if (status?.hopsToLeader === 0 && room.voters.includes(peer)) return Infinity
    // A voter may have to stand, so as in elections it takes only another voter's word that there is a leader.
    const { place, hearsLeader } = this.reach.surroundings(this.voter.mayVote)
    return (place >= 0 ? hearsLeader : this.reach.hopsToLeader() !== undefined) ? left : Infinity
  }

  private flush(link: Link, wire: Wire, nowMs: number): void {
    const afterSync = link.afterSync.splice(0)
    this.sendUrgent(link)
    if (afterSync.length > 0) this.journal.afterSync(() => this.send(link, afterSync))
    if (link.isClosing || (nowMs - link.heardMs < SILENCE_MS && this.door.admits(link.peer))) return
    // An evicted peer is no longer heard, but still gets the certificate that tells it so.
    link.isClosing = true
    this.journal.afterSync(() => {
      this.disconnect(link)
      wire.close()
    })
  }

  private onCertified(certificate: Certificate, by: Certifier | undefined): void {
    const encoded = () => encodeBlock(certificate)
    if (by?.type !== 'accepted') return this.replicator.announce(encoded, by?.link, 'afterSync')
    // All its votes are on disk, so it need not wait. Where two votes decide, each voter that was asked has it already.
    const hasIt = ({ peer, status }: Link) =>
      by.voters.length <= 3 && by.voters.includes(peer) && status?.mayVote === true
    this.replicator.announce(encoded, undefined, 'urgent', hasIt)
  }

  private takeCertificate(block: Uint8Array, from: Link): Handled {
    const certificate = decodeBlock(block)
    const outcome = certificate && this.chain.takeCertificate(certificate)
    if (outcome === 'settled') this.onSettled(certificate, () => block, from)
    return outcome === 'early' ? 'early' : 'done'
  }

  private onSettled(
    last: Certificate | undefined,
    encoded: (() => Uint8Array) | undefined,
    from: Link | undefined,
  ): void {
    if (!last) return
    this.replicator.announce(encoded, from, 'urgent')
    this.voter.moveOn(last.ballot)
    this.wakeAt(-Infinity)
  }

  private standing() {
    return { mayVote: this.voter.mayVote, hopsToLeader: this.voter.isLeader ? 0 : this.reach.hopsToLeader() }
  }

  /** Elections hang on these, so a change is told at once. */
  private tellStanding(): void {
    const { mayVote, hopsToLeader } = this.standing()
    const standing = `${mayVote} ${hopsToLeader} ${this.replica.room.roster}`
    if (standing !== this.told) for (const link of this.links) link.owesStatus = true
    this.told = standing
  }

  private wakeAt(atMs: number): void {
    if (atMs >= this.wakeMs || this.isStopped) return
    this.wakeMs = atMs
    this.host.wake(Math.max(0, atMs - this.host.clock.steadyMs()))
  }
}
