import type { Author } from '../../src/engine/replica.ts'
import type { Body } from '../../src/room/performatives.ts'
import { tasks, type Member } from '../../src/room/records.ts'
import { ROOM_KINDS, type RoomKind } from '../room/kinds.ts'
import { Peer } from './peer.ts'
import { utterances } from './utterances.ts'
import type { World } from './world.ts'

/** So few that racers meet on the same one. */
const MAX_OPEN_TASKS = 3
const NAMES = ['ann', 'bob', 'cy', 'di', 'ed', 'flo', 'gus']

export const KINDS = ROOM_KINDS

const WEIGHTS: Record<RoomKind, number> = {
  request: 1,
  inform: 3,
  announce: 12,
  claim: 20,
  renew: 10,
  release: 4,
  deliver: 20,
  accept: 10,
  reject: 12,
  cancel: 1,
  signal: 2,
  'decide.request': 2,
  'decide.resolve': 4,
  'file.write': 5,
  'file.delete': 2,
  'file.lock': 6,
  'file.unlock': 3,
  'file.request': 1,
  'file.grant': 5,
  'file.revoke': 3,
  'file.keys': 4,
  'escalate.ack': 4,
  'key.rotate': 4,
  'member.admit': 1,
  'member.remove': 2,
  'agent.add': 1,
  'role.grant': 4,
  'role.revoke': 2,
  'peer.ready': 1,
  'peer.moved': 1,
  'voters.set': 3,
}

export interface Speech {
  readonly author: Author
  readonly kind: RoomKind
  readonly body: Body<RoomKind>
}

/** What honest participants do, each going by what its own peer shows. */
export class Workload {
  private named = 0

  constructor(private readonly world: World) {}

  newcomer(): Peer {
    return new Peer(NAMES[this.named++] ?? `peer${this.named}`, this.world)
  }

  /** Everyone who is up tries the same kind of thing at the same moment. */
  race(): void {
    const kind = this.world.random.weighted(WEIGHTS)
    for (const peer of this.world.running) if (this.world.random.chance(0.7)) this.say(peer, kind)
  }

  /** Someone says something, trying a few times for what its peer allows. */
  act(): void {
    const { random, running } = this.world
    for (let tries = 0; tries < 5 && running.length > 0; tries++)
      if (this.say(random.pick(running), random.weighted(WEIGHTS))) return
  }

  join(): void {
    const { random, running } = this.world
    const inviter = random.pickIfAny(running.filter((peer) => peer.owner()))
    if (inviter) this.world.invite(inviter, this.newcomer(), random.chance(0.9))
  }

  speech(peer: Peer, kind = this.world.random.weighted(WEIGHTS), as?: Member): Speech | undefined {
    const { random } = this.world
    const member = as ?? random.pickIfAny(peer.hosted())
    const view = peer.engine.view()
    if (!member || (kind === 'announce' && view.live(tasks).length >= MAX_OPEN_TASKS)) return undefined
    const body = utterances[kind]({ peer, member, view, random })
    return body && { author: peer.authorFor(member, kind), kind, body }
  }

  private say(peer: Peer, kind: RoomKind): boolean {
    const speech = this.speech(peer, kind)
    return (
      speech !== undefined &&
      'entry' in peer.write(speech.author, kind, speech.body, kind === 'claim' ? 'now' : 'batched')
    )
  }
}
