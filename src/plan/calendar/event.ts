import { DAY_MS } from '../../limits.ts'
import type { Span } from '../range.ts'
import { all, first, only, parameter, unescaped, Unreadable, word, type Component } from './components.ts'
import { readLength, readStamp, roughMs, stampOf, type Length, type Period, type Stamp } from './values.ts'
import type { Zones } from './zones.ts'

/** No zone is this far from UTC, so wall times can rule an event out before its zone is looked up. */
export const ZONE_MARGIN_MS = DAY_MS

const NAME_LENGTH = 80

/** A VEVENT or a VFREEBUSY, with what it takes from the VCALENDAR around it. */
export interface Event extends Component {
  readonly zones: Zones
  /** The whole calendar is a notice of cancellation. */
  readonly withdrawn: boolean
  /** The calendar's name, which Google sets to its owner's address. */
  readonly owner: string | undefined
}

class UnreadableEvent extends Unreadable {}

/** Puts the event's name to whatever cannot be read in `work`. */
export function blaming<T>(event: Event, work: () => T): T {
  try {
    return work()
  } catch (error) {
    if (!(error instanceof Unreadable) || error instanceof UnreadableEvent) throw error
    throw new UnreadableEvent(`${nameOf(event)} may fall on the plan's days, but ${error.message}`)
  }
}

export function nameOf(event: Event): string {
  const name = unescaped(first(event, 'SUMMARY')?.value || first(event, 'UID')?.value || '')
  return `the event ${name && `"${name.slice(0, NAME_LENGTH)}" `}on line ${event.line}`
}

/** Set on a change that reaches beyond one repeat. */
export const rangeOf = (event: Event) => {
  const id = first(event, 'RECURRENCE-ID')
  return id && parameter(id, 'RANGE')?.toUpperCase()
}

export const isCancelled = (event: Event) => event.withdrawn || word(event, 'STATUS') === 'CANCELLED'

const isDeclined = (event: Event) =>
  all(event, 'ATTENDEE').some(
    (attendee) =>
      attendee.value.toUpperCase() === `MAILTO:${event.owner}` &&
      parameter(attendee, 'PARTSTAT')?.toUpperCase() === 'DECLINED',
  )

export function takesTime(event: Event): boolean {
  if (isCancelled(event) || isDeclined(event)) return false
  // This is what Outlook shows its user, and TRANSP does not always follow it.
  const shown = word(event, 'X-MICROSOFT-CDO-BUSYSTATUS')
  if (shown === 'FREE') return false
  return (
    shown === 'BUSY' || shown === 'OOF' || shown === 'TENTATIVE' || word(event, 'TRANSP') !== 'TRANSPARENT'
  )
}

export function startOf(event: Event): Stamp {
  const start = only(event, 'DTSTART')
  if (!start) throw new Unreadable('it has no start')
  return stampOf(start)
}

/** With neither an end nor a duration, a date lasts its day and a time lasts nothing (RFC 5545, 3.6.1). */
export function periodOf(event: Event): Required<Period> {
  const start = startOf(event)
  const [end, duration] = [only(event, 'DTEND'), only(event, 'DURATION')]
  const stated = end ? stampOf(end) : duration && readLength(duration.value)
  if (stated && (start.form !== 'date' || roughLengthMs({ start, end: stated }) !== 0))
    return { start, end: stated }
  return { start, end: { days: start.form === 'date' ? 1 : 0, exactMs: 0 } }
}

/** A time without a zone is in that of the time that it goes with. */
export const alongside = (stamp: Stamp, { form, zoneId }: Stamp): Stamp =>
  stamp.form === 'local' && !stamp.zoneId && form !== 'date' ? { ...stamp, form, zoneId } : stamp

/** Short of the truth by no more than a change of clocks. */
export function roughLengthMs({ start, end }: Required<Period>): number {
  if ('days' in end) return roughMs(end)
  const isOneZone = start.form === end.form && start.zoneId === end.zoneId
  return end.wallMs - start.wallMs + (isOneZone ? 0 : 2 * ZONE_MARGIN_MS)
}

/** Between two dates it is so many days. Between two times it is exact, for every repeat (RFC 5545, 3.8.5.3). */
export function lengthOf({ start, end }: Required<Period>, zones: Zones): Length {
  if ('days' in end) return end
  const length =
    start.form === 'date' && end.form === 'date'
      ? { days: (end.wallMs - start.wallMs) / DAY_MS, exactMs: 0 }
      : { days: 0, exactMs: zones.instant(alongside(end, start)) - zones.instant(start) }
  if (roughMs(length) >= 0) return length
  // A start that the clocks skip is read as an hour later, which may be after the end.
  if (end.wallMs >= start.wallMs && end.zoneId === start.zoneId && end.form === start.form)
    return { days: 0, exactMs: end.wallMs - start.wallMs }
  throw new Unreadable('it ends before it starts')
}

export const spanFrom = (start: Stamp, { days, exactMs }: Length, zones: Zones): Span => ({
  startMs: zones.instant(start),
  endMs: zones.instant({ ...start, wallMs: start.wallMs + days * DAY_MS }) + exactMs,
})

/** Whether something that starts at this wall time could touch the window, in whichever zone. */
export const isNear = (wallMs: number, lengthMs: number, window: Span) =>
  wallMs + Math.min(lengthMs, 0) < window.endMs + ZONE_MARGIN_MS &&
  wallMs + Math.max(lengthMs, 0) > window.startMs - ZONE_MARGIN_MS

/** True only if what can be read of an event, which may not be all of it, keeps it clear of the window. */
export function isFarFrom(event: Event, window: Span): boolean {
  try {
    if (first(event, 'RDATE')) return false
    if (startOf(event).wallMs > window.endMs + ZONE_MARGIN_MS) return true
    const period = periodOf(event)
    const lengthMs = roughLengthMs(period)
    if (event.brokenLine !== undefined || isNear(period.start.wallMs, lengthMs, window)) return false
    return all(event, 'RRULE').every(({ value }) => {
      const [, until] = /UNTIL=(\d{8})/i.exec(value) ?? []
      const lastMs = until ? readStamp(until).wallMs + 2 * DAY_MS : Infinity
      return lastMs + lengthMs < window.startMs - ZONE_MARGIN_MS
    })
  } catch (error) {
    if (error instanceof Unreadable) return false
    throw error
  }
}
