import { Unreadable } from './components.ts'
import { readStamp, type Stamp } from './values.ts'

const FREQUENCIES = ['SECONDLY', 'MINUTELY', 'HOURLY', 'DAILY', 'WEEKLY', 'MONTHLY', 'YEARLY'] as const
const WEEKDAYS = ['SU', 'MO', 'TU', 'WE', 'TH', 'FR', 'SA']

/** The least and the greatest number in each list. Those that count from the end as well have no zero. */
const LISTS = {
  BYSECOND: [0, 60],
  BYMINUTE: [0, 59],
  BYHOUR: [0, 23],
  BYMONTHDAY: [-31, 31],
  BYYEARDAY: [-366, 366],
  BYWEEKNO: [-53, 53],
  BYMONTH: [1, 12],
  BYSETPOS: [-366, 366],
} as const

/** A recurrence rule, under the names of RFC 5545, 3.3.10. Lists ascend, and weekdays count from Sunday as 0. */
export interface Rule extends Partial<Record<keyof typeof LISTS, number[]>> {
  FREQ: (typeof FREQUENCIES)[number]
  INTERVAL: number
  WKST: number
  COUNT?: number
  UNTIL?: Stamp
  /** `nth` is 0 for every such weekday. */
  BYDAY?: { weekday: number; nth: number }[]
}

const isList = (name: string): name is keyof typeof LISTS => Object.hasOwn(LISTS, name)

export function readRule(text: string): Rule {
  const parts = text.toUpperCase().replace(/\s/g, '').split(';').filter(Boolean)
  const FREQ = FREQUENCIES.find((frequency) => parts.includes(`FREQ=${frequency}`))
  if (!FREQ) throw new Unreadable(`its rule "${text}" does not say how often it repeats`)
  const rule: Rule = { FREQ, INTERVAL: 1, WKST: 1 }
  const seen = new Set<string>()
  for (const part of parts) {
    const [name = '', value = '', ...more] = part.split('=')
    const unknown = () => new Unreadable(`its rule has ${part}, which is not understood`)
    const number = (digits: string, min: number, max: number) => {
      const read = /^[+-]?\d+$/.test(digits) ? Number(digits) : NaN
      if (read >= min && read <= max && (read !== 0 || min === 0)) return read
      throw unknown()
    }
    const weekday = (letters: string) => number(String(WEEKDAYS.indexOf(letters)), 0, 6)
    if (seen.has(name) || more.length > 0) throw unknown()
    seen.add(name)

    if (isList(name)) {
      const [min, max] = LISTS[name]
      rule[name] = [...new Set(value.split(',').map((item) => number(item, min, max)))].sort((a, b) => a - b)
    } else if (name === 'BYDAY') {
      rule.BYDAY = value.split(',').map((item) => ({
        weekday: weekday(item.slice(-2)),
        nth: item.length > 2 ? number(item.slice(0, -2), -53, 53) : 0,
      }))
      if (FREQ !== 'MONTHLY' && FREQ !== 'YEARLY' && rule.BYDAY.some(({ nth }) => nth !== 0)) throw unknown()
    } else if (name === 'INTERVAL' || name === 'COUNT') rule[name] = number(value, 1, 2 ** 31)
    else if (name === 'UNTIL') rule.UNTIL = readStamp(value)
    else if (name === 'WKST') rule.WKST = weekday(value)
    else if (!/^(FREQ=|X-|RSCALE=GREGORIAN$|SKIP=OMIT$)/.test(part)) throw unknown()
  }
  return rule
}
