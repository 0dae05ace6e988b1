import { MeshError } from '../../errors.ts'
import { MAX_CALENDAR_BYTES } from '../../limits.ts'

export function checkCalendarSize(name: string, bytes: number): void {
  if (bytes <= MAX_CALENDAR_BYTES) return
  throw new MeshError(
    'too_large',
    `${name} is larger than the ${MAX_CALENDAR_BYTES / 2 ** 20} MiB that a calendar may have`,
    'Export fewer years, or one calendar at a time.',
  )
}

/** Says what the file is instead, where that is a common slip. */
export function notACalendar(name: string, bytes: Uint8Array): MeshError {
  const refusal = (what: string, hint: string) => new MeshError('bad_calendar', `${name} ${what}`, hint)
  const head = String.fromCharCode(...bytes.subarray(0, 4))
  if (head === 'PK\x03\x04') return refusal('is a zip archive', 'Unpack it, and name the .ics files in it.')
  if (/^(\xff\xfe|\xfe\xff)/.test(head) || /^(.\0){2}|^(\0.){2}/.test(head))
    return refusal('is in UTF-16', 'Save it as UTF-8, or export it again.')
  return refusal(
    bytes.length === 0 ? 'is empty' : 'is not a calendar: it has no line BEGIN:VCALENDAR',
    'Export your calendar as an iCalendar (.ics) file, and name that.',
  )
}
