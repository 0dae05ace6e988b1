import type { Span } from '../range.ts'
import { checkWhole, first, Unreadable } from './components.ts'
import {
  blaming,
  isCancelled,
  isFarFrom,
  isNear,
  lengthOf,
  periodOf,
  rangeOf,
  roughLengthMs,
  spanFrom,
  startOf,
  takesTime,
  ZONE_MARGIN_MS,
  type Event,
} from './event.ts'
import { Series, type Report } from './series.ts'

/** Of several versions of one thing, those with the highest SEQUENCE. */
function newest(versions: Event[]): Event[] {
  if (versions.length < 2) return versions
  const sequenceOf = (event: Event) => Number(first(event, 'SEQUENCE')?.value) || 0
  const highest = versions.reduce((most, event) => Math.max(most, sequenceOf(event)), -Infinity)
  return versions.filter((event) => sequenceOf(event) === highest)
}

export function grouped(events: Event[], keyOf: (event: Event) => unknown): Map<unknown, Event[]> {
  const groups = new Map<unknown, Event[]>()
  for (const event of events) {
    const key = keyOf(event)
    if (!groups.get(key)?.push(event)) groups.set(key, [event])
  }
  return groups
}

/** Reports when the events that share a UID take time: an event, its repeats, and the changes to some of them. */
export function reportVersions(events: Event[], window: Span, report: Report): void {
  const versions = grouped(events, (event) => first(event, 'RECURRENCE-ID')?.value)
  const masters = newest(versions.get(undefined) ?? [])
  versions.delete(undefined)
  const changes = [...versions.values()].flatMap(newest)
  if (masters.length > 0 && masters.every(isCancelled)) return

  for (const change of changes) {
    if (!takesTime(change)) continue
    blaming(change, () => {
      if (rangeOf(change) && masters.length === 0 && startOf(change).wallMs < window.endMs + ZONE_MARGIN_MS)
        throw new Unreadable('it changes the repeats of an event that is not in the file')
      if (isFarFrom(change, window)) return
      checkWhole(change)
      const period = periodOf(change)
      if (isNear(period.start.wallMs, roughLengthMs(period), window))
        report(spanFrom(period.start, lengthOf(period, change.zones), change.zones))
    })
  }
  const isShifted = changes.some(rangeOf)
  for (const master of masters) {
    if (isShifted || (takesTime(master) && !isFarFrom(master, window)))
      blaming(master, () => new Series(master, changes, window).report(report))
  }
}
