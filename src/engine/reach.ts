import { MAX_TIME_MS } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'
import { isMajority } from '../seal/certificate.ts'
import { RemoteClock, roomTime } from '../seal/clock.ts'
import type { Surroundings } from '../seal/election.ts'
import type { Link } from '../sync/link.ts'
import type { Replica } from './replica.ts'

/** Further than this a leader counts as out of reach, which also ends rumours of one that is gone. */
const MAX_HOPS = 6

export interface Clock {
  /** The machine's idea of the date, which may be wrong and may jump. */
  wallMs(): number
  /** Only ever goes forward. */
  steadyMs(): number
}

/** What the links say about the voters: who is there, where the leader is, and what time it is. */
export class Reach {
  private readonly clocks = new WeakMap<Link, RemoteClock>()

  /** One write asks for the time several times over. */
  private lastRead = { ownMs: NaN, roomMs: NaN }

  constructor(
    private readonly self: PublicKey,
    private readonly links: ReadonlySet<Link>,
    private readonly replica: Replica,
    private readonly clock: Clock,
  ) {}

  hearClock(link: Link, clockMs: number): void {
    const remote = this.clocks.get(link) ?? new RemoteClock()
    remote.hear(clockMs, this.clock.steadyMs())
    this.clocks.set(link, remote)
  }

  /** How far a linked peer's clock is ahead of ours. */
  skewMs(link: Link): number | undefined {
    const theirs = this.clocks.get(link)?.at(this.clock.steadyMs())
    return theirs === undefined ? undefined : theirs - this.clock.wallMs()
  }

  /** The room's time, as well as this peer can tell. */
  nowMs(): number {
    const ownMs = this.clock.wallMs()
    if (this.lastRead.ownMs !== ownMs) this.lastRead = { ownMs, roomMs: this.roomTimeAt(ownMs) }
    return this.lastRead.roomMs
  }

  surroundings(mayVote: boolean): Surroundings {
    const voters = this.replica.room.voters
    const place = voters.indexOf(this.self)
    const voting = this.voterLinks()
    const present = voting.length + Number(mayVote && place >= 0)
    return {
      place,
      hasMajority: isMajority(present, voters.length),
      hasAllVoters: present === voters.length,
      hasAllTails: voters.length === 1 || [...this.links].every((link) => !link.isUp || link.isExchanged),
      // Any two majorities share a voter, so if there is a leader, a voter in reach is at most one hop from it.
      hearsLeader: voting.some(({ status }) => (status?.hopsToLeader ?? Infinity) <= 1),
    }
  }

  hopsToLeader(): number | undefined {
    let nearest = Infinity
    for (const { isUp, status, peer } of this.links) {
      const hops = status?.hopsToLeader
      if (isUp && hops !== undefined && (hops > 0 || this.replica.room.voters.includes(peer)))
        nearest = Math.min(nearest, hops + 1)
    }
    return nearest <= MAX_HOPS ? nearest : undefined
  }

  private roomTimeAt(ownMs: number): number {
    const clocksMs = this.voterLinks().map((link) => ownMs + (this.skewMs(link) ?? 0))
    if (this.replica.room.voters.includes(this.self)) clocksMs.push(ownMs)
    return Math.max(0, Math.min(roomTime(ownMs, clocksMs), MAX_TIME_MS))
  }

  /** One link for each other voter that is in reach and voting. */
  private voterLinks(): Link[] {
    const voters = this.replica.room.voters
    const { epoch } = this.replica.ledger.head
    const found: Link[] = []
    for (const link of this.links) {
      const { isUp, status } = link
      const isVoting = isUp && status?.mayVote && status.epoch === epoch && voters.includes(link.peer)
      if (isVoting && !found.some(({ peer }) => peer === link.peer)) found.push(link)
    }
    return found
  }
}
