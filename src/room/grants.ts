import * as z from 'zod/mini'
import { MAX_LIST_LENGTH } from '../limits.ts'
import { entryId, hash, listOf } from '../log/ids.ts'
import {
  accesses,
  boxes,
  files,
  folderSecrets,
  GRADES,
  isWithin,
  locks,
  place,
  ROOT,
  secretKey,
  subject,
  upwardFrom,
  type Access,
  type Grade,
  type Place,
  type Subject,
} from './file-records.ts'
import { members, signingKeys, type Member } from './records.ts'
import { checkAudience, EVERYONE, holdsRole, ownersOnly } from './roles.ts'
import { refuse, rule, type Act, type Refusal } from './rule.ts'
import { need, type State } from './state.ts'

/** A new room lets everyone write everywhere. */
const OPEN_ROOT: Access = {
  path: ROOT,
  name: ROOT,
  grants: [{ subject: { role: EVERYONE }, grade: 'write' }],
}

export const accessAt = (state: State, path: string) =>
  state.get(accesses, path) ?? (path === ROOT ? OPEN_ROOT : undefined)

export const isAtLeast = (grade: Grade, needed: Grade) => GRADES.indexOf(grade) >= GRADES.indexOf(needed)

const isEveryone = (subject: Subject) => 'role' in subject && subject.role === EVERYONE
const isSame = (a: Subject, b: Subject) =>
  'role' in a ? 'role' in b && a.role === b.role : 'member' in b && a.member === b.member

/** The most specific path wins. On one path a name or role goes before everyone, and then the higher grade. */
function grantedTo(
  state: State,
  member: Member,
  path: string,
  atMs: number,
): { grade: Grade; isOwn: boolean } {
  const covers = (subject: Subject) =>
    'role' in subject ? holdsRole(member, subject.role, atMs) : subject.member === member.id
  for (const above of member.removed ? [] : upwardFrom(path)) {
    const grants = accessAt(state, above)?.grants.filter(({ subject }) => covers(subject)) ?? []
    const own = grants.filter(({ subject }) => !isEveryone(subject))
    const grade = GRADES.findLast((grade) =>
      (own.length > 0 ? own : grants).some((grant) => grant.grade === grade),
    )
    if (grade) return { grade, isOwn: own.length > 0 }
  }
  return { grade: 'none', isOwn: false }
}

/** As one of everyone, an agent has no more than whoever added it. Otherwise adding one would undo any restriction. */
export function gradeOf(state: State, member: Member, path: string, atMs: number): Grade {
  const { grade, isOwn } = grantedTo(state, member, path, atMs)
  if (isOwn || !member.sponsor) return grade
  const most = gradeOf(state, need(state, members, member.sponsor.id), path, atMs)
  return isAtLeast(most, grade) ? grade : most
}

/** The private folder that a path is inside of. A folder is not inside itself: its own name is public. */
export function privateFolderOver(state: State, path: string): Access | undefined {
  return upwardFrom(path)
    .slice(1)
    .map((above) => state.get(accesses, above))
    .find((access) => access?.private)
}

/** The author may do this there, and named the place as it must be named. */
export function checkGrade(
  { state, author, timeMs }: Act,
  { path, folder }: Place,
  needed: Grade,
): Refusal | undefined {
  if (privateFolderOver(state, path)?.private?.id !== folder) {
    return refuse(
      'folder_changed',
      'a folder above it was made private, or turned out not to be, while this was written',
    )
  }
  const grade = gradeOf(state, author, path, timeMs)
  return isAtLeast(grade, needed)
    ? undefined
    : refuse('not_authorized', `${author.name} has grade ${grade} there, and needs ${needed}`)
}

const unkeepable = (why: string) => refuse('grant_not_keepable', why)

