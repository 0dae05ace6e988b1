import type { PlanView } from '../api/plan-results.ts'
import type { Appointment } from './calendar/receipt.ts'

/** The event for a calendar. There is none until the commitment is settled. */
export function appointmentOf(plan: PlanView): Appointment | undefined {
  const { digest, proposal, goal, place, durationMs } = plan
  if (!digest || !proposal || !plan.commitmentSettled) return undefined
  return {
    id: digest,
    goal,
    place,
    startMs: Date.parse(proposal.start),
    durationMs,
    stampMs: Date.parse(plan.created),
    people: plan.people.map(({ name }) => name),
  }
}
