import { foundingEntry } from '../../engine/setup.ts'
import { MeshError } from '../../errors.ts'
import { planIn } from '../../room/plan-records.ts'
import { EVERYONE, OWNER } from '../../room/roles.ts'
import type { Handlers } from '../call.ts'
import { checkName } from '../lookup.ts'
import { roomView, roomViews } from '../views/people.ts'
import { write } from '../write.ts'

export function checkParticipantName(typed: string): string {
  if (typed !== OWNER && typed !== EVERYONE) return checkName(typed)
  throw new MeshError(
    'bad_name',
    `${typed} is a role in every room, so it cannot be a name`,
    'Choose another.',
  )
}

export const roomHandlers: Handlers<'init' | 'whoami' | `room.${'create' | 'list' | 'use' | 'leave'}`> = {
  init({ name }, { peer: { home } }) {
    const [first = checkParticipantName(name)] = home.settings.participants
    if (first !== name) {
      throw new MeshError(
        'already_initialised',
        `the home at ${home.path} is ${first}'s`,
        `Add a participant with \`mesh agent add ${name}\`, or make another home with --home.`,
      )
    }
    if (home.settings.participants.length === 0) home.change({ participants: [name] })
    return { name, home: home.path }
  },

  whoami(_, call) {
    const { home } = call.peer
    const room = call.isRoomless ? undefined : call.room
    const member = room && call.member
    return {
      name: member?.name ?? call.name,
      home: home.path,
      peer: home.key.key,
      participants: home.settings.participants,
      room: room ? roomView(call.peer, room).name : null,
      id: member && !member.removed ? member.id : null,
      roles: member?.roles.map(({ name }) => name) ?? [],
    }
  },

  async 'room.create'({ name }, call) {
    const { peer } = call
    const { home } = peer
    if (home.settings.rooms.some((room) => room.name === name)) {
      throw new MeshError(
        'name_taken',
        `this home has a room ${name} already`,
        `Use it with: mesh room use ${name}`,
      )
    }
    const body = { room: checkName(name), name: call.name, peer: home.key.key }
    const { signer, next } = home.keyring.addPair()
    const room = await peer.addRoom(foundingEntry({ ...body, next }, signer, Date.now()))
    home.change({ current: room.id })
    peer.presenceIn(room).active(room.id)
    await room.synced()
    return { entry: room.id, settled: true, room: roomView(peer, room) }
  },

  'room.list': (_, { peer }) => ({ rooms: roomViews(peer) }),

  'room.use'({ name }, call) {
    const room = call.roomNamed(name)
    if (planIn(room.settled))
      throw new MeshError(
        'unknown_room',
        `${name} is a plan, not a room`,
        `See it with: mesh plan show --plan ${name}`,
      )
    call.peer.home.change({ current: room.id })
    return { room: roomView(call.peer, room) }
  },

  'room.leave': (input, call) =>
    write(call, input, () => ({ kind: 'member.remove', body: { member: call.me.id, peer: true } })),
}
