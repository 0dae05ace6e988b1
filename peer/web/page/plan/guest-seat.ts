import type { PersonView, PlanView } from '../../../../src/api/plan-results.ts'
import { guestAnswer } from '../../../../src/plan/guest-answer.ts'
import { newPersonSeed, personKeyOf } from '../../../../src/plan/person.ts'
import type { Session } from '../live.ts'
import { signAct, type Seat } from './seat.ts'

const seedKey = ({ seat }: PersonView) => `seed/${seat}`
const draftKey = ({ seat }: PersonView) => `draft/${seat}`

/** The seed of the key that is fixed for this guest, if this browser has it or it was `brought` from another. */
export function seedOf(me: PersonView, brought?: string): string | undefined {
  const seed = [localStorage.getItem(seedKey(me)), brought].find(
    (one) => one && /^[0-9a-f]{64}$/.test(one) && personKeyOf(one) === me.person,
  )
  if (seed) localStorage.setItem(seedKey(me), seed)
  return seed ?? undefined
}

/** The key is stored before anyone hears of it, and a second try uses the same. */
export async function enter(me: PersonView, session: Session): Promise<void> {
  const seed = localStorage.getItem(seedKey(me)) ?? newPersonSeed()
  localStorage.setItem(seedKey(me), seed)
  await session.call('plan.enter', { guest: me.seat, person: personKeyOf(seed) })
}

export function guestSeat(plan: PlanView, me: PersonView, seed: string): Seat {
  const draft = localStorage.getItem(draftKey(me))
  return {
    asksPassphrase: false,
    draft: draft === null ? undefined : Array.from(draft, (tick) => tick === '1'),
    keep: async (free) => localStorage.setItem(draftKey(me), free.map(Number).join('')),
    async answer(free, session) {
      await session.call('plan.relay', { guest: me.seat, ...(await guestAnswer(seed, plan, free)) })
      localStorage.removeItem(draftKey(me))
    },
    judge: (act, _, session) => signAct(session, plan, act, () => seed),
    report: (session) => signAct(session, plan, 'receipt', () => seed),
    leave: (session) => signAct(session, plan, 'leave', () => seed),
  }
}
