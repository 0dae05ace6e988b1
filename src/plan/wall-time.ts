import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../limits.ts'

/*
 * A wall time is what a clock and a calendar on the wall show, counted in milliseconds as if they showed UTC. So every
 * day has 24 hours, and arithmetic on dates needs no zone.
 */

/** How far a zone's clocks are ahead of UTC at an instant. */
export type Offsets = (timeMs: number) => number

export const sinceMidnightMs = (hour: number, minute = 0, second = 0) =>
  hour * HOUR_MS + minute * MINUTE_MS + second * SECOND_MS

export const midnightOf = (wallMs: number) => Math.floor(wallMs / DAY_MS) * DAY_MS

/** Months count from 1. Undefined for a date such as 30 February. */
export function wallDate(year: number, month: number, day: number): number | undefined {
  const date = new Date(0)
  date.setUTCFullYear(year, month - 1, day)
  return date.getUTCMonth() === month - 1 && date.getUTCDate() === day ? date.getTime() : undefined
}

export const wallAt = (timeMs: number, offsets: Offsets) => timeMs + offsets(timeMs)

/** When the clocks show this, earliest first: never if they skip it, twice if they are put back over it. */
export function instantsOf(wallMs: number, offsets: Offsets): number[] {
  const around = new Set([offsets(wallMs - DAY_MS), offsets(wallMs + DAY_MS)])
  return [...around]
    .map((offsetMs) => wallMs - offsetMs)
    .filter((timeMs) => wallAt(timeMs, offsets) === wallMs)
}

/** As RFC 5545, 3.3.5 has it: a repeated time is its first, and a skipped one takes the offset from before the gap. */
export const instantOf = (wallMs: number, offsets: Offsets) =>
  instantsOf(wallMs, offsets)[0] ?? wallMs - offsets(wallMs - DAY_MS)

/** The first instant at which the clocks show this minute or a later one. */
export function whenClocksReach(wallMs: number, offsets: Offsets): number {
  for (let minuteMs = wallMs; ; minuteMs += MINUTE_MS) {
    const [timeMs] = instantsOf(minuteMs, offsets)
    if (timeMs !== undefined) return timeMs
  }
}
