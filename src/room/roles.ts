import * as z from 'zod/mini'
import { MAX_LIST_LENGTH } from '../limits.ts'
import { timeMs } from '../log/entry.ts'
import { entryId, listOf, type EntryId } from '../log/ids.ts'
import { deadlineKey, schedule, unschedule } from './deadlines.ts'
import { name, names } from './names.ts'
import { byPosition, members, presentIds, type Audience, type Member } from './records.ts'
import { refuse, rule, type Act, type Refusal } from './rule.ts'
import { need, update, type State } from './state.ts'

export const OWNER = 'owner'
/** Reserved, so that nobody can pass for all participants. */
export const EVERYONE = 'everyone'

export const audience = z.strictObject({
  members: listOf(entryId, MAX_LIST_LENGTH),
  roles: listOf(name, MAX_LIST_LENGTH),
})

export const presentMembers = (state: State) =>
  state
    .live(presentIds)
    .map((id) => need(state, members, id))
    .sort(byPosition)

export const holdsRole = (member: Member, role: string, atMs: number) =>
  role === EVERYONE || member.roles.some(({ name, untilMs = Infinity }) => name === role && atMs < untilMs)

export const isAmong = (member: Member, { members, roles }: Audience, atMs: number) =>
  members.includes(member.id) || roles.some((role) => holdsRole(member, role, atMs))

export const isOwner = (member: Member) => member.roles.some(({ name }) => name === OWNER)

export const namesIn = (state: State, audience: Audience) => [
  ...audience.members.map((id) => need(state, members, id).name),
  ...audience.roles,
]

export function ownersOnly({ author }: Act, deed: string): Refusal | undefined {
  return isOwner(author)
    ? undefined
    : refuse('not_authorized', `only an owner may ${deed}, and ${author.name} is not one`)
}

export function onlyAmong(
  { state, author, timeMs }: Act,
  allowed: Audience,
  deed: string,
): Refusal | undefined {
  if (isAmong(author, allowed, timeMs)) return undefined
  return refuse('not_authorized', `only ${namesIn(state, allowed).join(' or ')} may ${deed}`)
}

export const isRole = (state: State, name: string) =>
  state.get(names, name) !== undefined && !state.get(names, name)?.id

/** Someone must be named, and all who are must exist. */
export function checkAudience(state: State, { members: ids, roles }: Audience): Refusal | undefined {
  if (
    ids.length + roles.length > 0 &&
    ids.every((id) => state.get(members, id)) &&
    roles.every((role) => isRole(state, role))
  )
    return undefined
  return refuse('unknown_name', 'it names someone who is neither a participant nor a role')
}

export function checkRoleName(state: State, role: string): Refusal | undefined {
  if (role === EVERYONE)
    return refuse('name_taken', `${EVERYONE} means all participants, so it cannot be given or taken`)
  return (
    state.get(names, role)?.id && refuse('name_taken', `${role} is a participant, so it cannot be a role`)
  )
}

export function keepsAnOwner(state: State, losing: readonly Member[]): Refusal | undefined {
  const remains = (member: Member) => isOwner(member) && !losing.some(({ id }) => id === member.id)
  return presentMembers(state).some(remains)
    ? undefined
    : refuse('last_owner', 'the room would have no owner left')
}

export function declareRole(state: State, role: string): void {
  if (!state.get(names, role)) state.set(names, role, {})
}

export function dropRole(state: State, member: EntryId, role: string): void {
  update(state, members, member, {
    roles: need(state, members, member).roles.filter(({ name }) => name !== role),
  })
  unschedule(state, deadlineKey(member, role))
}

export function presentMember(state: State, id: EntryId): Member | Refusal {
  const member = state.get(members, id)
  return member && !member.removed
    ? member
    : refuse('unknown_name', `${member?.name ?? 'that one'} is not in the room`)
}

export const grantRole = rule(
  { member: entryId, role: name, untilMs: z.optional(timeMs) },
  ({ role, untilMs, ...body }, act) => {
    const { state } = act
    const member = presentMember(state, body.member)
    if ('code' in member) return member
    const refusal = ownersOnly(act, 'give roles') ?? checkRoleName(state, role)
    if (refusal) return refusal
    if (role === OWNER && untilMs !== undefined)
      return refuse('last_owner', 'ownership cannot lapse, or the room might have no owner left')
    const others = member.roles.filter(({ name }) => name !== role)
    if (others.length >= MAX_LIST_LENGTH)
      return refuse('room_full', `${member.name} has ${MAX_LIST_LENGTH} roles, which is the most`)

    declareRole(state, role)
    update(state, members, member.id, { roles: [...others, { name: role, untilMs }] })
    if (untilMs === undefined) return unschedule(state, deadlineKey(member.id, role))
    return schedule(state, { kind: 'role', subject: member.id, role, atMs: untilMs })
  },
)

export const revokeRole = rule({ member: entryId, role: name }, ({ role, ...body }, act) => {
  const member = presentMember(act.state, body.member)
  if ('code' in member) return member
  const refusal =
    ownersOnly(act, 'take roles') ?? (role === OWNER ? keepsAnOwner(act.state, [member]) : undefined)
  if (refusal) return refusal
  if (!member.roles.some(({ name }) => name === role))
    return refuse('unknown_name', `${member.name} has no role ${role}`)
  return dropRole(act.state, member.id, role)
})
