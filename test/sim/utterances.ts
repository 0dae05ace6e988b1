import { DAY_MS } from '../../src/limits.ts'
import type { EntryId } from '../../src/log/ids.ts'
import type { Body } from '../../src/room/performatives.ts'
import * as records from '../../src/room/records.ts'
import { OWNER, presentMembers } from '../../src/room/roles.ts'
import type { State, Table } from '../../src/room/state.ts'
import { presentPeers } from '../../src/room/voters.ts'
import type { RoomKind } from '../room/kinds.ts'
import { fileUtterances } from './file-utterances.ts'
import type { Peer } from './peer.ts'
import type { Random } from './random.ts'

/** A participant about to speak, and the state that it goes by. */
export interface Speaker {
  readonly peer: Peer
  readonly member: records.Member
  readonly view: State
  readonly random: Random
}

/** In an order that does not depend on how the engine happens to keep them. */
const anyOf = <T extends { id: string }>(
  { view, random }: Speaker,
  table: Table<T>,
  suits: (record: T) => boolean = () => true,
) =>
  random.pickIfAny(
    view
      .live(table)
      .filter(suits)
      .sort((a, b) => (a.id < b.id ? -1 : 1)),
  )

const anyMember = ({ view, random }: Speaker) => random.pick(presentMembers(view))
const anyRole = ({ random }: Speaker) => random.pick([OWNER, 'reviewer'])
const soon = ({ random }: Speaker) => random.between(100, 1500)

const anyAudience = (speaker: Speaker): records.Audience =>
  speaker.random.chance(0.3)
    ? { members: [anyMember(speaker).id], roles: [] }
    : { members: [], roles: [speaker.random.pick(['everyone', 'everyone', OWNER, 'reviewer'])] }

/** A body about some task in one of these states, if there is such a task. */
const about =
  <B>(states: readonly records.TaskState[], rest: (task: records.Task, speaker: Speaker) => B) =>
  (speaker: Speaker): (B & { task: EntryId }) | undefined => {
    const task = anyOf(speaker, records.tasks, ({ state }) => states.includes(state))
    return task && { task: task.id, ...rest(task, speaker) }
  }

const claimOf = ({ lease, lapsed }: records.Task) => (lease ?? lapsed)?.claim
const OPEN = ['ANNOUNCED', 'CLAIMED', 'DELIVERED'] as const

/** Something plausible to say of each kind. A new performative does not compile until it is here. */
export const utterances: { [K in RoomKind]: (speaker: Speaker) => Body<K> | undefined } = {
  ...fileUtterances,
  request: (speaker) => ({ text: 'hello', mentions: anyAudience(speaker) }),
  inform: about(OPEN, () => ({ text: 'under way' })),
  announce: (speaker) => {
    const { random } = speaker
    const dependency = random.chance(0.15) ? anyOf(speaker, records.tasks) : undefined
    return {
      ref: random.pick(['login', 'docs']),
      text: 'to do',
      verdictBy: anyAudience(speaker),
      leaseMs: soon(speaker),
      unclaimedMs: random.chance(0.3) ? soon(speaker) : DAY_MS,
      priority: 0,
      dependsOn: dependency ? [dependency.id] : [],
    }
  },
  claim: about(['ANNOUNCED'], (_, speaker) => (speaker.random.chance(0.3) ? { leaseMs: soon(speaker) } : {})),
  renew: about(['CLAIMED'], (task, speaker) => ({
    claim: claimOf(task),
    leaseMs: speaker.random.chance(0.3) ? soon(speaker) : undefined,
  })),
  release: about(['CLAIMED'], (task, { member }) => ({
    claim: claimOf(task),
    force: task.lease?.holder !== member.id,
  })),
  deliver: about(['CLAIMED'], (task) => ({ claim: claimOf(task), artifact: 'the work' })),
  accept: about(['DELIVERED'], ({ delivery }) => ({ delivery })),
  reject: about(['DELIVERED'], ({ delivery }) => ({ delivery, text: 'not yet' })),
  cancel: about(OPEN, () => ({})),
  signal: ({ random }) => ({ condition: random.pick(['working', 'stuck', 'gone'] as const), auto: false }),
  'decide.request': (speaker) => ({
    text: 'which?',
    by: anyAudience(speaker),
    deadlineMs: speaker.peer.engine.reach.nowMs() + soon(speaker),
    options: ['this', 'that'],
  }),
  'decide.resolve': (speaker) => {
    const question = anyOf(speaker, records.questions)
    return question && { question: question.id, resolution: speaker.random.pick(question.options) }
  },
  'escalate.ack': (speaker) => {
    const escalation = anyOf(speaker, records.escalations)
    return escalation && { subject: escalation.subject, id: escalation.id }
  },
  'key.rotate': ({ peer, member }) => peer.rotationFor(member),
  // A peer that never turns up. Those that do are invited by the workload.
  'member.admit': ({ peer }) => ({ name: 'absent', peer: peer.newKeys().key, vote: true, ...peer.newKeys() }),
  'member.remove': (speaker) => ({ member: anyMember(speaker).id, peer: speaker.random.chance(0.5) }),
  'agent.add': ({ peer }) => ({ name: 'agent', ...peer.newKeys() }),
  'role.grant': (speaker) => {
    const role = anyRole(speaker)
    const untilMs = role === OWNER ? undefined : speaker.peer.engine.reach.nowMs() + soon(speaker)
    return { member: anyMember(speaker).id, role, untilMs }
  },
  'role.revoke': (speaker) => {
    const { id, roles } = anyMember(speaker)
    return { member: id, role: speaker.random.pickIfAny(roles)?.name ?? anyRole(speaker) }
  },
  'peer.ready': ({ view, member }) => ({ moved: view.get(records.peers, member.peer)?.moved?.entry }),
  'peer.moved': () => ({}),
  'voters.set': ({ view, random }) => {
    const ready = random.shuffled(presentPeers(view).filter(({ ready }) => ready))
    return { peers: ready.slice(0, random.pick([1, 2, 3, 3, 3, 4, 5])).map(({ key }) => key) }
  },
}
