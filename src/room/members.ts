import * as z from 'zod/mini'
import { MAX_AGENT_DEPTH, MAX_HOSTED, MAX_PEERS } from '../limits.ts'
import { entryId, hash, publicKey, type PublicKey } from '../log/ids.ts'
import { dropLocksOf } from './locks.ts'
import { name, names, takeName } from './names.ts'
import { contract, foundPlan } from './plan-records.ts'
import { members, peers, presentIds, roomOf, rooms, type Member } from './records.ts'
import {
  checkRoleName,
  declareRole,
  dropRole,
  EVERYONE,
  keepsAnOwner,
  OWNER,
  ownersOnly,
  presentMember,
  presentMembers,
} from './roles.ts'
import { refuse, rule, type Moment } from './rule.ts'
import { update, type State } from './state.ts'
import { reopen, tasksHeldBy } from './task-state.ts'
import { presentPeers, replaceVoters, votersWithout } from './voters.ts'

const hostedBy = (state: State, key: PublicKey) => presentMembers(state).filter(({ peer }) => peer === key)

/** A key, and the commitment to the only key that may replace it. */
const keys = { key: publicKey, next: hash }
export const introduction = z.object(keys)

function enrol({ state, id, position }: Moment, asked: string, peer: PublicKey, role?: string): string {
  if (role !== undefined) declareRole(state, role)
  const name = takeName(state, names, asked, id)
  const roles = role === undefined ? [] : [{ name: role }]
  state.set(members, id, { id, name, asked, peer, position, signer: id, roles, removed: false })
  state.set(presentIds, id, id)
  return name
}

export const founding = z.strictObject({
  room: name,
  name,
  peer: publicKey,
  plan: z.optional(contract),
  ...keys,
})

/** The first entry has no author to check: it makes the room, its owner and its only voter. */
export function found(body: z.infer<typeof founding>, moment: Moment): void {
  const { state, position } = moment
  declareRole(state, EVERYONE)
  const name = enrol(moment, body.name, body.peer, OWNER)
  state.set(peers, body.peer, {
    key: body.peer,
    name,
    position,
    ready: true,
    candidate: true,
    evicted: false,
  })
  state.set(rooms, '', { name: body.room, voters: [body.peer], roster: 0 })
  if (body.plan) foundPlan(body.plan, moment)
}

export const admit = rule(
  { name, peer: publicKey, vote: z.boolean(), role: z.optional(name), ...keys },
  (body, act) => {
    const { state, position } = act
    const refusal =
      ownersOnly(act, 'admit a peer') ??
      (body.role === undefined ? undefined : checkRoleName(state, body.role))
    if (refusal) return refusal
    if (state.get(peers, body.peer)?.evicted === false)
      return refuse('already_member', 'that peer is in the room already')
    if (presentPeers(state).length >= MAX_PEERS)
      return refuse('room_full', `a room holds at most ${MAX_PEERS} peers`)
    const name = enrol(act, body.name, body.peer, body.role)
    return state.set(peers, body.peer, {
      key: body.peer,
      name,
      position,
      ready: false,
      candidate: body.vote,
      evicted: false,
    })
  },
)

export const addAgent = rule({ name, ...keys }, (body, act) => {
  if (hostedBy(act.state, act.author.peer).length >= MAX_HOSTED)
    return refuse('room_full', `a peer hosts at most ${MAX_HOSTED} participants`)
  const depth = (act.author.sponsor?.depth ?? 0) + 1
  if (depth > MAX_AGENT_DEPTH)
    return refuse('room_full', `agents may add agents at most ${MAX_AGENT_DEPTH} deep`)
  enrol(act, body.name, act.author.peer)
  return update(act.state, members, act.id, { sponsor: { id: act.author.id, depth } })
})

/** Signed by the key that it reveals. Admission has checked that the author had committed to that key. */
export const rotateKey = rule(keys, (_, { state, author, id }) => {
  update(state, members, author.id, { signer: id })
})

/** Owners remove anyone, and anyone may leave. A peer goes with its last participant. */
export const remove = rule({ member: entryId, peer: z.boolean() }, (body, act) => {
  const { state, author } = act
  const target = presentMember(state, body.member)
  if ('code' in target) return target
  const hosted = hostedBy(state, target.peer)
  const leaving = body.peer ? hosted : [target]
  const evicts = leaving.length === hosted.length
  // Only a peer's first participant takes the others along: an agent cannot end its person's membership.
  const leaves = target.id === author.id && (leaving.length === 1 || hosted[0]?.id === author.id)
  const refusal =
    (leaves ? undefined : ownersOnly(act, 'remove a participant')) ?? keepsAnOwner(state, leaving)
  if (refusal) return refusal
  const voters = evicts ? votersWithout(state, target.peer, author.peer) : roomOf(state).voters
  if (voters.length === 0) return refuse('no_voter', 'the room would have no voter left')

  for (const member of leaving) dismiss(member, act)
  if (voters !== roomOf(state).voters) replaceVoters(state, voters)
  return update(state, peers, target.peer, { evicted: evicts })
})

function dismiss({ id, roles }: Member, moment: Moment): void {
  for (const role of roles) dropRole(moment.state, id, role.name)
  for (const task of tasksHeldBy(moment.state, id)) reopen(task, moment)
  dropLocksOf(moment.state, id)
  update(moment.state, members, id, { removed: true })
  moment.state.set(presentIds, id, undefined)
}
