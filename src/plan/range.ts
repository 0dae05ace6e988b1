import { MeshError } from '../errors.ts'
import { DAY_MS } from '../limits.ts'
import { parseDates } from './dates.ts'
import { parseHours, plain } from './hours.ts'
import { instantsOf, midnightOf, sinceMidnightMs, whenClocksReach } from './wall-time.ts'
import { offsetsOf } from './zone.ts'

/** From its start up to, but without, its end. */
export interface Span {
  readonly startMs: number
  readonly endMs: number
}

export const overlap = (one: Span, other: Span) => one.startMs < other.endMs && other.startMs < one.endMs

const DATE = String.raw`\d{4}-\d\d?-\d\d?`
const TIME = new RegExp(
  String.raw`^(${DATE})[t ]([01]?\d|2[0-4]):([0-5]\d)(?::([0-5]\d)(?:\.\d+)?)? ?(?:(z)|([+-])(0\d|1[0-4])(?::?([0-5]\d))?)?$`,
)
const WHOLE_DAYS = new RegExp(String.raw`^${DATE}(\D+${DATE})?$`)
const DATE_AND_HOURS = new RegExp(String.raw`^(${DATE})(?:t|,? )((?!.*${DATE}).+)$`)

const FORMS =
  'Write it like 2027-03-05T18:00..2027-03-05T19:30, "2027-03-05 6pm-9pm", or 2027-03-05 for a whole day.'

/** These dates all have their year, so they do not depend on today. */
const datesOf = (text: string) => parseDates(text, 0)

/** Reads two times, a date with hours, or whole days: in `zone`, unless a time has its offset. */
export function parseRange(typed: string, zone: string): Span {
  const refusal = (cause: string, hint = FORMS) =>
    new MeshError('bad_time', `the range "${typed}" ${cause}`, hint)
  const offsets = offsetsOf(zone)
  const local = (wallMs: number): number => {
    if (wallMs === midnightOf(wallMs)) return whenClocksReach(wallMs, offsets)
    const [timeMs, again] = instantsOf(wallMs, offsets)
    if (timeMs !== undefined && again === undefined) return timeMs
    throw refusal(
      `names a time that the clocks in ${zone} ${again === undefined ? 'skip' : 'show twice'}`,
      'Give both ends with their offsets, as in 2027-10-31T02:30+02:00..2027-10-31T04:00+01:00.',
    )
  }
  const instant = (side: string): number => {
    const [, date, hour, minute, second = 0, utc, sign, hours = 0, minutes = 0] = TIME.exec(side) ?? []
    if (!date) throw refusal('cannot be read')
    const wallMs = datesOf(date).firstMs + sinceMidnightMs(Number(hour), Number(minute), Number(second))
    if (!utc && !sign) return local(wallMs)
    return wallMs + (sign === '-' ? 1 : -1) * sinceMidnightMs(Number(hours), Number(minutes))
  }

  const text = plain(typed)
  if (WHOLE_DAYS.test(text)) {
    const { firstMs, lastMs } = datesOf(text)
    return { startMs: local(firstMs), endMs: local(lastMs + DAY_MS) }
  }
  const [, date, hours] = DATE_AND_HOURS.exec(text) ?? []
  if (date && hours) {
    if (!/-|\.\.|to|until/.test(hours)) throw refusal('has no end')
    const { firstMs } = datesOf(date)
    const { fromMs, toMs } = parseHours(hours)
    return { startMs: local(firstMs + fromMs), endMs: local(firstMs + toMs) }
  }
  const [startMs, endMs, ...more] = text.split(/ ?\.{2,3} ?|\/| (?:-|to) /).map(instant)
  if (startMs === undefined || endMs === undefined || more.length > 0) throw refusal('cannot be read')
  if (endMs <= startMs) throw refusal('does not end after it begins')
  return { startMs, endMs }
}
