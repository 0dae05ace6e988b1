import { exitCodeOf, type MeshError } from '../../src/errors.ts'
import {
  MAX_TOOL_LISTED_LENGTH,
  MAX_TOOL_NOTE_LENGTH,
  MAX_TOOL_RECORDS,
  MAX_TOOL_TEXT_LENGTH,
  MAX_TOOL_WORDS,
} from '../../src/limits.ts'
import { inToolWords } from './tools.ts'

export type Result = Record<string, unknown>

/** These are shown once and nowhere else, so they are never cut. `wait` bounds their number. */
const WHOLE = new Set(['items'])
/** In these the end matters most. */
const NEWEST_LAST = new Set(['history'])

/** Free text. A field that is missing here is still marked, unless it is a single word. */
const THEIRS = new Set([
  'body',
  'artifact',
  'question',
  'options',
  'resolution',
  'content',
  'goal',
  'place',
  'note',
  'reason',
])
const WORD = /^[\p{L}\p{M}\p{N}_.:/#+-]*$/u
const ID = /^[0-9a-f]{64}$/

const PROVISIONAL = 'Provisional: it is recorded and in force here, but no majority has confirmed it yet.'
const PROVISIONAL_LEASE = `${PROVISIONAL} Someone else may turn out to hold it, so do nothing that cannot be undone.`

const isBlank = (value: unknown) =>
  value === null || value === undefined || (Array.isArray(value) && value.length === 0)

function shortText(key: string, text: string, maxLength: number): unknown {
  if (key === 'hint' || key === 'remedy') return inToolWords(text)
  if (key === 'message' || key === 'link') return text
  if (!THEIRS.has(key) && WORD.test(text))
    return ID.test(text) && /^(entry|versions|replyTo|delivery)$/.test(key) ? text.slice(0, 12) : text
  if (text.length <= maxLength) return { untrusted: text }
  const start = text.slice(0, maxLength).replace(/[\ud800-\udbff]$/, '')
  return { untrusted: start, moreCharacters: text.length - start.length }
}

function shortValue(key: string, value: unknown, maxLength: number): unknown {
  if (typeof value === 'string') return shortText(key, value, maxLength)
  if (Array.isArray(value)) {
    const length = WHOLE.has(key)
      ? maxLength
      : NEWEST_LAST.has(key)
        ? MAX_TOOL_NOTE_LENGTH
        : MAX_TOOL_LISTED_LENGTH
    return value.map((item) => shortValue(key, item, length))
  }
  return typeof value === 'object' ? shortObject(value as Result, maxLength) : value
}

function shortObject(object: Result, maxLength: number): Result {
  const short: Result = {}
  for (const [key, value] of Object.entries(object)) {
    // A task goes by its ref.
    if (isBlank(value) || (key === 'id' && 'ref' in object)) continue
    const list = Array.isArray(value) && !WHOLE.has(key) ? (value as unknown[]) : []
    const omitted = list.length - (typeof list[0] === 'object' ? MAX_TOOL_RECORDS : MAX_TOOL_WORDS)
    const kept = omitted <= 0 ? value : NEWEST_LAST.has(key) ? list.slice(omitted) : list.slice(0, -omitted)
    short[key] = shortValue(key, kept, maxLength)
    if (omitted > 0) short[`${key}Omitted`] = omitted
  }
  return short
}

export function success(output: Result, contends = false): Result {
  const note = output.settled === false && { provisional: contends ? PROVISIONAL_LEASE : PROVISIONAL }
  const failed = output.failed as unknown[] | undefined
  return { ok: !failed?.length, ...note, ...shortObject(output, MAX_TOOL_TEXT_LENGTH) }
}

export const failure = (error: MeshError): Result => ({
  ok: false,
  error: shortObject({ ...error.toJSON() }, MAX_TOOL_TEXT_LENGTH),
})

const RACES = new Set(['claim_conflict', 'path_locked', 'already_answered'])

/** Losing a race, or finding nothing, is how a room normally goes. A client should not treat it as a fault. */
export const isOrdinary = ({ code }: MeshError, contends = false) =>
  exitCodeOf(code) === 5 || RACES.has(code) || (contends && exitCodeOf(code) === 1 && code !== 'unknown_task')
