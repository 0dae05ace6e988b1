import { fromHex, type PublicKey } from '../log/ids.ts'
import { contractOf, seatAt, type Plan } from './plan-records.ts'
import { owing, totalOf } from './plan-transcript.ts'
import type { State } from './state.ts'

/** Something that a peer owes a plan, and that needs no user. */
export interface StepDue {
  readonly kind: 'plan.blind' | 'plan.open'
  readonly day: number
}

/**
 * In the order in which to take them. The day after is blinded along with a day's shares, so that each further day
 * costs one round and not two.
 */
export function stepsDue(state: State, plan: Plan, peer: PublicKey, nowMs: number): StepDue[] {
  const seat = seatAt(plan, peer)
  const day = plan.opening
  if (!seat || day === undefined) return []
  const owes = (step: 'blinding' | 'shares', day: number) => owing(state, plan, step, day).includes(seat)
  if (owes('blinding', day)) return [{ kind: 'plan.blind', day }]
  // The room's time is the organizer's, who could otherwise have day after day opened by putting its clock forward.
  if (owing(state, plan, 'blinding', day).length > 0 || plan.passedMs > nowMs) return []
  const hasNext = day + 1 < contractOf(state).days.length
  return [
    ...(owes('shares', day) ? [{ kind: 'plan.open', day } as const] : []),
    ...(hasNext && owes('blinding', day + 1) ? [{ kind: 'plan.blind', day: day + 1 } as const] : []),
  ]
}

/** The ciphertexts that a step works on. */
export const inputOf = (state: State, plan: Plan, { kind, day }: StepDue) =>
  fromHex(totalOf(state, plan, kind === 'plan.blind' ? 'answer' : 'blinding', day))
