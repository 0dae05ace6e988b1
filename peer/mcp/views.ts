import type { AnswerView, PlanView } from '../../src/api/plan-results.ts'
import type { Status } from '../../src/api/results.ts'
import { CANDIDATE_STEP_MS } from '../../src/limits.ts'
import type { Result } from './results.ts'

/** Times that follow each other become `first..last`: a month has over a thousand. */
function runsOf(starts: readonly string[]): string[] {
  const runs: { first: string; last: string }[] = []
  for (const start of starts) {
    const run = runs.at(-1)
    if (run && Date.parse(start) - Date.parse(run.last) === CANDIDATE_STEP_MS) run.last = start
    else runs.push({ first: start, last: start })
  }
  return runs.map(({ first, last }) => (first === last ? first : `${first}..${last}`))
}

const answerOf = (answers: readonly AnswerView[]) => ({
  freeStarts: runsOf(answers.filter(({ free }) => free).map(({ start }) => start)),
  busyStarts: runsOf(answers.filter(({ free }) => !free).map(({ start }) => start)),
})

function planOf({ room: _room, jointKey: _key, candidates, answers, people, me, ...plan }: PlanView) {
  return {
    ...plan,
    starts: runsOf(candidates),
    answer: answers && answerOf(answers),
    people: people.map(({ seat: _seat, person: _person, ...person }) => person),
    me: me?.name,
  }
}

/** Leaves out of a result what is of use only to programs. */
export function forAgent(output: Result): Result {
  const { status, plan, answers, ...rest } = output as {
    status?: Status
    plan?: PlanView
    answers?: AnswerView[]
  }
  return {
    ...rest,
    status: status && { room: status.room, canSettle: status.canSettle },
    plan: plan && planOf({ ...plan, answers: answers ?? plan.answers }),
  }
}
