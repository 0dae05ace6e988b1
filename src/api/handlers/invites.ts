import { DAY_MS } from '../../limits.ts'
import { reachOf } from '../../net/route.ts'
import type { Handlers } from '../call.ts'
import { makeInvite } from '../inviting.ts'
import { joinRoom } from '../joining.ts'
import { roomView } from '../views/people.ts'

export const inviteHandlers: Handlers<'invite' | 'join'> = {
  invite: ({ code, role, noVote, uses = 1, expires = DAY_MS }, { peer, room, me }) =>
    makeInvite(peer, room, me, { role, vote: !noVote, uses, expiresMs: expires, withCode: code }),

  async join({ link, relay }, call, emit) {
    const { peer } = call
    const wasOnLan = peer.home.settings.lan
    const { room, member, settled } = await joinRoom(call, link, {
      relay,
      emit,
      mayOpenLan: true,
      onAdmitted: ({ id }) => peer.home.change({ current: id }),
    })
    const reach = reachOf({
      addresses: peer.connectivity.network?.addresses,
      relays: peer.connectivity.relays.of(room.id),
    })
    const openedLan = peer.home.settings.lan && !wasOnLan
    return { entry: member.id, settled, name: member.name, room: roomView(peer, room), reach, openedLan }
  },
}
