import * as z from 'zod/mini'
import { present } from '../invariant.ts'
import { ANSWER_PART_CANDIDATES, MAX_DAY_CANDIDATES, MAX_PLAN_DAYS } from '../limits.ts'
import { sha256 } from '../log/crypto.ts'
import { count, entryId, fromHex, hash, listOf, toHex } from '../log/ids.ts'
import { partsFor } from '../plan/answer.ts'
import { areDecryptionShares, isBlinding, isEncryption, zeros } from '../plan/intersection.ts'
import { moveOn } from './plan-proposals.ts'
import { changePlan, changeSeat, contractOf, hasAnswered, type Plan, type Seat } from './plan-records.ts'
import { personSignature, planRule, proven, seatFor, signedIfGuest } from './plan-rule.ts'
import { answerParts, contribute, keepAnswer, once, owing, totalOf } from './plan-transcript.ts'
import { refuse } from './rule.ts'
import { need } from './state.ts'

const MAX_PARTS = partsFor(MAX_PLAN_DAYS * MAX_DAY_CANDIDATES)

const originOf = (plan: Plan, seat: Seat) => ({ plan: plan.id, seat: seat.id })

/** The next part of an answer. Each names all the parts, so the first makes the whole answer final. */
export const answerPlan = planRule(
  {
    parts: listOf(hash, MAX_PARTS),
    guest: z.optional(entryId),
    signature: z.optional(personSignature),
    ...proven,
  },
  ({ parts, guest, signature, ...part }, plan, act) => {
    const { state } = act
    const seat = seatFor(plan, act, guest)
    if ('code' in seat) return seat
    const { jointKey } = plan
    if (!jointKey) return refuse('not_started', 'the organizer has not started the plan')
    if (hasAnswered(seat) || (seat.answer && seat.answer.parts.join() !== parts.join()))
      return refuse('answer_final', `${seat.name} has answered, and an answer is final`)
    const refusal = signedIfGuest(plan, seat, { act: 'answer', parts }, signature)
    if (refusal) return refusal

    const candidates = contractOf(state).days.flat().length
    const index = seat.answer?.received ?? 0
    const first = index * ANSWER_PART_CANDIDATES
    const length = Math.min(ANSWER_PART_CANDIDATES, candidates - first)
    const isProven = () => isEncryption(originOf(plan, seat), fromHex(jointKey), first, length, part)
    const isThePart = parts.length === partsFor(candidates) && parts[index] === sha256(part.points)
    if (!isThePart || !once([act.id, seat.id, jointKey, first], isProven))
      return refuse('bad_answer', `${seat.name} sent an answer that is not their own, or not for every time`)

    state.set(answerParts, `${seat.id}/${index}`, toHex(part.points))
    const { seats } = changeSeat(state, seat, { answer: { parts, received: index + 1 } })
    if (index + 1 < parts.length) return undefined
    const keys = parts.map((_, at) => `${seat.id}/${at}`)
    keepAnswer(state, seat, fromHex(keys.map((key) => need(state, answerParts, key)).join('')))
    for (const key of keys) state.set(answerParts, key, undefined)
    return seats.every(hasAnswered) ? moveOn(act) : undefined
  },
)

/** A blinding gives nothing away, so it may come for any day, ahead of need. */
export const blindDay = planRule({ day: count, ...proven }, ({ day, ...blinding }, plan, act) => {
  const { state } = act
  const seat = seatFor(plan, act)
  if ('code' in seat) return seat
  if (!plan.jointKey || !plan.seats.every(hasAnswered) || day >= contractOf(state).days.length)
    return refuse('not_due', 'there are no sums of that day to blind')
  if (!owing(state, plan, 'blinding', day).includes(seat))
    return refuse('already_done', `${seat.name} has blinded that day already`)
  const sums = totalOf(state, plan, 'answer', day)
  if (!once([act.id, seat.id, sums], () => isBlinding(originOf(plan, seat), day, fromHex(sums), blinding)))
    return refuse('bad_blinding', `${seat.name} sent a false blinding`)
  return contribute(state, 'blinding', day, seat, blinding.points)
})

/** Shares count only for the day that the next proposal needs. With the last of them, that day is open. */
export const openDay = planRule({ day: count, ...proven }, ({ day, ...shares }, plan, act) => {
  const { state } = act
  const seat = seatFor(plan, act)
  if ('code' in seat) return seat
  if (day !== plan.opening || owing(state, plan, 'blinding', day).length > 0)
    return refuse('not_due', 'that day is not the one to open')
  if (!owing(state, plan, 'shares', day).includes(seat))
    return refuse('already_done', `${seat.name} has sent shares for that day already`)
  const blinded = totalOf(state, plan, 'blinding', day)
  const share = present(seat.share, 'a key share')
  const isProven = () =>
    areDecryptionShares(originOf(plan, seat), day, fromHex(share), fromHex(blinded), shares)
  if (!once([act.id, seat.id, share, blinded], isProven))
    return refuse('bad_share', `${seat.name} sent a false decryption share`)

  contribute(state, 'shares', day, seat, shares.points)
  if (owing(state, plan, 'shares', day).length > 0) return undefined
  const isCommon = zeros(fromHex(blinded), fromHex(totalOf(state, plan, 'shares', day)))
  changePlan(state, { common: contractOf(state).days[day]?.filter((_, at) => isCommon[at]) })
  return moveOn(act)
})
