import type { EntryId, PublicKey } from '../../log/ids.ts'
import { isGuest } from '../../room/plan-records.ts'
import type { Call, Handlers } from '../call.ts'
import type { PlanView } from '../plan-results.ts'
import { act } from '../plans/acts.ts'
import { planOf } from '../plans/choice.ts'
import { guestSeat, viewIn } from '../plans/sight.ts'
import { checkParticipantName } from './rooms.ts'

/** Asking again for the same name gives the same seat, so that a lost link can be made anew. */
export async function reserveGuest(call: Call, name: string): Promise<{ plan: PlanView; guest: EntryId }> {
  const { room, me } = call
  const known = planOf(room).seats.find(
    (seat) => isGuest(seat) && seat.peer === me.peer && seat.asked === name,
  )
  if (known) return { plan: viewIn(room), guest: known.id }
  const { plan, entry } = await act(call, {}, () => ({
    kind: 'plan.reserve',
    body: { name: checkParticipantName(name) },
  }))
  return { plan, guest: entry as EntryId }
}

export const planGuestHandlers: Handlers<'plan.reserve' | 'plan.enter'> = {
  'plan.reserve': ({ name }, call) => reserveGuest(call, name),

  'plan.enter': (input, call) =>
    act(call, input, () => ({
      kind: 'plan.enter',
      body: { guest: guestSeat(call.room, input.guest), person: input.person as PublicKey },
    })),
}
