import { MeshError } from '../errors.ts'
import { MAX_LIST_LENGTH, MAX_NAME_LENGTH, MAX_REF_LENGTH } from '../limits.ts'
import type { EntryId } from '../log/ids.ts'
import { name, names, ref, refs } from '../room/names.ts'
import { members, tasks, type Audience, type Member, type Task } from '../room/records.ts'
import { need, type State } from '../room/state.ts'
import { refusalError } from './refusals.ts'
import { isRole } from '../room/roles.ts'

export function checkName(typed: string): string {
  if (name.safeParse(typed).success) return typed
  throw new MeshError(
    'bad_name',
    `"${typed.slice(0, 80)}" cannot be a name`,
    `Use up to ${MAX_NAME_LENGTH} letters, digits, dots, dashes and underscores, starting with a letter or digit.`,
  )
}

export function checkRef(typed: string): string {
  if (ref.safeParse(typed).success) return typed
  throw new MeshError(
    'bad_name',
    `"${typed.slice(0, 80)}" cannot be a task's ref`,
    `Use up to ${MAX_REF_LENGTH} letters, digits and . _ - : / # +, starting with a letter or digit. The description goes in --body.`,
  )
}

export function taskNamed(state: State, typed: string): Task {
  const task = state.get(tasks, state.get(refs, typed)?.id ?? typed)
  if (task) return task
  throw refusalError({ code: 'unknown_task', message: `there is no task ${typed}` })
}

function findMember(state: State, typed: string): Member | undefined {
  const member = state.get(members, state.get(names, typed)?.id ?? typed)
  return member?.removed ? undefined : member
}

export function memberNamed(state: State, typed: string): Member {
  const member = findMember(state, typed.replace(/^@/, ''))
  if (member) return member
  throw refusalError({ code: 'unknown_name', message: `no participant is called ${typed}` })
}

/** Leaves out what is neither a participant nor a role. */
function knownAmong(state: State, typed: readonly string[]): Audience {
  const ids = typed.map((one) => findMember(state, one)?.id).filter((id): id is EntryId => id !== undefined)
  return { members: ids, roles: typed.filter((one) => isRole(state, one)) }
}

export function audienceNamed(state: State, given: readonly string[]): Audience {
  const typed = given.map((one) => one.replace(/^@/, ''))
  const unknown = typed.find((one) => !findMember(state, one) && !isRole(state, one))
  if (unknown === undefined) return knownAmong(state, typed)
  throw refusalError({ code: 'unknown_name', message: `${unknown} is neither a participant nor a role` })
}

/** Whom a text mentions. An address such as ann@example.org mentions nobody, and a full stop is not part of a name. */
export function mentionsIn(state: State, text: string, also?: EntryId): Audience | undefined {
  if (!also && !text.includes('@')) return undefined
  const found = text.normalize('NFC').matchAll(/(?<![\p{L}\p{N}_])@([\p{L}\p{M}\p{N}_.-]{1,80})/gu)
  const typed = Array.from(found, ([, word = '']) =>
    state.get(names, word) ? word : word.replace(/[.-]+$/, ''),
  )
  const { members: ids, roles } = knownAmong(state, [
    ...new Set([...(also ? [need(state, members, also).name] : []), ...typed]),
  ])
  if (ids.length > MAX_LIST_LENGTH || roles.length > MAX_LIST_LENGTH) {
    throw new MeshError(
      'too_large',
      `a text may mention at most ${MAX_LIST_LENGTH} names`,
      'Mention a role, or @everyone.',
    )
  }
  return ids.length + roles.length > 0 ? { members: ids, roles } : undefined
}
