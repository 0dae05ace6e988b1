import { inWords, parseDuration } from '../duration.ts'
import { entryTooLarge, MeshError, type ErrorCode } from '../errors.ts'
import { MAX_DURATION_MS, MAX_ENTRY_BYTES, MAX_LIST_LENGTH } from '../limits.ts'
import { commandOf, specOf, specs, type Checked, type Operation } from './operations.ts'
import { fieldsOf, kebab, spelling, type Field } from './spec.ts'

const DATE_TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|[+-]\d\d:?\d\d)?$/i

/** Each operation's fields, under the names of both JSON and the command line. */
const FIELDS = new Map(
  Object.entries(specs).map(([operation, spec]) => {
    const fields = Object.entries(fieldsOf(spec))
    const byName = new Map(
      fields.flatMap((named) => [named[0], kebab(named[0])].map((name) => [name, named] as const)),
    )
    return [operation, { byName, required: fields.filter(([, field]) => field.required) }]
  }),
)

class Unfit extends Error {
  constructor(
    readonly code: ErrorCode,
    readonly expected: string,
  ) {
    super(expected)
  }
}

const misfit = (code: ErrorCode, message: string, example: string) =>
  new MeshError(code, message, `For example: ${example}`)

/** Checks what a caller gave against the operation's spec. */
export function checkInput<O extends Operation>(operation: O, given: unknown): Checked<O> {
  const { example } = specOf(operation)
  const fail = (code: ErrorCode, message: string) => misfit(code, message, example)
  const fields = FIELDS.get(operation)
  if (!fields || typeof given !== 'object' || given === null)
    throw fail('bad_input', 'the input must be an object')

  const checked: Record<string, unknown> = {}
  for (const givenName of Object.keys(given)) {
    const value = (given as Record<string, unknown>)[givenName]
    if (value === undefined || value === null) continue
    const [name, field] = fields.byName.get(givenName) ?? []
    if (!name || !field)
      throw fail('bad_input', `${commandOf(operation)} has no field "${givenName.slice(0, 64)}"`)
    checked[name] = checkField(name, field, value, example)
  }
  for (const [name, field] of fields.required)
    if (checked[name] === undefined) checkField(name, field, undefined, example)
  return checked as Checked<O>
}

/** Checks one value, or the lack of one. */
export function checkField(name: string, field: Field, value: unknown, example: string): unknown {
  const fail = (code: ErrorCode, message: string) => misfit(code, message, example)
  let checked: unknown
  try {
    checked = value === undefined ? undefined : read(field, value)
  } catch (error) {
    if (!(error instanceof Unfit)) throw error
    throw fail(
      error.code,
      `${spelling(name, field)} must be ${error.expected}, not ${JSON.stringify(value).slice(0, 64)}`,
    )
  }
  if (checked !== undefined) return checked
  if (field.required) {
    const lack = `${spelling(name, field)} is missing or empty`
    throw field.missing ? fail(field.missing.code, `${field.missing.message}: ${lack}`) : fail('usage', lack)
  }
  if (value !== undefined && field.type !== 'text')
    throw fail('bad_input', `${spelling(name, field)} is empty`)
  return undefined
}

/** Gives `undefined` for a value that is only white space. */
function read(field: Field, value: unknown): unknown {
  switch (field.type) {
    case 'word':
      return field.long && typeof value === 'string' ? value : choose(field, word(value))
    case 'text':
    case 'path':
      if (field.type === 'text' && typeof value === 'string' && value.length > MAX_ENTRY_BYTES)
        throw entryTooLarge()
      return text(value).trim() === '' ? undefined : value
    case 'flag':
      if (typeof value !== 'boolean') throw new Unfit('bad_input', 'true or false')
      return value
    case 'integer':
      return integer(field, value)
    case 'duration':
      return duration(value, field.range)
    case 'time':
      return time(value)
    case 'words':
      return list(
        [value]
          .flat()
          .flatMap((item) => text(item).split(/[\s,]+/))
          .map(word),
      )
    case 'texts':
      return list([value].flat().map(word))
    case 'paths':
      return list([value].flat().map((item) => text(item) || undefined))
    case 'objects':
      if (!Array.isArray(value)) throw new Unfit('bad_input', 'a list')
      return value
  }
}

/** Taking text apart costs many times its size, and errors quote it. */
function text(value: unknown): string {
  if (typeof value !== 'string') throw new Unfit('bad_input', 'text')
  if (value.length > MAX_ENTRY_BYTES) throw new Unfit('too_large', `at most ${MAX_ENTRY_BYTES / 1024} KiB`)
  return value
}

/** Composed and decomposed accents look the same, so they must name the same thing. */
const word = (value: unknown) => text(value).trim().normalize('NFC') || undefined

function choose({ choices }: Field, value: string | undefined): string | undefined {
  if (!choices || value === undefined) return value
  const choice = choices.find((choice) => choice.toLowerCase() === value.toLowerCase())
  if (!choice) throw new Unfit('bad_input', `one of ${choices.join(', ')}`)
  return choice
}

function list(items: (string | undefined)[]): string[] | undefined {
  const distinct = [...new Set(items)].filter((item) => item !== undefined)
  if (distinct.length > MAX_LIST_LENGTH) throw new Unfit('too_large', `at most ${MAX_LIST_LENGTH} items`)
  return distinct.length > 0 ? distinct : undefined
}

function integer({ range: [min, max] = [0, Number.MAX_SAFE_INTEGER] }: Field, value: unknown): number {
  const number = typeof value === 'string' && /^[+-]?\d+$/.test(value.trim()) ? Number(value) : value
  if (typeof number === 'number' && Number.isInteger(number) && number >= min && number <= max)
    return number + 0
  throw new Unfit(
    'bad_input',
    max === Number.MAX_SAFE_INTEGER ? `a whole number from ${min}` : `a whole number from ${min} to ${max}`,
  )
}

function duration(value: unknown, [min, max]: readonly [number, number] = [0, MAX_DURATION_MS]): number {
  const ms = typeof value === 'number' ? Math.round(value) : parseDuration(text(value))
  if (ms === undefined) throw new Unfit('bad_duration', 'a duration such as 500ms, 90s, 30m, 2h or 7d')
  if (ms >= min && ms <= max) return ms
  throw new Unfit('bad_duration', `${min > 0 ? 'more than nothing and ' : ''}at most ${inWords(max)}`)
}

function time(value: unknown): { afterMs: number } | { atMs: number } {
  if (typeof value === 'number' || parseDuration(text(value)) !== undefined)
    return { afterMs: duration(value) }
  const [, date, clock, zone = ''] = DATE_TIME.exec(text(value).trim()) ?? []
  const atMs = Date.parse(`${date}T${clock}${zone.toUpperCase()}`)
  // Date.parse reads 30 February as a day in March.
  if (!Number.isNaN(atMs) && new Date(`${date}T00:00Z`).toISOString().startsWith(`${date}`)) return { atMs }
  throw new Unfit('bad_time', 'a duration such as 2h, or a date with a time such as 2027-03-05T18:00')
}
