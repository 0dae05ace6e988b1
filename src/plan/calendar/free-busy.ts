import { holds, type Span } from '../availability.ts'
import { all, checkWhole, first, parameter, Unreadable } from './components.ts'
import { blaming, lengthOf, periodOf, spanFrom, type Event } from './event.ts'
import type { Report } from './series.ts'
import { periodsOf, type Period } from './values.ts'

function spanOf({ start, end }: Period, { zones }: Event): Span {
  if (!end) throw new Unreadable('one of its busy periods has no end')
  return spanFrom(start, lengthOf({ start, end }, zones), zones)
}

/** Every kind of period but FREE is busy, those of unknown kinds too (RFC 5545, 3.2.9). */
export function reportFreeBusy(list: Event, report: Report): void {
  blaming(list, () => {
    checkWhole(list)
    for (const property of all(list, 'FREEBUSY')) {
      if (parameter(property, 'FBTYPE')?.toUpperCase() === 'FREE') continue
      for (const period of periodsOf(property)) report(spanOf(period, list))
    }
  })
}

/** A list that states its range says nothing about other times. */
export const speaksOf = (list: Event, slot: Span) =>
  !first(list, 'DTSTART') ||
  !first(list, 'DTEND') ||
  blaming(list, () => holds(spanOf(periodOf(list), list), slot))
