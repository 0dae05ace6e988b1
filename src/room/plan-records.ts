import * as z from 'zod/mini'
import {
  CANDIDATE_STEP_MS,
  MAX_DAY_CANDIDATES,
  MAX_NAME_LENGTH,
  MAX_PLAN_DAYS,
  MAX_PLAN_TEXT_LENGTH,
  PLAN_LIFE_MS,
  DAY_MS,
} from '../limits.ts'
import { timeMs } from '../log/entry.ts'
import { listOf, type EntryId, type Hash, type PublicKey } from '../log/ids.ts'
import { schedule, unschedule } from './deadlines.ts'
import { text, type Moment } from './rule.ts'
import { need, update, type State, type Table } from './state.ts'

const line = text.check(z.maxLength(MAX_PLAN_TEXT_LENGTH))

const isAscending = (times: readonly number[]) => times.every((time, at) => time > (times[at - 1] ?? -1))

/** A day is opened as a whole, so an organizer must not be able to gather the times of many dates in one. */
const isOneRun = (times: readonly number[]) =>
  times.every((time, at) => time === (times[0] ?? 0) + at * CANDIDATE_STEP_MS)

/** With a day to spare, for clocks that change. */
const fitsTheDays = (times: readonly number[]) =>
  (times.at(-1) ?? 0) - (times[0] ?? 0) < (MAX_PLAN_DAYS + 1) * DAY_MS

/** Part of a plan's first entry, so the plan's id is proof of it. */
export const contract = z.strictObject({
  goal: line,
  place: line,
  durationMs: z.int().check(z.minimum(1), z.maximum(DAY_MS + DAY_MS / 24)),
  zone: text.check(z.maxLength(MAX_NAME_LENGTH)),
  /** The candidates, by the day on which they are opened together. */
  days: listOf(listOf(timeMs, MAX_DAY_CANDIDATES).check(z.minLength(1)), MAX_PLAN_DAYS).check(
    z.minLength(1),
    z.refine((days) => days.every(isOneRun) && isAscending(days.flat()) && fitsTheDays(days.flat())),
  ),
})
export type Contract = z.infer<typeof contract>

export type PlanStatus =
  'gathering' | 'negotiating' | 'proposed' | 'committed' | 'completed' | 'failed' | 'closed'

/** One person's place in a plan. */
export interface Seat {
  /** For a member, the first participant of their peer. For a guest, the entry that reserved it. */
  readonly id: EntryId
  readonly name: string
  /** The name that a guest's host asked for, which got a suffix if it was taken. */
  readonly asked?: string
  /** The peer that writes for it. */
  readonly peer: PublicKey
  /** The public half of a member's key share, in hex. A guest has none. */
  readonly share?: string
  /** The person's own key. A guest has none until they enter. */
  readonly person?: PublicKey
  /** The hash of each part of the answer, all fixed by the first, and how many have come. */
  readonly answer?: { readonly parts: readonly Hash[]; readonly received: number }
  /** The last version that they approved, and the one that they declined. */
  readonly approved?: number
  readonly declined?: number
  readonly receipt?: EntryId
  readonly left?: true
}

export interface Proposal {
  readonly version: number
  readonly startMs: number
  readonly digest: Hash
}

export interface Ending {
  readonly reason: 'no_common_time' | 'declined' | 'left' | 'organizer' | 'expired'
  readonly by?: EntryId
}

export interface Plan {
  /** Of the room, and also of the organizer's seat. */
  readonly id: EntryId
  readonly status: PlanStatus
  /** When it came to that status. */
  readonly sinceMs: number
  readonly createdMs: number
  readonly seats: readonly Seat[]
  readonly jointKey?: string
  /** The day whose shares are wanted, if any are, and the first that has been neither opened nor passed over. */
  readonly opening?: number
  readonly nextDay: number
  /** Times that suit everyone, on the last day opened, and that have not been proposed. */
  readonly common: readonly number[]
  /** The latest time that was passed over because it had gone by. */
  readonly passedMs: number
  /** All so far. Only the last can be the present one. */
  readonly proposals: readonly Proposal[]
  readonly commitment?: Proposal
  readonly ending?: Ending
}

export const plans: Table<Plan> = { name: 'plan', live: true }
export const contracts: Table<Contract> = { name: 'contract', live: true }

/** Undefined in a room that is no plan. */
export const planIn = (state: State) => state.get(plans, '')
export const contractOf = (state: State) => need(state, contracts, '')
export const closesMs = ({ createdMs }: Plan) => createdMs + PLAN_LIFE_MS

export const isGuest = ({ share }: Seat) => share === undefined
export const keyHolders = ({ seats }: Plan) => seats.filter((seat) => !isGuest(seat))
export const seatAt = (plan: Plan, peer: PublicKey) => keyHolders(plan).find((seat) => seat.peer === peer)
export const hasAnswered = ({ answer }: Seat) =>
  answer !== undefined && answer.received === answer.parts.length

export const hasEnded = ({ status }: Plan) =>
  status === 'completed' || status === 'failed' || status === 'closed'

export const presentProposal = ({ status, proposals, commitment }: Plan) =>
  status === 'proposed' ? proposals.at(-1) : commitment

export function foundPlan(terms: Contract, { state, id, timeMs }: Moment): void {
  const plan: Plan = {
    id,
    status: 'gathering',
    sinceMs: timeMs,
    createdMs: timeMs,
    seats: [],
    nextDay: 0,
    common: [],
    passedMs: 0,
    proposals: [],
  }
  state.set(contracts, '', terms)
  state.set(plans, '', plan)
  schedule(state, { kind: 'plan', subject: id, atMs: closesMs(plan) })
}

/** Gives the plan as it then is. */
export function changePlan(state: State, change: Partial<Plan>): Plan {
  update(state, plans, '', change)
  const plan = need(state, plans, '')
  if (hasEnded(plan)) unschedule(state, plan.id)
  return plan
}

export function changeSeat(state: State, { id }: Seat, change: Partial<Seat>): Plan {
  const { seats } = need(state, plans, '')
  return changePlan(state, { seats: seats.map((seat) => (seat.id === id ? { ...seat, ...change } : seat)) })
}

export function endPlan(state: State, status: 'failed' | 'closed', ending: Ending, sinceMs: number): void {
  changePlan(state, { status, ending, sinceMs, opening: undefined })
}
