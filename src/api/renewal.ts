import type { EntryId } from '../log/ids.ts'
import { locks, type Lock } from '../room/file-records.ts'
import type { Kind, Body } from '../room/performatives.ts'
import type { Lease, Member } from '../room/records.ts'
import { leaseOf, tasksHeldBy } from '../room/task-state.ts'
import type { OpenRoom } from './open-room.ts'

/** After a third of its length, which leaves time for two renewals that fail. */
const renewalDueMs = ({ endsMs, lengthMs }: Lease | Lock) => endsMs - (2 * lengthMs) / 3

/** Gives the time until the next renewal is due. It is no sign of life. */
function renewIfDue<K extends Kind>(
  room: OpenRoom,
  holder: Member,
  lease: Lease | Lock,
  kind: K,
  body: Body<K>,
): number {
  const dueInMs = renewalDueMs(lease) - room.nowMs
  if (dueInMs > 0) return dueInMs
  const author = room.authorFor(holder)
  if (author) room.engine.write(author, kind, body, 'now')
  return lease.lengthMs / 3
}

export const renewClaim = (room: OpenRoom, holder: Member, task: EntryId, lease: Lease) =>
  renewIfDue(room, holder, lease, 'renew', { task, claim: lease.claim })

/** Renews those of a participant's claims and locks that are due. Gives the time until the next one is. */
export function renewAll(room: OpenRoom, holder: Member): number {
  const view = room.engine.view()
  let nextMs = Infinity
  for (const task of tasksHeldBy(view, holder.id)) {
    const lease = leaseOf(task)
    if (lease) nextMs = Math.min(nextMs, renewClaim(room, holder, task.id, lease))
  }
  for (const lock of view.live(locks).filter((lock) => lock.holder === holder.id)) {
    const { path, name, folder, lengthMs: leaseMs } = lock
    nextMs = Math.min(nextMs, renewIfDue(room, holder, lock, 'file.lock', { path, name, folder, leaseMs }))
  }
  return nextMs
}
