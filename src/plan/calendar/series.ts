import { present } from '../../invariant.ts'
import { DAY_MS, MINUTE_MS, SECOND_MS } from '../../limits.ts'
import type { Span } from '../range.ts'
import { midnightOf, wallAt, type Offsets } from '../wall-time.ts'
import { all, checkWhole, first, Unreadable } from './components.ts'
import {
  alongside,
  blaming,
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
import { isWithinUntil, repeats } from './recurrence.ts'
import { readRule, type Rule } from './rule.ts'
import { periodsOf, stampOf, type Length, type Stamp } from './values.ts'
import type { Zones } from './zones.ts'

export type Report = (busy: Span) => void

/** The repeats from one on, as the event that governs them has them. */
interface Stretch {
  readonly fromMs: number
  readonly shiftMs: number
  readonly event: Event
}

/** An event with its repeats, each known by the wall time at which it would start in the event's own zone. */
export class Series {
  private readonly start: Stamp
  private isLeftOut?: (wallMs: number) => boolean

  constructor(
    private readonly master: Event,
    private readonly changes: Event[],
    private readonly window: Span,
  ) {
    checkWhole(master)
    this.start = startOf(master)
  }

  report(report: Report): void {
    const stretches = [
      { fromMs: -Infinity, shiftMs: 0, event: this.master },
      ...this.changes.filter(rangeOf).map((change) => blaming(change, () => this.stretchFrom(change))),
    ].sort((a, b) => a.fromMs - b.fromMs)
    for (const [at, stretch] of stretches.entries()) {
      if (takesTime(stretch.event)) this.reportStretch(stretch, stretches[at + 1]?.fromMs ?? Infinity, report)
    }
  }

  /** RFC 5545, 3.8.4.4: later repeats move as far as this one did, and take its length. */
  private stretchFrom(event: Event): Stretch {
    if (rangeOf(event) !== 'THISANDFUTURE')
      throw new Unreadable(`its RANGE=${rangeOf(event)} is not understood`)
    const rule = first(event, 'RRULE')?.value
    if (rule && rule !== first(this.master, 'RRULE')?.value)
      throw new Unreadable('it gives later repeats another rule, which programs read in different ways')
    const fromMs = this.repeatNamed(replacedBy(event), event.zones)
    if (!takesTime(event)) return { fromMs, shiftMs: 0, event }
    const moved = startOf(event)
    if ((moved.form === 'date') !== (this.start.form === 'date'))
      return { fromMs, shiftMs: moved.wallMs - fromMs, event }
    return { fromMs, shiftMs: this.repeatNamed(moved, event.zones) - fromMs, event }
  }

  private reportStretch({ fromMs, shiftMs, event }: Stretch, toMs: number, report: Report): void {
    const period = periodOf(event)
    const lengthMs = roughLengthMs(period)
    const window = { startMs: this.window.startMs - shiftMs, endMs: this.window.endMs - shiftMs }
    // Repeats keep to the clocks of the first event, unless they change between whole days and times.
    const pattern = (period.start.form === 'date') === (this.start.form === 'date') ? this.master : event
    const like = startOf(pattern)
    let length: Length | undefined
    for (const { wallMs, own } of this.repeatsNear(window, lengthMs)) {
      if (wallMs < fromMs || wallMs >= toMs) continue
      this.isLeftOut ??= this.leftOut()
      if (this.isLeftOut(wallMs)) continue
      length ??= lengthOf(period, event.zones)
      const start = { ...like, wallMs: wallMs + shiftMs }
      if (own && event === this.master) report(spanFrom(own.start, own.length ?? length, event.zones))
      else report(spanFrom(start, length, pattern.zones))
    }
  }

  /** An RDATE comes with its `own` start, and its length if it has one. */
  private *repeatsNear(
    window: Span,
    lengthMs: number,
  ): Generator<{ wallMs: number; own?: { start: Stamp; length?: Length } }> {
    const { master, start } = this
    const { zones } = master
    if (isNear(start.wallMs, lengthMs, window)) yield { wallMs: start.wallMs }
    for (const { start: written, end } of all(master, 'RDATE').flatMap(periodsOf)) {
      const listed = alongside(written, start)
      if (!isNear(listed.wallMs, end ? roughLengthMs({ start: listed, end }) : lengthMs + DAY_MS, window))
        continue
      const wallMs = this.repeatNamed(listed, zones)
      if (end) yield { wallMs, own: { start: listed, length: lengthOf({ start: listed, end }, zones) } }
      else
        yield listed.form === 'date' || start.form === 'date'
          ? { wallMs }
          : { wallMs, own: { start: listed } }
    }
    const fromMs = window.startMs - Math.max(lengthMs, 0) - ZONE_MARGIN_MS
    for (const { value } of all(master, 'RRULE')) {
      const rule = start.form === 'date' ? forWholeDays(readRule(value), zones.of(start)) : readRule(value)
      for (const wallMs of repeats(rule, start.wallMs, fromMs, window.endMs + ZONE_MARGIN_MS)) {
        if (isWithinUntil(rule, wallMs, () => zones.instant({ ...start, wallMs }))) yield { wallMs }
      }
    }
  }

  /** Tells whether an EXDATE names a repeat, or a change takes its place. */
  private leftOut(): (wallMs: number) => boolean {
    const { master, start } = this
    if (all(master, 'EXRULE').length > 0) throw new Unreadable('it has an EXRULE, which RFC 5545 withdrew')
    const byDay = new Map<number, { stamp: Stamp; zones: Zones }[]>()
    const note = (stamp: Stamp, zones: Zones) => {
      const day = midnightOf(stamp.wallMs)
      if (!byDay.get(day)?.push({ stamp, zones })) byDay.set(day, [{ stamp, zones }])
    }
    for (const period of all(master, 'EXDATE').flatMap(periodsOf)) note(period.start, master.zones)
    for (const change of this.changes)
      note(
        blaming(change, () => replacedBy(change)),
        change.zones,
      )
    return (wallMs) =>
      byDay.size > 0 &&
      [-2, -1, 0, 1, 2].some((days) =>
        byDay.get(midnightOf(wallMs) + days * DAY_MS)?.some(({ stamp, zones }) => {
          if (stamp.form === 'date') return days === 0
          if (start.form === 'date') return this.repeatNamed(stamp, zones) === wallMs
          return zones.instant(alongside(stamp, start)) === master.zones.instant({ ...start, wallMs })
        }),
      )
  }

  /** Exports mix dates with times, and UTC with the event's zone. */
  private repeatNamed(stamp: Stamp, zones: Zones): number {
    const { start } = this
    if (stamp.form === 'date') return stamp.wallMs + start.wallMs - midnightOf(start.wallMs)
    const ownWall = () => wallAt(zones.instant(alongside(stamp, start)), this.master.zones.of(start))
    if (start.form !== 'date') return ownWall()
    if (stamp.form === 'local' || stamp.wallMs === midnightOf(stamp.wallMs)) return midnightOf(stamp.wallMs)
    if (ownWall() === midnightOf(ownWall())) return ownWall()
    throw new Unreadable(
      'it lasts whole days, and names one of them by a time in UTC that could be on either of two',
    )
  }
}

const replacedBy = (change: Event) => stampOf(present(first(change, 'RECURRENCE-ID'), 'the id of a change'))

/**
 * Such a rule's times of day are ignored (RFC 5545, 3.3.10). Its UNTIL should be a date, but Exchange gives the last
 * day's first second in UTC and others give its last, on the clocks of a zone that the file does not name.
 */
function forWholeDays(
  { BYHOUR: _hours, BYMINUTE: _minutes, BYSECOND: _seconds, ...rule }: Rule,
  home: Offsets,
): Rule {
  if (rule.UNTIL?.form !== 'utc') return rule
  const isDaysEnd = (rule.UNTIL.wallMs + SECOND_MS) % MINUTE_MS === 0
  const edgeMs = rule.UNTIL.wallMs + (isDaysEnd ? SECOND_MS : 0)
  const atHomeMs = wallAt(edgeMs, home)
  const midnightMs = atHomeMs === midnightOf(atHomeMs) ? atHomeMs : midnightOf(edgeMs + DAY_MS / 2)
  return { ...rule, UNTIL: { wallMs: midnightMs - (isDaysEnd ? DAY_MS : 0), form: 'date' } }
}
