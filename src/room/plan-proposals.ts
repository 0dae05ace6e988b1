import * as z from 'zod/mini'
import { MAX_PROPOSALS } from '../limits.ts'
import { sha256 } from '../log/crypto.ts'
import { count, entryId } from '../log/ids.ts'
import { utcText } from '../plan/show-time.ts'
import {
  changePlan,
  changeSeat,
  contractOf,
  endPlan,
  plans,
  presentProposal,
  type Contract,
  type Plan,
  type Proposal,
  type Seat,
} from './plan-records.ts'
import { personSignature, planRule, seatFor, signedByPerson, signedIfGuest } from './plan-rule.ts'
import { organizerOnly } from './plan-seats.ts'
import { rosterOf } from './plan-transcript.ts'
import { refuse, type Act, type Moment, type Refusal } from './rule.ts'
import { need } from './state.ts'

/** Of the contract, the roster, the version and the time. */
export function digestOf(contract: Contract, plan: Plan, version: number, startMs: number) {
  const { goal, place, durationMs, zone, days } = contract
  const terms = [plan.id, goal, place, durationMs, zone, days]
  return sha256(JSON.stringify(['meshlog/1/commitment', terms, rosterOf(plan), version, startMs]))
}

/** What an approval or a decline says of its proposal. */
export const termsOf = ({ version, startMs, digest }: Proposal) => ({
  version,
  start: utcText(startMs),
  digest,
})

/** Proposes the earliest common time that has not gone by, or else asks for the next day, or else fails. */
export function moveOn({ state, timeMs }: Moment): void {
  const plan = need(state, plans, '')
  const contract = contractOf(state)
  const isAhead = (startMs: number) => startMs > timeMs
  const passing = (times: readonly number[]) =>
    Math.max(plan.passedMs, ...times.filter((time) => !isAhead(time)))

  const [startMs, ...common] = plan.common.filter(isAhead)
  if (startMs !== undefined) {
    const version = plan.proposals.length + 1
    const proposals = [
      ...plan.proposals,
      { version, startMs, digest: digestOf(contract, plan, version, startMs) },
    ]
    const passedMs = passing(plan.common)
    return void changePlan(state, {
      status: 'proposed',
      sinceMs: timeMs,
      opening: undefined,
      common,
      proposals,
      passedMs,
    })
  }
  const opening = contract.days.findIndex((times, day) => day >= plan.nextDay && times.some(isAhead))
  if (opening < 0) return endPlan(state, 'failed', { reason: 'no_common_time' }, timeMs)
  const passedMs = passing([...plan.common, ...contract.days.slice(plan.nextDay, opening).flat()])
  return void changePlan(state, {
    status: 'negotiating',
    opening,
    nextDay: opening + 1,
    common: [],
    passedMs,
  })
}

const forGuests = { guest: z.optional(entryId), signature: z.optional(personSignature) }

/** The signature is checked last, so that a command can learn of any other refusal before it asks for a passphrase. */
const personRule = (deed: 'approve' | 'decline', apply: (seat: Seat, proposal: Proposal, act: Act) => void) =>
  planRule({ version: count, guest: z.optional(entryId), signature: personSignature }, (body, plan, act) => {
    const seat = seatFor(plan, act, body.guest)
    if ('code' in seat) return seat
    const proposal = proposalToJudge(plan, body.version)
    if ('code' in proposal) return proposal
    if (seat.approved === body.version)
      return refuse('already_approved', `${seat.name} has approved version ${body.version}`)
    if (deed === 'decline' && seat.declined !== undefined)
      return refuse(
        'already_declined',
        `${seat.name} declined version ${seat.declined}, and each may decline once`,
      )
    return (
      signedByPerson(plan, seat, { act: deed, ...termsOf(proposal) }, body.signature) ??
      apply(seat, proposal, act)
    )
  })

export function proposalToJudge(plan: Plan, version: number): Proposal | Refusal {
  const proposal = presentProposal(plan)
  if (proposal?.version === version)
    return plan.commitment ? refuse('plan_committed', `everyone has approved version ${version}`) : proposal
  const now = proposal ? `the proposal is version ${proposal.version}` : 'no time is proposed yet'
  return plan.proposals[version - 1]
    ? refuse('stale_version', `version ${version} was declined; ${now}`)
    : refuse('no_proposal', `there is no version ${version}; ${now}`)
}

export const approvePlan = personRule('approve', (seat, proposal, { state, timeMs }) => {
  const { seats } = changeSeat(state, seat, { approved: proposal.version })
  if (seats.every(({ approved }) => approved === proposal.version))
    changePlan(state, { status: 'committed', sinceMs: timeMs, commitment: proposal })
})

/** Approvals name their version, so the next one starts with none. */
export const declinePlan = personRule('decline', (seat, { version }, act) => {
  changeSeat(act.state, seat, { declined: version })
  if (version < MAX_PROPOSALS) moveOn(act)
  else endPlan(act.state, 'failed', { reason: 'declined' }, act.timeMs)
})

/** Nobody waits for the receipt of someone who has left. */
function report(seat: Seat, change: Partial<Seat>, { state, timeMs }: Moment): void {
  const { seats, status } = changeSeat(state, seat, change)
  if (status === 'committed' && seats.every(({ receipt, left }) => receipt || left))
    changePlan(state, { status: 'completed', sinceMs: timeMs })
}

export const sendReceipt = planRule(forGuests, ({ guest, signature }, plan, act) => {
  const seat = seatFor(plan, act, guest)
  if ('code' in seat) return seat
  if (!plan.commitment) return refuse('not_committed', 'not everyone has approved a time yet')
  if (seat.left) return refuse('not_seated', `${seat.name} has left the plan`)
  if (seat.receipt) return refuse('already_done', `${seat.name} has sent a receipt already`)
  return signedIfGuest(plan, seat, { act: 'receipt' }, signature) ?? report(seat, { receipt: act.id }, act)
})

/** Before the commitment it closes the plan. After it, the commitment stands for the others. */
export const leavePlan = planRule(forGuests, ({ guest, signature }, plan, act) => {
  const seat = seatFor(plan, act, guest)
  if ('code' in seat) return seat
  if (seat.left) return refuse('already_done', `${seat.name} has left already`)
  const refusal = signedIfGuest(plan, seat, { act: 'leave' }, signature)
  if (refusal) return refusal
  report(seat, { left: true }, act)
  return plan.commitment
    ? undefined
    : endPlan(act.state, 'closed', { reason: 'left', by: seat.id }, act.timeMs)
})

export const closePlan = planRule(
  {},
  (_, plan, act) =>
    organizerOnly(plan, act, 'close') ??
    endPlan(act.state, 'closed', { reason: 'organizer', by: plan.id }, act.timeMs),
)
