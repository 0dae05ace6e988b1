import { WINDOWS_TO_IANA_MAP } from 'windows-iana'
import { DAY_MS } from '../../limits.ts'
import { instantOf, sinceMidnightMs, type Offsets } from '../wall-time.ts'
import { askedOnceADay, knownZone, offsetsOf } from '../zone.ts'
import { all, checkWhole, first, only, unescaped, Unreadable, type Component } from './components.ts'
import { isWithinUntil, repeats } from './recurrence.ts'
import { readRule } from './rule.ts'
import { periodsOf, stampOf, type Stamp } from './values.ts'

const YEAR_MS = 366 * DAY_MS
/** CLDR's territory for the zone that stands for a Windows name everywhere. */
const WORLD = '001'

function offsetIn(observance: Component, name: string): number {
  const [, sign, hours, minutes, seconds = 0] =
    /^([+-])([01]\d)([0-5]\d)([0-5]\d)?$/.exec(only(observance, name)?.value ?? '') ?? []
  if (!sign) throw new Unreadable(`line ${observance.line} begins a part without a readable ${name}`)
  return (sign === '-' ? -1 : 1) * sinceMidnightMs(Number(hours), Number(minutes), Number(seconds))
}

/** A STANDARD or DAYLIGHT part: an offset, and the times at which the clocks change to it. */
function readObservance(observance: Component) {
  checkWhole(observance)
  const [beforeMs, afterMs] = [offsetIn(observance, 'TZOFFSETFROM'), offsetIn(observance, 'TZOFFSETTO')]
  const start = only(observance, 'DTSTART')
  if (!start) throw new Unreadable(`line ${observance.line} begins a part without a DTSTART`)
  const wallOf = ({ wallMs, form }: Stamp) => (form === 'utc' ? wallMs + beforeMs : wallMs)
  const startMs = wallOf(stampOf(start))
  const listed = all(observance, 'RDATE').flatMap((list) => periodsOf(list).map(({ start }) => wallOf(start)))
  const rules = all(observance, 'RRULE').map(({ value }) => readRule(value))
  const ruled = (fromMs: number, toMs: number) =>
    rules.flatMap((rule) =>
      [...repeats(rule, startMs, fromMs, toMs)].filter((ms) => isWithinUntil(rule, ms, () => ms - beforeMs)),
    )
  const lastOnsetBy = (timeMs: number) => {
    const wallMs = timeMs + beforeMs
    const recent = ruled(wallMs - YEAR_MS - 7 * DAY_MS, wallMs)
    const onsets = [startMs, ...listed, ...(recent.length > 0 ? recent : ruled(startMs, wallMs))]
    return onsets.reduce((last, ms) => (ms <= wallMs && ms > last ? ms : last), -Infinity) - beforeMs
  }
  return { startMs, beforeMs, afterMs, lastOnsetBy }
}

function definedBy(definition: Component): Offsets {
  const observances = definition.children
    .filter(({ name }) => name === 'STANDARD' || name === 'DAYLIGHT')
    .map(readObservance)
    .sort((a, b) => a.startMs - b.startMs)
  const [earliest] = observances
  if (!earliest) throw new Unreadable('it gives no offset')
  return askedOnceADay((timeMs) => {
    let [sinceMs, offsetMs] = [-Infinity, earliest.beforeMs]
    for (const { lastOnsetBy, afterMs } of observances) {
      const onsetMs = lastOnsetBy(timeMs)
      if (onsetMs > sinceMs) [sinceMs, offsetMs] = [onsetMs, afterMs]
    }
    return offsetMs
  })
}

/** By its Windows name, or by the database's name at its end, as in /mozilla.org/20050126_1/Europe/Berlin. */
function recognised(id: string): string | undefined {
  const windows = WINDOWS_TO_IANA_MAP.find(
    ({ windowsName, territory }) => territory === WORLD && windowsName.toLowerCase() === id.toLowerCase(),
  )
  const endings = [-3, -2, -1].map((from) => id.split('/').slice(from).join('/'))
  return windows?.iana[0] ?? endings.map(knownZone).find(Boolean)
}

/** The zones of one VCALENDAR. */
export class Zones {
  private readonly found = new Map<string, Offsets>()
  private readonly homeId: string | undefined

  constructor(
    private readonly calendar: Component,
    private readonly personalZone: string,
  ) {
    this.homeId = first(calendar, 'X-WR-TIMEZONE')?.value
  }

  /** Dates and floating times are in the calendar's own zone if it names one, and in the person's otherwise. */
  of({ form, zoneId }: Stamp): Offsets {
    if (form === 'utc') return () => 0
    const id = zoneId || this.homeId
    if (!id) return offsetsOf(this.personalZone)
    const offsets = this.found.get(id) ?? this.find(unescaped(id))
    this.found.set(id, offsets)
    return offsets
  }

  instant(stamp: Stamp): number {
    return instantOf(stamp.wallMs, this.of(stamp))
  }

  private find(id: string): Offsets {
    // The database goes before a file's copy of it, which is often cut down to one year or older than a change of law.
    const listed = id.includes('/') && knownZone(id)
    if (listed) return offsetsOf(listed)
    const definition = this.calendar.children.find(
      (child) =>
        child.name === 'VTIMEZONE' && unescaped(first(child, 'TZID')?.value ?? '').replaceAll('"', '') === id,
    )
    if (!definition) {
      const zone = recognised(id)
      if (zone) return offsetsOf(zone)
      throw new Unreadable(`its time zone "${id}" is neither a known one nor defined in the file`)
    }
    try {
      return definedBy(definition)
    } catch (error) {
      if (!(error instanceof Unreadable)) throw error
      throw new Unreadable(`the definition of its time zone "${id}" cannot be used: ${error.message}`)
    }
  }
}
