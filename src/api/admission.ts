import { present } from '../invariant.ts'
import { isSignedBy, scopeOf, sha256 } from '../log/crypto.ts'
import { fromHex, type EntryId, type PublicKey } from '../log/ids.ts'
import type { JoinAnswer, JoinRequest } from '../net/join.ts'
import { planIn } from '../room/plan-records.ts'
import { admitsMore } from '../room/plan-seats.ts'
import { members, peers } from '../room/records.ts'
import { presentMembers } from '../room/roles.ts'
import type { OpenRoom } from './open-room.ts'

/** Kept by the inviter alone, under the hash of the link's secret. */
export interface Invite {
  readonly by: EntryId
  readonly role?: string
  readonly vote: boolean
  readonly usesLeft: number
  readonly expiresMs: number
}

export const inviteKey = (secret: Uint8Array) => `invite/${sha256(secret)}`

/** The inviter's side of a join. Asking again after a lost answer uses up nothing. */
export async function admitJoiner(
  room: OpenRoom | undefined,
  peer: PublicKey,
  request: JoinRequest,
): Promise<JoinAnswer> {
  const { secret, name, key, next, proof } = request
  const invite = room?.recall<Invite>(inviteKey(secret))
  if (!room || !invite || !isSignedBy(key, scopeOf('join', room.id), fromHex(peer), proof))
    return { refused: 'invite_unknown' }

  const { engine } = room
  const view = engine.view()
  const plan = planIn(view)
  if (!plan !== !request.isPlan) return { refused: plan ? 'is_a_plan' : 'not_a_plan' }
  let member = presentMembers(view).find((member) => member.peer === peer)?.id
  const isReturning = member !== undefined && view.get(peers, peer)?.ready === true
  if (!member) {
    const shut = plan && admitsMore(view, plan, room.nowMs)?.code
    if (shut) return { refused: shut === 'plan_started' || shut === 'plan_full' ? shut : 'plan_closed' }
    if (Date.now() >= invite.expiresMs) return { refused: 'invite_expired' }
    if (invite.usesLeft === 0) return { refused: 'invite_used' }
    const inviter = view.get(members, invite.by)
    const author = inviter && room.authorFor(inviter)
    const written =
      author &&
      engine.write(
        author,
        'member.admit',
        { name, key, next, peer, vote: invite.vote, role: invite.role },
        'afterSync',
      )
    if (!written || !('entry' in written)) {
      return {
        refused:
          written && 'refusal' in written && written.refusal.code === 'room_full'
            ? 'room_full'
            : 'not_authorized',
      }
    }
    room.remember(inviteKey(secret), { ...invite, usesLeft: invite.usesLeft - 1 })
    member = written.entry.id
  }
  const { ledger } = engine.replica
  const { number, hash } = ledger.head
  await room.synced()
  return {
    founding: present(ledger.find(room.id), 'the first entry').entry.bytes,
    member,
    isReturning,
    seal: number,
    hash,
  }
}
