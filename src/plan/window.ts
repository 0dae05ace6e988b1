import { inWords } from '../duration.ts'
import { MeshError } from '../errors.ts'
import { CANDIDATE_STEP_MS, DAY_MS, HOUR_MS, MAX_PLAN_DAYS, MINUTE_MS } from '../limits.ts'
import { parseDates } from './dates.ts'
import { parseHours } from './hours.ts'
import { showTime, showWallDay } from './show-time.ts'
import { midnightOf, wallAt, whenClocksReach } from './wall-time.ts'
import { offsetsOf, parseZone } from './zone.ts'

export interface TypedWindow {
  readonly dates: string
  readonly hours: string
  readonly durationMs?: number
  readonly zone: string
}

export interface Window {
  readonly zone: string
  readonly durationMs: number
  /** The candidates in order, by the date on which their hours begin. No day is empty. */
  readonly days: number[][]
}

/** One candidate every half hour whose whole duration fits the day's hours, and which is still to come. */
export function planWindow(typed: TypedWindow, nowMs: number): Window {
  const { durationMs = HOUR_MS } = typed
  const zone = parseZone(typed.zone)
  const offsets = offsetsOf(zone)
  const todayMs = midnightOf(wallAt(nowMs, offsets))
  const { firstMs, lastMs } = parseDates(typed.dates, todayMs)
  const { fromMs, toMs } = parseHours(typed.hours)
  const past = (what: string) =>
    new MeshError(
      'bad_time',
      `${what} in the past: it is ${showTime(nowMs, zone)}`,
      'Choose later dates or hours.',
    )

  if (durationMs < MINUTE_MS || durationMs % MINUTE_MS !== 0)
    throw new MeshError(
      'bad_duration',
      'a plan lasts a whole number of minutes',
      'Give a duration like 45m or 2h.',
    )
  if (firstMs < todayMs && whenClocksReach(firstMs + toMs, offsets) <= nowMs)
    throw past(`${showWallDay(firstMs)} is`)
  const dayCount = (lastMs - firstMs) / DAY_MS + 1
  if (dayCount > MAX_PLAN_DAYS)
    throw new MeshError(
      'too_large',
      `"${typed.dates}" is ${dayCount} days, and a plan covers at most ${MAX_PLAN_DAYS}`,
      'Choose fewer days.',
    )

  const days = Array.from({ length: dayCount }, (_, day) => {
    const dateMs = firstMs + day * DAY_MS
    const opensMs = whenClocksReach(dateMs + fromMs, offsets)
    const spareMs = whenClocksReach(dateMs + toMs, offsets) - opensMs - durationMs
    const length = Math.floor(spareMs / CANDIDATE_STEP_MS) + 1
    return Array.from({ length }, (_, step) => opensMs + step * CANDIDATE_STEP_MS)
  })
  if (days.flat().length === 0)
    throw new MeshError(
      'bad_duration',
      `the hours "${typed.hours}" have no room for ${inWords(durationMs)}${toMs - fromMs < durationMs ? '' : ', as the clocks go forward that day'}`,
      'Give longer hours, or a shorter --duration.',
    )
  const toCome = days.map((day) => day.filter((startMs) => startMs > nowMs)).filter((day) => day.length > 0)
  if (toCome.length === 0) throw past(`every start within the hours "${typed.hours}" is`)
  return { zone, durationMs, days: toCome }
}
