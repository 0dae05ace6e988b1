import { utcText } from '../show-time.ts'

/** What was agreed, for a person's calendar. */
export interface Appointment {
  /** The same on every peer and every try, such as the commitment's digest. */
  readonly id: string
  readonly goal: string
  readonly place: string
  readonly startMs: number
  readonly durationMs: number
  /** When it was agreed. */
  readonly stampMs: number
  readonly people?: readonly string[]
}

const LINE_BYTES = 75

/** RFC 5545, 3.3.11. It has no way to write other control characters than a line break. */
const escaped = (text: string) =>
  text
    .replace(/[\\;,]/g, '\\$&')
    .replace(/\r\n|[\r\n\u2028\u2029]/g, '\\n')
    .replace(/\p{Cc}/gu, ' ')

function folded(line: string): string[] {
  const encoder = new TextEncoder()
  const lines: string[] = []
  for (let rest = line; ;) {
    const { read } = encoder.encodeInto(rest, new Uint8Array(LINE_BYTES))
    lines.push(rest.slice(0, read))
    if (read === rest.length) return lines
    rest = ` ${rest.slice(read)}`
  }
}

const stamp = (timeMs: number) => utcText(timeMs).replace(/[-:]/g, '')

export const uidLine = ({ id }: Appointment) => `UID:${escaped(id)}@mesh`

/** The lines of one VEVENT. It names no attendee or organizer, for a calendar program might write to them. */
export function receiptEvent(appointment: Appointment): string[] {
  const { goal, place, startMs, durationMs, stampMs, people = [] } = appointment
  return [
    'BEGIN:VEVENT',
    uidLine(appointment),
    `DTSTAMP:${stamp(stampMs)}`,
    `DTSTART:${stamp(startMs)}`,
    `DTEND:${stamp(startMs + durationMs)}`,
    `SUMMARY:${escaped(goal)}`,
    ...(place ? [`LOCATION:${escaped(place)}`] : []),
    ...(people.length > 0 ? [`DESCRIPTION:${escaped(`Agreed by ${people.join(', ')}`)}`] : []),
    'STATUS:CONFIRMED',
    'END:VEVENT',
  ].flatMap(folded)
}

/** A whole .ics file with that one event. */
export const receiptCalendar = (appointment: Appointment) =>
  [
    'BEGIN:VCALENDAR',
    'VERSION:2.0',
    'PRODID:-//meshlog//plans//EN',
    ...receiptEvent(appointment),
    'END:VCALENDAR',
    '',
  ].join('\r\n')
