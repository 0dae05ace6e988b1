import type { EntryId } from '../../log/ids.ts'
import type { OpenRoom } from '../open-room.ts'
import { refusalError } from '../refusals.ts'
import { planView, type Advice, type Sight } from '../views/plans.ts'
import { planOf } from './choice.ts'

/** Where a peer keeps its person's draft or answer, and its agent's advice. */
export const OWN_ANSWER = 'plan/answer'
export const OWN_ADVICE = 'plan/advice'

export function guestSeat(room: OpenRoom, typed: string): EntryId {
  const peer = room.hosted()[0]?.peer
  const seat = planOf(room).seats.find(({ id, share, peer: host }) => id === typed && !share && host === peer)
  if (seat) return seat.id
  throw refusalError({ code: 'not_seated', message: 'this peer hosts no such guest' })
}

/** A guest sees nothing of what is the host's own. */
export function sightIn(room: OpenRoom, guest?: string): Sight {
  const shared = { state: room.engine.view(), settled: room.settled }
  if (guest !== undefined) return { ...shared, seat: guestSeat(room, guest) }
  return {
    ...shared,
    seat: room.hosted(shared.state)[0]?.id,
    free: room.recall<boolean[]>(OWN_ANSWER),
    advice: room.recall<Advice>(OWN_ADVICE),
  }
}

export const viewIn = (room: OpenRoom, guest?: string) => planView(sightIn(room, guest))
