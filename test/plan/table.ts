import { invariant } from '../../src/invariant.ts'
import { CANDIDATE_STEP_MS, DAY_MS, HOUR_MS } from '../../src/limits.ts'
import { Rehearsal, type Player } from '../../peer/demo/rehearsal.ts'
import { presentProposal, type Contract } from '../../src/room/plan-records.ts'
import type { Refusal } from '../../src/room/rule.ts'
import { START_MS } from '../room/story.ts'

/** How hard the property tests try. `npm run test:long` asks for more. */
export const RUNS = Number(process.env.PLAN_RUNS ?? 12)

/** Evenings from the tenth day after the plan is made, with this many candidates on each. */
export const contractWith = (counts: readonly number[], firstMs = START_MS + 10 * DAY_MS): Contract => ({
  goal: 'Dinner',
  place: 'Da Mario',
  zone: 'UTC',
  durationMs: HOUR_MS,
  days: counts.map((length, day) =>
    Array.from({ length }, (_, at) => firstMs + day * DAY_MS + at * CANDIDATE_STEP_MS),
  ),
})

/** `x` is busy and `.` is free. Spaces part the days. */
export const freeIn = (marks: string) => Array.from(marks.replaceAll(' ', ''), (mark) => mark === '.')

export const codeOf = (refusal: Refusal | undefined) => refusal?.code ?? 'applied'

/** Ann's plan, with Bob and Cy in it. */
export async function gathered(contract = contractWith([3, 3])) {
  const room = await Rehearsal.begin(contract, 'ann', START_MS)
  const times = contract.days.flat()
  /** The place of the present proposal among the candidates. */
  const proposed = () => times.indexOf(presentProposal(room.plan)?.startMs ?? 0)
  return { room, times, proposed, ann: room.organizer, bob: room.join('bob'), cy: room.join('cy') }
}

export async function started(contract?: Contract) {
  const table = await gathered(contract)
  invariant(!table.room.start(), 'the plan starts')
  return table
}

export function answerAll(players: readonly Player[], marks: readonly string[]): void {
  for (const [at, player] of players.entries())
    invariant(!player.answer(freeIn(marks[at] ?? '... ...')), `${player.name} answers`)
}

/** Those without marks are always free. */
export async function answered(...marks: string[]) {
  const table = await started()
  answerAll(table.room.players, marks)
  return table
}

export async function committed() {
  const table = await answered()
  for (const player of table.room.players) invariant(!player.approve(1), `${player.name} approves`)
  return table
}
