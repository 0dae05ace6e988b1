import { MeshError } from '../../errors.ts'
import { contractOf, hasEnded, plans, seatAt } from '../../room/plan-records.ts'
import { need } from '../../room/state.ts'
import type { LocalPeer } from '../local-peer.ts'
import type { OpenRoom } from '../open-room.ts'
import { shortId } from '../views/entries.ts'

export const planOf = ({ engine }: OpenRoom) => need(engine.view(), plans, '')

/** The plans that a command may mean: the one named; or else those still open to this peer; or else the last to end. */
export function plansMeant({ desk, home }: LocalPeer, typed: string | undefined): OpenRoom[] {
  const { rooms } = desk
  if (typed !== undefined) {
    const lower = typed.toLowerCase()
    const byId = rooms.filter(({ id }) => id.startsWith(lower))
    // Ids come first, since another's plan could have one of them as its goal.
    const named =
      byId.length > 0 ? byId : rooms.filter(({ settled }) => contractOf(settled).goal.toLowerCase() === lower)
    if (named.length > 0) return named
    throw new MeshError('no_plan', `this home has no plan ${typed}`, 'List its plans with: mesh plan list')
  }
  const open = rooms.filter((room) => {
    const plan = planOf(room)
    const seat = seatAt(plan, home.key.key)
    return !hasEnded(plan) && (seat ? !seat.left : plan.status === 'gathering')
  })
  if (open.length > 0) return open
  if (rooms.length > 0) return rooms.sort((a, b) => planOf(a).sinceMs - planOf(b).sinceMs).slice(-1)
  throw new MeshError(
    'no_plan',
    'this home is in no plan yet',
    'Make one with `mesh plan create`, or join one with `mesh plan join <code>`.',
  )
}

export function planRoom(peer: LocalPeer, typed: string | undefined): OpenRoom {
  const meant = plansMeant(peer, typed)
  if (meant[0] && meant.length === 1) return meant[0]
  const listed = meant.map(({ id, settled }) => `${shortId(id)} (${contractOf(settled).goal.slice(0, 40)})`)
  throw new MeshError('plan_required', `that could be any of ${listed.join(', ')}`, 'Add --plan <id>.')
}
