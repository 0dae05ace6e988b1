import { present } from '../invariant.ts'
import { sha256 } from '../log/crypto.ts'
import { fromHex, toHex, type Hash } from '../log/ids.ts'
import { CIPHERTEXT_BYTES, total } from '../plan/intersection.ts'
import { contractOf, keyHolders, type Plan, type Seat } from './plan-records.ts'
import { need, type State, type Table } from './state.ts'

/** What a seat contributes for one day. */
export type Step = 'answer' | 'blinding' | 'shares'

/** Points in hex, by step, day and seat. */
const contributions: Table<string> = { name: 'contribution', live: false }
/** Who has contributed to a step of a day, apart from the points so that asking reads no disk. */
const contributors: Table<readonly string[]> = { name: 'contributors', live: true }
/** Parts of answers in hex, by seat and part, until the answer is whole. */
export const answerParts: Table<string> = { name: 'answer-part', live: false }

const MAX_REMEMBERED = 256
const remembered = new Map<Hash, unknown>()

/**
 * The result of work on points, which `inputs` must determine. An entry is folded again whenever the tail changes
 * and once more when it settles, but its proofs are checked once.
 */
export function once<T>(inputs: readonly (string | number)[], work: () => T): T {
  const key = sha256(inputs.join('/'))
  if (!remembered.has(key)) remembered.set(key, work())
  const result = remembered.get(key) as T
  for (const oldest of remembered.keys()) {
    if (remembered.size <= MAX_REMEMBERED) break
    remembered.delete(oldest)
  }
  return result
}

export function contribute(state: State, step: Step, day: number, { id }: Seat, points: Uint8Array): void {
  state.set(contributions, `${step}/${day}/${id}`, toHex(points))
  if (step !== 'answer')
    state.set(contributors, `${step}/${day}`, [...(state.get(contributors, `${step}/${day}`) ?? []), id])
}

export function keepAnswer(state: State, seat: Seat, ciphertexts: Uint8Array): void {
  let offset = 0
  for (const [day, { length }] of contractOf(state).days.entries())
    contribute(
      state,
      'answer',
      day,
      seat,
      ciphertexts.subarray(offset, (offset += length * CIPHERTEXT_BYTES)),
    )
}

/** The key holders whose blinding or shares for a day have not come. */
export function owing(state: State, plan: Plan, step: Exclude<Step, 'answer'>, day: number): Seat[] {
  const done = state.get(contributors, `${step}/${day}`) ?? []
  return keyHolders(plan).filter(({ id }) => !done.includes(id))
}

const allOf = (state: State, plan: Plan, step: Step, day: number) =>
  (step === 'answer' ? plan.seats : keyHolders(plan)).map(({ id }) =>
    need(state, contributions, `${step}/${day}/${id}`),
  )

/** Everyone's contributions added up, in hex. The caller owes that all have come. */
export function totalOf(state: State, plan: Plan, step: Step, day: number): string {
  const all = allOf(state, plan, step, day)
  return once(['total', ...all], () => toHex(total(all.map(fromHex))))
}

/** Who takes part, and with which keys. */
export const rosterOf = ({ seats }: Plan) =>
  seats.map(({ id, name, person, share }) => [id, name, person, share ?? null])

/** All that the opening of a day rests on: first what every day shares, then its own blindings. */
export const transcriptOf = (state: State, plan: Plan, day: number) => ({
  answers: sha256(
    JSON.stringify([rosterOf(plan), plan.seats.map(({ answer }) => present(answer, 'an answer').parts)]),
  ),
  blindings: sha256(JSON.stringify(allOf(state, plan, 'blinding', day))),
})
