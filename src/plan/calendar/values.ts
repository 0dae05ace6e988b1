import { DAY_MS } from '../../limits.ts'
import { sinceMidnightMs, wallDate } from '../wall-time.ts'
import { parameter, Unreadable, type Property } from './components.ts'

/** A date or a time as a calendar writes it. Only one that is needed has its zone looked up. */
export interface Stamp {
  readonly wallMs: number
  readonly form: 'date' | 'utc' | 'local'
  /** A local time without one floats. */
  readonly zoneId?: string
}

/** Days follow the clocks across a change, and the rest does not (RFC 5545, 3.3.6). */
export interface Length {
  readonly days: number
  readonly exactMs: number
}

/** A start, with an end or a length if it was written as a period. */
export interface Period {
  readonly start: Stamp
  readonly end?: Stamp | Length
}

const STAMP = /^(\d{4})(\d\d)(\d\d)(?:T([01]\d|2[0-3]|24(?=0000))([0-5]\d)([0-5]\d|60)(Z)?)?$/i
const LENGTH = /^\+?P(?=.*\d)(?:(\d+)W)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:(\d+)S)?)?$/i
const LONGEST_MS = 10_000 * 366 * DAY_MS

export function readStamp(text: string, zoneId?: string): Stamp {
  const [, year, month, day, hour, minute, second, utc] = STAMP.exec(text) ?? []
  const dateMs = wallDate(Number(year), Number(month), Number(day))
  if (dateMs === undefined) throw new Unreadable(`"${text}" is not a date or time like 20270305T180000`)
  if (hour === undefined) return { wallMs: dateMs, form: 'date' }
  const wallMs = dateMs + sinceMidnightMs(Number(hour), Number(minute), Number(second))
  return utc ? { wallMs, form: 'utc' } : { wallMs, form: 'local', zoneId }
}

export const stampOf = (property: Property) => readStamp(property.value, parameter(property, 'TZID'))

export function readLength(text: string): Length {
  const [found, weeks = 0, days = 0, hours = 0, minutes = 0, seconds = 0] = LENGTH.exec(text) ?? []
  const length = {
    days: Number(weeks) * 7 + Number(days),
    exactMs: sinceMidnightMs(Number(hours), Number(minutes), Number(seconds)),
  }
  if (!found || roughMs(length) > LONGEST_MS) throw new Unreadable(`"${text}" is not a duration like PT1H30M`)
  return length
}

export const roughMs = ({ days, exactMs }: Length) => days * DAY_MS + exactMs

/** The list in an RDATE, an EXDATE or a FREEBUSY. */
export function periodsOf(property: Property): Period[] {
  const zoneId = parameter(property, 'TZID')
  return (property.value.match(/[^,\s]+/g) ?? []).map((item) => {
    const [, from = item, to] = /^([^/]*)\/(.*)$/.exec(item) ?? []
    const start = readStamp(from, zoneId)
    return to === undefined
      ? { start }
      : { start, end: /^\d/.test(to) ? readStamp(to, zoneId) : readLength(to) }
  })
}