/** Every peer holds the whole log, so less than read can be kept only by encrypting a folder from its start. */
function checkKeepable(state: State, path: string, to: Subject, grade: Grade): Refusal | undefined {
  if (privateFolderOver(state, path))
    return unkeepable(
      'a private folder has one set of keys, so grants go on the folder itself and not inside it',
    )
  if (isAtLeast(grade, 'read') || accessAt(state, path)?.private) return undefined
  if (!isEveryone(to))
    return unkeepable(
      'every peer holds what is not in a private folder, so nobody can be kept from reading it',
    )
  const inside = [
    ...state.live(files),
    ...state.live(locks),
    ...state.live(accesses).filter((other) => other.path !== path),
  ]
  return inside.some((other) => isWithin(other.path, path))
    ? unkeepable('only a folder with no files, locks or grants in it can be made private')
    : undefined
}

export const grant = rule(
  { path: place.path, name: place.name, subject, grade: z.enum(GRADES), nameKey: z.optional(hash) },
  ({ path, name, subject, grade, nameKey }, act) => {
    const { state, author, id } = act
    const named =
      'role' in subject ? { members: [], roles: [subject.role] } : { members: [subject.member], roles: [] }
    const refusal =
      ownersOnly(act, 'grant access') ??
      checkAudience(state, named) ??
      checkKeepable(state, path, subject, grade)
    if (refusal) return refusal
    const access = accessAt(state, path) ?? { path, name, grants: [] }
    const others = access.grants.filter((other) => !isSame(other.subject, subject))
    if (others.length >= MAX_LIST_LENGTH)
      return refuse('room_full', `a path has at most ${MAX_LIST_LENGTH} grants`)
    if (isAtLeast(grade, 'read') || access.private)
      return state.set(accesses, path, { ...access, grants: [...others, { subject, grade }] })

    if (!nameKey)
      return refuse(
        'folder_changed',
        'the folder was not private after all, and this grant brings no key for it',
      )
    // Whoever makes a folder private has its only key, and so starts as its writer.
    const maker = { member: author.id }
    const grants = [
      ...others.filter((other) => !isSame(other.subject, maker)),
      { subject, grade },
      { subject: maker, grade: 'write' as const },
    ]
    const secret = { id: nameKey, needs: 'see', folder: path } as const
    state.set(folderSecrets, secretKey(secret), { ...secret, sentTo: [] })
    return state.set(accesses, path, { ...access, grants, private: { id, nameKey } })
  },
)

export const revoke = rule({ path: place.path, name: place.name, subject }, ({ path, subject }, act) => {
  const refusal = ownersOnly(act, 'revoke access')
  if (refusal) return refusal
  const access = accessAt(act.state, path)
  const grants = access?.grants.filter((other) => !isSame(other.subject, subject)) ?? []
  if (!access || grants.length === access.grants.length)
    return refuse('unknown_grant', 'there is no such grant on that path')
  if (isEveryone(subject) && (path === ROOT || access.private))
    return unkeepable('the root and each private folder must say what everyone may do')
  return act.state.set(accesses, path, grants.length > 0 ? { ...access, grants } : undefined)
})

/** Hands keys of a private folder to those who may have them, each sealed to one signing key. */
export const shareSecrets = rule(
  {
    path: place.path,
    boxes: listOf(
      z.strictObject({
        secret: hash,
        needs: z.enum(['see', 'read']),
        to: entryId,
        box: z.string().check(z.maxLength(128)),
      }),
      MAX_LIST_LENGTH,
    ),
  },
  ({ path: folder, boxes: sent }, { state, author, timeMs }) => {
    const mayHold = (member: Member | undefined, needs: Grade) =>
      member && isAtLeast(gradeOf(state, member, folder, timeMs), needs)
    if (!state.get(accesses, folder)?.private) return refuse('folder_changed', 'that is not a private folder')
    if (!sent.every(({ needs }) => mayHold(author, needs)))
      return refuse('not_authorized', `${author.name} may not hold those keys`)
    for (const { secret: id, needs, to, box } of sent) {
      // A box sent ahead of a grant would pass for the real one, which would then never be sent.
      if (!mayHold(state.get(members, state.get(signingKeys, to)?.member ?? ''), needs)) continue
      const key = secretKey({ id, needs, folder })
      const sentTo = state.get(folderSecrets, key)?.sentTo ?? []
      if (!sentTo.includes(to)) state.set(folderSecrets, key, { id, needs, folder, sentTo: [...sentTo, to] })
      boxes.append(state, `${to}:${key}`, box)
    }
    return undefined
  },
)
