import { MINUTE_MS } from '../../../src/limits.ts'
import type { Slots } from '../../../src/plan/availability.ts'
import { busySpansIn } from '../../../src/plan/calendar/busy.ts'
import { utcText } from '../../../src/plan/show-time.ts'
import { planWindow } from '../../../src/plan/window.ts'

type Lines = (string | string[])[]

export const block = (name: string, ...lines: Lines) => [`BEGIN:${name}`, ...lines.flat(), `END:${name}`]
export const event = (...lines: Lines) => block('VEVENT', ...lines)
export const calendar = (...lines: Lines) => `${block('VCALENDAR', 'VERSION:2.0', ...lines).join('\r\n')}\r\n`

/** Every half hour of some days. */
export function slotsOn(dates: string, zone = 'UTC'): Slots {
  const { days, durationMs } = planWindow({ dates, hours: '0-24', zone, durationMs: 30 * MINUTE_MS }, -1e12)
  return { startsMs: days.flat(), durationMs, zone }
}

/** The busy times in UTC, as `06-03 17:00-18:00`, with the end's date if it is another. */
export function busyOn(dates: string, content: string | Uint8Array, zone?: string): string[] {
  const bytes = typeof content === 'string' ? Buffer.from(content) : content
  return busySpansIn({ name: 'mine.ics', bytes }, slotsOn(dates, zone)).map(({ startMs, endMs }) => {
    const [from = '', to = ''] = [startMs, endMs].map((ms) => utcText(ms).slice(5, 16).replace('T', ' '))
    return from.slice(0, 5) === to.slice(0, 5) ? `${from}-${to.slice(6)}` : `${from} to ${to}`
  })
}
