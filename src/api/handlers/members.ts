import { MeshError } from '../../errors.ts'
import type { EntryId } from '../../log/ids.ts'
import { MAX_VOTERS } from '../../limits.ts'
import { names } from '../../room/names.ts'
import { members, peers, roomOf } from '../../room/records.ts'
import { presentMembers } from '../../room/roles.ts'
import { need } from '../../room/state.ts'
import type { Call, Handlers } from '../call.ts'
import { checkName, memberNamed } from '../lookup.ts'
import { refusalError } from '../refusals.ts'
import { memberView, peerNames, reachablePeers } from '../views/people.ts'
import { write } from '../write.ts'
import { checkParticipantName } from './rooms.ts'
import { futureTime } from './talk.ts'

export function peersNamed({ view }: Call, typed: readonly string[]) {
  const keys = [...new Set(typed.map((name) => memberNamed(view, name).peer))]
  if (keys.length <= MAX_VOTERS) return keys
  throw new MeshError(
    'too_large',
    `a room has at most ${MAX_VOTERS} voters`,
    'Three or five is usual: more only slow each seal down.',
  )
}

export const memberHandlers: Handlers<
  'agent.add' | 'members' | 'members.remove' | 'role' | 'voters' | 'voters.set'
> = {
  async 'agent.add'(input, call) {
    const { home } = call.peer
    const name = checkParticipantName(input.name)
    const enlist = () => {
      const { participants } = home.settings
      if (!participants.includes(name)) home.change({ participants: [...participants, name] })
    }
    if (call.isRoomless) {
      enlist()
      return { name }
    }
    const receipt = await write(call, input, () => {
      const { view, room, me } = call
      if (view.get(names, name) || room.hosted(view).some(({ asked }) => asked === name)) {
        throw refusalError({
          code: 'name_taken',
          message: `${name} is or was a participant or a role in ${me.name}'s room`,
        })
      }
      enlist()
      return { kind: 'agent.add', body: { name, ...home.keyring.addKeys() } }
    })
    return { ...receipt, name: need(call.view, members, receipt.entry as EntryId).name }
  },

  members(_, { peer, room, view }) {
    const reachable = reachablePeers(peer, room)
    return { members: presentMembers(view).map((member) => memberView(room, view, member, reachable)) }
  },

  async 'members.remove'(input, call) {
    const receipt = await write(call, input, () => ({
      kind: 'member.remove',
      body: { member: memberNamed(call.view, input.name).id, peer: input.peer ?? false },
    }))
    const { view } = call
    const target = need(view, members, view.get(names, input.name.replace(/^@/, ''))?.id ?? input.name)
    const removed = input.peer ? view.live(members).filter(({ peer }) => peer === target.peer) : [target]
    return {
      ...receipt,
      removed: removed.map(({ name }) => name),
      evicted: need(view, peers, target.peer).evicted,
    }
  },

  async role(input, call) {
    const { id } = memberNamed(call.view, input.name)
    const { until, remove } = input
    const body = { member: id, role: checkName(input.role) }
    if (remove && until)
      throw new MeshError(
        'usage',
        'give either --until or --remove',
        'For example: mesh role bob reviewer --remove',
      )
    const receipt = await (remove
      ? write(call, input, () => ({ kind: 'role.revoke', body }))
      : write(call, input, () => ({
          kind: 'role.grant',
          body: { ...body, untilMs: until && futureTime(call, until) },
        })))
    const { peer, room, view } = call
    return { ...receipt, member: memberView(room, view, need(view, members, id), reachablePeers(peer, room)) }
  },

  voters(_, { room, view }) {
    const [settled, latest] = [roomOf(room.settled), roomOf(view)]
    return {
      voters: peerNames(view, settled.voters),
      pending: latest.roster === settled.roster ? null : peerNames(view, latest.voters),
    }
  },

  async 'voters.set'(input, call) {
    const receipt = await write(call, input, () => ({
      kind: 'voters.set',
      body: { peers: peersNamed(call, input.names) },
    }))
    return { ...receipt, voters: peerNames(call.view, roomOf(call.view).voters) }
  },
}
