import { isOperation, specOf, type Operation } from '../../src/api/operations.ts'
import type { Bearer } from '../../src/api/pages.ts'
import { fieldsOf } from '../../src/api/spec.ts'
import { MeshError } from '../../src/errors.ts'

const LOOKS = [
  'page.overview',
  'page.board',
  'page.needs',
  'page.evidence',
  'page.text',
  'show',
  'log',
  'members',
  'fs.ls',
  'fs.cat',
  'fs.diff',
  'fs.log',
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
] as const satisfies readonly Operation[]

export type PageOperation = (typeof LOOKS | typeof DEEDS)[number]

/** It may change what other tabs show. */
export const isDeed = (operation: Operation) => (DEEDS as readonly Operation[]).includes(operation)

const refused = (what: string) =>
  new MeshError(
    'not_authorized',
    `this link may not use ${what.slice(0, 64)}`,
    'Use the command line for that.',
  )

/** What a page asked for, as a call for its link's bearer. No field through which a local file is named gets by. */
export function allowedCall(bearer: Bearer, op: unknown, given: unknown): [Operation, object] {
  const allowed: readonly Operation[] = bearer.guest ? [] : [...LOOKS, ...DEEDS]
  if (!isOperation(op) || !allowed.includes(op)) throw refused(String(op))
  const fields = new Map(Object.entries(fieldsOf(specOf(op))))
  for (const name of Object.keys(given as object)) {
    const type = fields.get(name)?.type
    if (type === undefined || type === 'path' || type === 'paths' || name === 'as')
      throw refused(`the field ${name}`)
  }
  return [op, { ...(given as object), as: bearer.as }]
}
