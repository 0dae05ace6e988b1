import { MeshError } from '../errors.ts'
import { DAY_MS } from '../limits.ts'
import { plain } from './hours.ts'
import { showWallDay } from './show-time.ts'
import { wallDate } from './wall-time.ts'

const MONTHS = 'january february march april may june july august september october november december'.split(
  ' ',
)
const WEEKDAYS = 'sunday monday tuesday wednesday thursday friday saturday'.split(' ')
const HALF_YEAR_MS = 183 * DAY_MS

/** The wall times at which the first and the last day begin. */
export interface Dates {
  readonly firstMs: number
  readonly lastMs: number
}

type Parts = [year: number | undefined, month: number, day: number]

const refusal = (typed: string, cause: string) =>
  new MeshError(
    'bad_time',
    `"${typed}" ${cause}`,
    'Write a date like 2027-03-05 or "5 March", and several like 2027-03-05..2027-03-07.',
  )

const placeIn = (names: string[], word = '') =>
  word.length < 3 ? -1 : names.findIndex((name) => name.startsWith(word))

function partsOf(text: string): Parts | undefined {
  if (/^\d{4}([-/.])\d\d?\1\d\d?$/.test(text)) return text.split(/\D/).map(Number) as Parts
  if (/^\d\d?([-/.])\d\d?\1\d{4}$/.test(text)) {
    const [one = 0, other = 0, year] = text.split(/\D/).map(Number)
    if (one !== other && one <= 12 && other <= 12)
      throw refusal(text, 'could have the day or the month first')
    return [year, Math.min(one, other), Math.max(one, other)]
  }
  const [, day, word, year] =
    /^(\d\d?)(?:st|nd|rd|th|\.)?[ -]?([a-z]+)\.?(?:,?[ -](\d{4}))?$/.exec(
      text.replace(/^([a-z]+)\.? ?(\d\d?)(?:st|nd|rd|th)?\b/, '$2 $1'),
    ) ?? []
  const month = placeIn(MONTHS, word) + 1
  return month > 0 ? [year === undefined ? undefined : Number(year), month, Number(day)] : undefined
}

/** A weekday is the first from `nearMs` on, and a date without a year is in its year unless that is half a year gone. */
function readDate(text: string, todayMs: number, nearMs: number): number {
  if (text === 'today') return todayMs
  if (text === 'tomorrow') return todayMs + DAY_MS
  const near = new Date(nearMs)
  const [, word, rest = ''] = /^([a-z]+)\.?,? ?(.*)$/.exec(text) ?? []
  const weekday = placeIn(WEEKDAYS, word)
  if (weekday >= 0 && rest === '') return nearMs + ((weekday - near.getUTCDay() + 7) % 7) * DAY_MS

  const parts = partsOf(weekday >= 0 ? rest : text)
  if (!parts) throw refusal(text, 'is not a date that can be read')
  const [year, month, day] = parts
  const thisYear = near.getUTCFullYear()
  const longGone = Date.UTC(thisYear, month - 1, day) < nearMs - HALF_YEAR_MS
  const dateMs = wallDate(year ?? thisYear + Number(longGone), month, day)
  if (dateMs === undefined) throw refusal(text, 'is a day that does not exist')
  if (weekday >= 0 && new Date(dateMs).getUTCDay() !== weekday)
    throw refusal(text, `has the wrong weekday: that day is ${showWallDay(dateMs)}`)
  return dateMs
}

/** Reads one date or `FROM..TO`, both days included. */
export function parseDates(typed: string, todayMs: number): Dates {
  const [first = '', last = first, ...more] = plain(typed).split(
    / ?\.{2,3} ?| (?:-|to|until) |(?<=^\d{4}-\d\d-\d\d)[-/](?=\d{4})|(?<=^[a-z]+)-(?=[a-z]+$)/,
  )
  if (more.length > 0 || !first || !last) throw refusal(typed, 'is neither one date nor a first and a last')
  const firstMs = readDate(first, todayMs, todayMs)
  const lastMs = readDate(last, todayMs, firstMs)
  if (lastMs < firstMs) throw refusal(typed, 'ends before it begins')
  return { firstMs, lastMs }
}
