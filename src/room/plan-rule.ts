import * as z from 'zod/mini'
import { isSignedBy, SIGNATURE_BYTES } from '../log/crypto.ts'
import { bytes, bytesOf, type EntryId } from '../log/ids.ts'
import { signedBytes, type Statement } from '../plan/statement.ts'
import { closesMs, isGuest, planIn, seatAt, type Plan, type Seat } from './plan-records.ts'
import { refuse, rule, type Act, type BodyOf, type Refusal } from './rule.ts'

export const proven = { points: bytes, proof: bytes }
export const personSignature = bytesOf(SIGNATURE_BYTES)

type Judge<Body> = (body: Body, plan: Plan, act: Act) => Refusal | undefined | void

/** A plan takes no entry dated after its last day, even before a seal has closed it. */
export function stillOpen(plan: Plan, timeMs: number): Refusal | undefined {
  if (plan.status === 'failed') return refuse('plan_failed', 'the plan has failed')
  const isOverdue = plan.status !== 'completed' && timeMs >= closesMs(plan)
  return plan.status === 'closed' || isOverdue ? refuse('plan_closed', 'the plan is closed') : undefined
}

/** A performative that means something only in a plan which is still open. */
export const planRule = <Shape extends z.core.$ZodLooseShape>(shape: Shape, apply: Judge<BodyOf<Shape>>) =>
  rule(shape, (body, act) => {
    const plan = planIn(act.state)
    if (!plan) return refuse('not_a_plan', 'this room is not a plan')
    return stillOpen(plan, act.timeMs) ?? apply(body, plan, act)
  })

/** The seat of the author's peer, or that of a guest whom this peer hosts. */
export function seatFor(plan: Plan, { author }: Act, guest?: EntryId): Seat | Refusal {
  const seat = guest
    ? plan.seats.find((seat) => seat.id === guest && isGuest(seat) && seat.peer === author.peer)
    : seatAt(plan, author.peer)
  return (
    seat ??
    refuse('not_seated', `${author.name} ${guest ? 'hosts no such guest' : 'has no seat in the plan'}`)
  )
}

export function signedByPerson(
  plan: Plan,
  { id, name, person }: Seat,
  said: Omit<Statement, 'plan' | 'seat'>,
  signature: Uint8Array | undefined,
): Refusal | undefined {
  const { scope, message } = signedBytes({ ...said, plan: plan.id, seat: id })
  if (person && signature && isSignedBy(person, scope, message, signature)) return undefined
  return refuse('not_person', `it is not signed with the key that only ${name} has, in person`)
}

/** A member's agent may do it, but a guest's host may not. */
export const signedIfGuest: typeof signedByPerson = (plan, seat, said, signature) =>
  isGuest(seat) ? signedByPerson(plan, seat, said, signature) : undefined
