import { SECOND_MS } from '../limits.ts'

/** After a split, voters that come back within this time of each other are all heard before anything settles. */
const GATHER_MS = SECOND_MS
/** A peer that never finishes handing over its tail holds up the room only this long. */
const EXCHANGE_MS = 30 * SECOND_MS
/** Voters stand one after another, so that the first usually wins unopposed. */
const TURN_MS = 100
/** How long another voter's bid is given. */
const BID_MS = 700
const REPEAT_MS = 300

/** What a voter can see of the others. */
export interface Surroundings {
  readonly place: number
  readonly hasMajority: boolean
  readonly hasAllVoters: boolean
  readonly hasAllTails: boolean
  /** A voter in reach leads, or is linked with one that does. */
  readonly hearsLeader: boolean
}

/** The timing of Paxos, on which only progress depends: when to stand, to propose, and to ask again. */
export class Election {
  /** It has had a majority for long enough, and has exchanged tails, so the earliest claim is known here. */
  isGathered = false
  wakeMs = Infinity
  private majoritySinceMs?: number
  private leaderlessSinceMs?: number
  private yieldUntilMs = -Infinity
  private asked?: { readonly question: string; readonly repeatMs: number }

  /** Returns whether a follower should stand now. */
  step(around: Surroundings, isFollower: boolean, nowMs: number): boolean {
    this.wakeMs = Infinity
    this.majoritySinceMs = around.hasMajority ? (this.majoritySinceMs ?? nowMs) : undefined
    this.leaderlessSinceMs = isFollower && !around.hearsLeader ? (this.leaderlessSinceMs ?? nowMs) : undefined
    if (this.majoritySinceMs === undefined) return (this.isGathered = false)

    const waitMs = around.hasAllTails ? (around.hasAllVoters ? 0 : GATHER_MS) : EXCHANGE_MS
    this.isGathered ||= this.reached(this.majoritySinceMs + waitMs, nowMs)
    if (!this.isGathered) this.leaderlessSinceMs = undefined
    if (this.leaderlessSinceMs === undefined) return false
    return this.reached(Math.max(this.leaderlessSinceMs, this.yieldUntilMs) + around.place * TURN_MS, nowMs)
  }

  /** Another voter is bidding. */
  yield(nowMs: number): void {
    this.yieldUntilMs = nowMs + BID_MS
  }

  /** Whether the open question has gone unanswered for long enough to be put again. */
  shouldRepeat(question: string, nowMs: number): boolean {
    const isDue = question === this.asked?.question && nowMs >= this.asked.repeatMs
    if (isDue || question !== this.asked?.question) this.asked = { question, repeatMs: nowMs + REPEAT_MS }
    this.reached(this.asked.repeatMs, nowMs)
    return isDue
  }

  private reached(atMs: number, nowMs: number): boolean {
    if (nowMs < atMs) this.wakeMs = Math.min(this.wakeMs, atMs)
    return nowMs >= atMs
  }
}
