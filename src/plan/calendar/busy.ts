import { MeshError } from '../../errors.ts'
import { busyFlags, extentOf, spansOf, type Slots } from '../availability.ts'
import { overlap, type Span } from '../range.ts'
import { showTime } from '../show-time.ts'
import { first, readComponents, Unreadable, word, type Component } from './components.ts'
import type { Event } from './event.ts'
import { reportFreeBusy, speaksOf } from './free-busy.ts'
import { checkCalendarSize, notACalendar } from './refusals.ts'
import { grouped, reportVersions } from './versions.ts'
import { Zones } from './zones.ts'

export interface CalendarFile {
  readonly name: string
  readonly bytes: Uint8Array
}

function contentsOf(calendar: Component, personalZone: string): Event[] {
  if (word(calendar, 'VERSION') === '1.0')
    throw new Unreadable('it is in the old vCalendar format, not in iCalendar')
  const scale = word(calendar, 'CALSCALE') || 'GREGORIAN'
  if (scale !== 'GREGORIAN') throw new Unreadable(`its dates are ${scale}, and only Gregorian ones are read`)
  const hours = calendar.children.find(({ name }) => name === 'VAVAILABILITY')
  if (hours)
    throw new Unreadable(`the working hours (VAVAILABILITY) on line ${hours.line} are not understood`)
  const around = {
    zones: new Zones(calendar, personalZone),
    withdrawn: word(calendar, 'METHOD') === 'CANCEL',
    owner: word(calendar, 'X-WR-CALNAME'),
  }
  return calendar.children.map((child) => Object.assign(child, around))
}

/** Adds a span to a list, as part of the last if they touch. */
function extend(spans: Span[], span: Span): void {
  const last = spans.at(-1)
  if (!last || span.startMs < last.startMs || span.startMs > last.endMs) spans.push(span)
  else if (span.endMs > last.endMs) spans[spans.length - 1] = { startMs: last.startMs, endMs: span.endMs }
}

function spansIn(calendars: Component[], slots: Slots): Span[] {
  const window = extentOf(slots)
  const found: Span[] = []
  const report = (span: Span) => {
    if (span.startMs < span.endMs && overlap(span, window)) extend(found, span)
  }
  const contents = calendars.flatMap((calendar) => contentsOf(calendar, slots.zone))
  const events = contents.filter(({ name }) => name === 'VEVENT')
  for (const versions of grouped(events, (event) => first(event, 'UID')?.value || event).values())
    reportVersions(versions, window, report)

  const lists = contents.filter(({ name }) => name === 'VFREEBUSY')
  for (const list of lists) reportFreeBusy(list, report)
  if (lists.length > 0 && events.length === 0) {
    const unknown = spansOf(slots).find((slot) => !lists.some((list) => speaksOf(list, slot)))
    if (unknown)
      throw new Unreadable(`its free and busy times do not cover ${showTime(unknown.startMs, slots.zone)}`)
  }

  const merged: Span[] = []
  for (const span of found.sort((a, b) => a.startMs - b.startMs)) extend(merged, span)
  return merged
}

/** When a calendar has its owner busy, from the first candidate to the last. Throws if that cannot be told for certain. */
export function busySpansIn({ name, bytes }: CalendarFile, slots: Slots): Span[] {
  checkCalendarSize(name, bytes.length)
  try {
    const calendars = readComponents(bytes)
    if (calendars.length === 0) throw notACalendar(name, bytes)
    return spansIn(calendars, slots)
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error
    throw new MeshError(
      'bad_calendar',
      `${name}: ${error.message.replace(/\p{Cc}/gu, ' ').slice(0, 400)}`,
      'Correct that or export the calendar again, or give your busy times without it.',
    )
  }
}

/** For each candidate, whether the calendar has its owner busy. */
export const busyIn = (file: CalendarFile, slots: Slots) =>
  busyFlags(slots, { events: busySpansIn(file, slots) })
