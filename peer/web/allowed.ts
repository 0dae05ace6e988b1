import { isOperation, specOf, type Operation } from '../../src/api/operations.ts'
import type { Bearer } from '../../src/api/pages.ts'
import { fieldsOf } from '../../src/api/spec.ts'
import { MeshError } from '../../src/errors.ts'

const LOOKS = [
  'page.overview',
  'page.board',
  'page.needs',
  'page.evidence',
  'page.files',
  'page.text',
  'show',
  'log',
  'members',
  'fs.cat',
  'fs.diff',
  'fs.log',
  'plan.list',
  'plan.show',
  'plan.prepare',
  'person.show',
] as const satisfies readonly Operation[]

const DEEDS = [
  'announce',
  'claim',
  'renew',
  'release',
  'inform',
  'deliver',
  'accept',
  'reject',
  'cancel',
  'post',
  'inbox',
  'decide.answer',
  'ack',
  'person.keep',
  'plan.create',
  'plan.join',
  'plan.invite',
  'plan.guest',
  'plan.start',
  'plan.answer',
  'plan.sign',
  'plan.receipt',
  'plan.leave',
  'plan.close',
] as const satisfies readonly Operation[]

const FOR_GUESTS = [
  'plan.show',
  'plan.enter',
  'plan.relay',
  'plan.prepare',
  'plan.sign',
] as const satisfies readonly Operation[]

/** They would let a page act for another, open a port, or give up a key. */
const NEVER_GIVEN = ['as', 'guest', 'listen', 'url', 'replace']
const FROM_GUESTS = ['person', 'parts', 'signature', 'act', 'version']

export type PageOperation = (typeof LOOKS | typeof DEEDS | typeof FOR_GUESTS)[number]

/** It may change what other tabs show. */
export const isDeed = (operation: Operation) => (DEEDS as readonly Operation[]).includes(operation)

const refused = (what: string) =>
  new MeshError(
    'not_authorized',
    `this link may not use ${what.slice(0, 64)}`,
    'Use the command line for that.',
  )

/** What a page asked for, as a call for its link's bearer. No field through which a local file is named gets by. */
export function allowedCall({ as, guest }: Bearer, op: unknown, given: unknown): [Operation, object] {
  const allowed: readonly Operation[] = guest ? FOR_GUESTS : [...LOOKS, ...DEEDS]
  if (!isOperation(op) || !allowed.includes(op)) throw refused(String(op))
  const fields = new Map(Object.entries(fieldsOf(specOf(op))))
  const mayGive = (name: string) => {
    const type = fields.get(name)?.type ?? 'path'
    return guest
      ? FROM_GUESTS.includes(name)
      : type !== 'path' && type !== 'paths' && !NEVER_GIVEN.includes(name)
  }
  // A guest's plan and seat are those of the link, whatever its page says.
  const own = guest && { plan: guest.plan, guest: guest.seat }
  const barred = Object.keys(given as object).find(
    (name) => !mayGive(name) && !(own && Object.hasOwn(own, name)),
  )
  if (barred !== undefined) throw refused(`the field ${barred}`)
  return [op, { ...(given as object), as, ...own }]
}

/** A guest has no command line to follow a hint on, and no business with the faults of the host's machine. */
export function forGuest(error: unknown): MeshError {
  const { code, message } = MeshError.from(error)
  const told =
    code === 'disk' || code === 'internal' ? 'the computer that serves this page has a fault' : message
  return new MeshError(code, told, 'If you cannot go on, ask whoever sent you the link.')
}
