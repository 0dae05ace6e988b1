import { DAY_MS } from '../../limits.ts'
import type { Rule } from './rule.ts'

/* Days are counted from 1 January 1970, a Thursday, and months from January of the year 0. */

export const modulo = (number: number, base: number) => ((number % base) + base) % base

const weekdayOf = (day: number) => modulo(day + 4, 7)

export const weekStart = (day: number, { WKST }: Rule) => day - modulo(weekdayOf(day) - WKST, 7)

export const monthStart = (month: number) => Date.UTC(1970, month - 1970 * 12) / DAY_MS

export function monthOf(day: number): number {
  const date = new Date(day * DAY_MS)
  return date.getUTCFullYear() * 12 + date.getUTCMonth()
}

const yearStart = (month: number, yearsOn = 0) => monthStart(month - modulo(month, 12) + 12 * yearsOn)

/** Whether a list names the one at `index` among `count`, from the start as 1 or from the end as -1. */
const names = (list: number[] | undefined, index: number, count: number) =>
  !list || list.includes(index + 1) || list.includes(index - count)

/** A week belongs to the year that has its fourth day. */
function isInWeeks(day: number, rule: Rule): boolean {
  const fourth = weekStart(day, rule) + 3
  const month = monthOf(fourth)
  const index = Math.floor((fourth - yearStart(month)) / 7)
  return names(rule.BYWEEKNO, index, index + Math.ceil((yearStart(month, 1) - fourth) / 7))
}

/** What a rule leaves open is as on its first day. */
function completed(rule: Rule, firstDay: number): Rule {
  if (rule.BYDAY || rule.BYMONTHDAY || rule.BYYEARDAY) return rule
  if (rule.FREQ === 'WEEKLY' || rule.BYWEEKNO)
    return { ...rule, BYDAY: [{ weekday: weekdayOf(firstDay), nth: 0 }] }
  const month = monthOf(firstDay)
  const BYMONTHDAY = [firstDay - monthStart(month) + 1]
  if (rule.FREQ === 'MONTHLY') return { ...rule, BYMONTHDAY }
  return rule.FREQ === 'YEARLY' ? { BYMONTH: [modulo(month, 12) + 1], ...rule, BYMONTHDAY } : rule
}

/** Tells whether a day has all that a rule asks of one. It is fastest on days that follow each other. */
export function dayFilter(written: Rule, firstDay: number): (day: number) => boolean {
  const rule = completed(written, firstDay)
  const { BYDAY, BYMONTH, BYMONTHDAY, BYYEARDAY, BYWEEKNO } = rule
  const nthInMonth = rule.FREQ === 'MONTHLY' || BYMONTH !== undefined
  let [month, monthFrom, monthTo, yearFrom, yearTo] = [0, 0, 0, 0, 0]
  return (day) => {
    if (day < monthFrom || day >= monthTo) {
      month = monthOf(day)
      monthFrom = monthStart(month)
      monthTo = monthStart(month + 1)
      yearFrom = yearStart(month)
      yearTo = yearStart(month, 1)
    }
    if (BYMONTH && !BYMONTH.includes(modulo(month, 12) + 1)) return false
    if (!names(BYMONTHDAY, day - monthFrom, monthTo - monthFrom)) return false
    if (!names(BYYEARDAY, day - yearFrom, yearTo - yearFrom)) return false
    if (BYDAY) {
      const today = weekdayOf(day)
      const fromStart = Math.floor((day - (nthInMonth ? monthFrom : yearFrom)) / 7) + 1
      const fromEnd = Math.floor((day - (nthInMonth ? monthTo : yearTo)) / 7)
      if (
        !BYDAY.some(({ weekday, nth }) => weekday === today && (!nth || nth === fromStart || nth === fromEnd))
      )
        return false
    }
    return !BYWEEKNO || isInWeeks(day, rule)
  }
}
