import { MINUTE_MS } from '../limits.ts'
import { instantsOf, midnightOf, wallAt } from './wall-time.ts'
import { offsetsOf } from './zone.ts'

/** `2027-03-05T18:00:00Z` */
export const utcText = (timeMs: number) => new Date(timeMs).toISOString().replace(/\.\d+/, '')

/** `Fri 5 Mar 2027` */
export const showWallDay = (wallMs: number) =>
  new Date(wallMs)
    .toUTCString()
    .replace(/, 0?/, ' ')
    .replace(/ \S+ GMT$/, '')

const clockOf = (wallMs: number) => new Date(wallMs).toISOString().slice(-13, -8)

export const showDay = (timeMs: number, zone: string) => showWallDay(wallAt(timeMs, offsetsOf(zone)))

/** `19:00`, or `02:30 UTC+01:00` in an hour that the clocks show twice. */
export function showClock(timeMs: number, zone: string): string {
  const offsets = offsetsOf(zone)
  const wallMs = wallAt(timeMs, offsets)
  if (instantsOf(wallMs, offsets).length < 2) return clockOf(wallMs)
  const offsetMs = offsets(timeMs)
  return `${clockOf(wallMs)} UTC${offsetMs < 0 ? '-' : '+'}${clockOf(Math.abs(offsetMs))}`
}

const dayAndClock = (timeMs: number, zone: string) => `${showDay(timeMs, zone)}, ${showClock(timeMs, zone)}`

/** `Fri 5 Mar 2027, 19:00 (Europe/Berlin)` */
export const showTime = (timeMs: number, zone: string) => `${dayAndClock(timeMs, zone)} (${zone})`

/** `Fri 5 Mar 2027, 19:00-20:00 (Europe/Berlin)`. An end after midnight comes with its own day. */
export function showSpan(startMs: number, durationMs: number, zone: string): string {
  const endMs = startMs + durationMs
  const dayOf = (timeMs: number) => midnightOf(wallAt(timeMs, offsetsOf(zone)))
  const end =
    dayOf(endMs - MINUTE_MS) > dayOf(startMs)
      ? ` to ${dayAndClock(endMs, zone)}`
      : `-${showClock(endMs, zone)}`
  return `${dayAndClock(startMs, zone)}${end} (${zone})`
}
