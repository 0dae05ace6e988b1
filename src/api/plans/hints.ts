import type { PlanRefusalCode } from '../../room/plan-refusals.ts'

const show = () => 'See where it stands with: mesh plan show'
const wait = () => 'Wait for your turn with: mesh plan wait'
const anew = () => 'Begin another with: mesh plan create'
const falseProof = () => 'The plan cannot go on without a true one. Give it up with: mesh plan leave'

export const PLAN_HINTS: Record<PlanRefusalCode, () => string> = {
  already_approved: () => 'An approval stands. If you cannot come after all: mesh plan leave',
  already_declined: () => 'Approve this time, or close the plan for everyone with: mesh plan leave',
  already_done: show,
  already_seated: show,
  answer_final: () => 'If a time is proposed that no longer suits you, decline it.',
  bad_answer: falseProof,
  bad_blinding: falseProof,
  bad_key_share: falseProof,
  bad_share: falseProof,
  no_proposal: wait,
  not_a_plan: () => 'List the plans with: mesh plan list',
  not_committed: wait,
  not_due: show,
  not_in_plans: () => 'A plan is left with `mesh plan leave`, and closed with `mesh plan close`.',
  not_organizer: () => 'See who that is with: mesh plan show',
  not_person: () =>
    'The person runs `mesh plan approve` or `decline`. An agent can only advise: mesh plan recommend',
  not_seated: show,
  not_started: () => 'Prepare it with --draft, and wait for the start with: mesh plan wait',
  plan_closed: anew,
  plan_committed: () => 'Add it to your calendar with: mesh plan receipt --calendar <file.ics>',
  plan_failed: () => 'Try other dates or hours with: mesh plan create',
  plan_full: show,
  plan_started: show,
  stale_version: () => 'Look at the present proposal with: mesh plan show',
  too_few: () => 'Pass on the code from `mesh plan invite`, or add a guest with: mesh plan guest <name>',
}
