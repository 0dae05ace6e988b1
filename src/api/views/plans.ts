import { MAX_PROPOSALS, MIN_PLAN_PEOPLE, PLAN_LIFE_MS } from '../../limits.ts'
import { inWords } from '../../duration.ts'
import type { EntryId } from '../../log/ids.ts'
import { utcText } from '../../plan/show-time.ts'
import {
  closesMs,
  contractOf,
  hasAnswered,
  isGuest,
  plans,
  presentProposal,
  seatAt,
  type Ending,
  type Plan,
  type Seat,
} from '../../room/plan-records.ts'
import { termsOf } from '../../room/plan-proposals.ts'
import { owing } from '../../room/plan-transcript.ts'
import { nameOf, notices } from '../../room/records.ts'
import { presentMembers } from '../../room/roles.ts'
import type { RefusalCode } from '../../room/rule.ts'
import { need, type State } from '../../room/state.ts'
import type { AnswerView, PersonView, PlanNeed, PlanSummary, PlanView } from '../plan-results.ts'
import { shortId, timeOf } from './entries.ts'

/** A plan as one person finds it. */
export interface Sight {
  readonly state: State
  readonly settled: State
  readonly seat: EntryId | undefined
  /** What only their own peer knows. */
  readonly free?: readonly boolean[]
  readonly advice?: Advice
}

export type Advice = NonNullable<PlanView['recommendation']> & { readonly digest: string }

const FALSE_PROOFS: readonly (RefusalCode | undefined)[] = [
  'bad_key_share',
  'bad_answer',
  'bad_blinding',
  'bad_share',
]

function needOf(plan: Plan, seat: Seat): PlanNeed | null {
  switch (plan.status) {
    case 'gathering':
      return seat.id === plan.id && plan.seats.length >= MIN_PLAN_PEOPLE ? 'start' : null
    case 'negotiating':
      return hasAnswered(seat) ? null : 'answer'
    case 'proposed':
      return seat.approved === plan.proposals.length ? null : 'approve'
    case 'committed':
      return seat.receipt || seat.left ? null : 'receipt'
    default:
      return null
  }
}

function peersAwaited(state: State, plan: Plan, day: number): Seat[] {
  const blinding = owing(state, plan, 'blinding', day)
  return blinding.length > 0 ? blinding : owing(state, plan, 'shares', day)
}

export function planSummary({ state, settled: settledState, seat }: Sight): PlanSummary {
  const [plan, sealed] = [need(state, plans, ''), need(settledState, plans, '')]
  const { goal, durationMs } = contractOf(state)
  const settled = sealed.status === plan.status && sealed.proposals.length === plan.proposals.length
  const proposal = presentProposal(plan)
  const me = plan.seats.find(({ id }) => id === seat)
  const awaited =
    plan.opening === undefined
      ? plan.seats.filter((seat) => needOf(plan, seat))
      : peersAwaited(state, plan, plan.opening)
  return {
    id: shortId(plan.id),
    goal,
    status: plan.status,
    settled,
    proposal: proposal ? { ...termsOf(proposal), end: utcText(proposal.startMs + durationMs) } : null,
    // Nobody is called for something that may yet turn out otherwise.
    needs: me && settled ? needOf(plan, me) : null,
    waitingFor: awaited.map(({ name }) => name),
  }
}

function personView(plan: Plan, seat: Seat): PersonView {
  const proposal = presentProposal(plan)
  return {
    name: seat.name,
    seat: seat.id,
    host: (isGuest(seat) ? seatAt(plan, seat.peer)?.name : undefined) ?? null,
    person: seat.person ?? null,
    answered: hasAnswered(seat),
    approved: proposal !== undefined && seat.approved === proposal.version,
    declined: seat.declined !== undefined,
    receipt: seat.receipt !== undefined,
    left: seat.left === true,
  }
}

export function endingView(plan: Plan, { reason, by: id }: Ending): NonNullable<PlanView['ended']> {
  const by = plan.seats.find((seat) => seat.id === id)?.name ?? null
  const messages: Record<Ending['reason'], string> = {
    no_common_time: `no ${plan.proposals.length > 0 ? 'other ' : ''}time that is still ahead suits everyone`,
    declined: `all ${MAX_PROPOSALS} proposals were declined`,
    left: `${by} left`,
    organizer: 'the organizer closed it',
    expired: `its ${inWords(PLAN_LIFE_MS)} are over`,
  }
  return { reason, by, message: messages[reason] }
}

export const answerViews = (state: State, free: readonly boolean[]): AnswerView[] =>
  contractOf(state)
    .days.flat()
    .map((startMs, at) => ({ start: utcText(startMs), free: free[at] === true }))

export function planView(sight: Sight): PlanView {
  const { state, free, advice } = sight
  const plan = need(state, plans, '')
  const { place, zone, durationMs, days } = contractOf(state)
  const summary = planSummary(sight)
  const people = plan.seats.map((seat) => personView(plan, seat))
  const hasLied = (id: EntryId) => notices.from(state, id).some(({ code }) => FALSE_PROOFS.includes(code))
  return {
    ...summary,
    room: plan.id,
    place,
    zone,
    durationMs,
    candidates: days.flat().map(utcText),
    organizer: nameOf(state, plan.id),
    created: timeOf(plan.createdMs),
    closes: timeOf(closesMs(plan)),
    people,
    me: people.find(({ seat }) => seat === sight.seat) ?? null,
    waitingForPeers: plan.opening !== undefined,
    digest: plan.commitment?.digest ?? null,
    commitmentSettled: need(sight.settled, plans, '').commitment !== undefined,
    ended: plan.ending ? endingView(plan, plan.ending) : null,
    falseProofs: presentMembers(state)
      .filter(({ id }) => hasLied(id))
      .map(({ name }) => name),
    jointKey: plan.jointKey ?? null,
    answers: free ? answerViews(state, free) : null,
    recommendation:
      advice && plan.status === 'proposed' && advice.digest === summary.proposal?.digest
        ? { advice: advice.advice, by: advice.by, reason: advice.reason }
        : null,
  }
}
