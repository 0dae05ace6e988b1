import type { PublicKey } from '../../log/ids.ts'
import { members, peers, type Member } from '../../room/records.ts'
import { need, type State } from '../../room/state.ts'
import type { LocalPeer } from '../local-peer.ts'
import type { OpenRoom } from '../open-room.ts'
import type { MemberView, RoomView } from '../results.ts'
import { timeOf } from './entries.ts'

export const peerNames = (state: State, keys: readonly PublicKey[]) =>
  keys.map((key) => state.get(peers, key)?.name ?? key)

/** This peer, those that it is linked with, and those that they are linked with. */
export function reachablePeers(peer: LocalPeer, { engine }: OpenRoom): Set<PublicKey> {
  const up = [...engine.links].filter(({ isUp }) => isUp)
  return new Set([peer.home.key.key, ...up.flatMap((link) => [link.peer, ...link.neighbours])])
}

export function memberView(
  room: OpenRoom,
  state: State,
  member: Member,
  reachable: ReadonlySet<PublicKey>,
): MemberView {
  const { id, name, roles, signal } = member
  const settled = room.settled.get(members, id)
  return {
    id,
    name,
    peer: need(state, peers, member.peer).name,
    roles: roles.map(({ name }) => name),
    rolesUntil: Object.fromEntries(
      roles.flatMap(({ name, untilMs }) => (untilMs === undefined ? [] : [[name, timeOf(untilMs)]])),
    ),
    condition: signal?.condition ?? null,
    since: signal ? timeOf(signal.sinceMs) : null,
    note: signal?.text ?? null,
    reachable: reachable.has(member.peer),
    settled: settled?.name === name && JSON.stringify(settled.roles) === JSON.stringify(roles),
  }
}

export function roomView({ home }: LocalPeer, room: OpenRoom): RoomView {
  const { rooms, current } = home.settings
  const { id } = room
  return {
    id,
    name: rooms.find((known) => known.id === id)?.name ?? id,
    current: id === current,
    member: room.hosted().length > 0,
  }
}

/** The home's rooms, less those that are plans. */
export const roomViews = (peer: LocalPeer): RoomView[] =>
  peer.home.settings.rooms
    .flatMap(({ id, plan }) => (plan ? [] : (peer.room(id) ?? [])))
    .map((room) => roomView(peer, room))
