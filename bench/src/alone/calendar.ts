import { execFileSync } from 'node:child_process'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { median } from '../median.ts'
import type { Daemons } from './daemons.ts'
import { ms, samplesMs, type Row } from './timing.ts'

const HOUR_MS = 3_600_000
const DAY_MS = 24 * HOUR_MS
const NEXT_YEAR = new Date().getUTCFullYear() + 1
const SIZE_BYTES = 10_000_000
const FIRST_MS = Date.UTC(NEXT_YEAR - 15, 0)
const DAYS = 16 * 365
const ZONES = ['Europe/Berlin', 'America/New_York', 'Pacific Standard Time']
const RULES = [
  'FREQ=DAILY',
  'FREQ=WEEKLY;BYDAY=MO,WE,FR',
  'FREQ=WEEKLY;INTERVAL=2',
  'FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1',
  'FREQ=YEARLY',
  'FREQ=DAILY;COUNT=5000',
  `FREQ=WEEKLY;UNTIL=${NEXT_YEAR}0101T000000Z`,
]

const stamp = (wallMs: number) => new Date(wallMs).toISOString().replace(/[-:]|\..*/g, '')

/** An event of the usual size. One that repeats has three repeats left out and one moved. */
function eventAt(number: number, repeats: boolean): string {
  const startMs = FIRST_MS + ((number * 7919) % DAYS) * DAY_MS + (8 + (number % 9)) * HOUR_MS
  const time = (name: string, afterMs: number) =>
    `${name};TZID=${ZONES[number % ZONES.length]}:${stamp(startMs + afterMs)}`
  const event = (afterMs: number, ...more: string[]) =>
    [
      'BEGIN:VEVENT',
      time('DTSTART', afterMs),
      time('DTEND', afterMs + HOUR_MS / 2),
      ...more,
      `UID:${number}@example.org`,
      'DTSTAMP:20200101T000000Z',
      `SUMMARY:Meeting ${number}`,
      'ATTENDEE;CUTYPE=INDIVIDUAL;ROLE=REQ-PARTICIPANT;PARTSTAT=ACCEPTED;CN=Ann:ma\r\n ilto:ann@example.org',
      'DESCRIPTION:What was done since last time\\, what is next\\, and what is in t\r\n he way',
      'STATUS:CONFIRMED',
      'TRANSP:OPAQUE',
      'END:VEVENT\r\n',
    ].join('\r\n')
  if (!repeats) return event(0)
  const skipped = [28, 56, 84].map((days) => time('EXDATE', days * DAY_MS))
  return (
    event(0, `RRULE:${RULES[number % RULES.length]}`, ...skipped) +
    event(15 * DAY_MS, time('RECURRENCE-ID', 14 * DAY_MS))
  )
}

/** From the call to the draft, with the start of the worker. */
export async function* calendar(daemons: Daemons): AsyncGenerator<Row> {
  const daemon = await daemons.add()
  const { client } = daemon
  execFileSync(process.execPath, daemon.args('person', 'init', '--passphrase-stdin'), {
    input: 'only for a benchmark',
  })
  const tz = 'Europe/Berlin'
  const dates = `${NEXT_YEAR}-03-01..${NEXT_YEAR}-03-31`
  await client.call('plan.create', { goal: 'Dinner', place: 'Here', dates, hours: '0-24', tz })
  const path = join(daemon.home, 'large.ics')
  for (const oneIn of [10, 1]) {
    let [text, events] = ['', 0]
    for (; text.length < SIZE_BYTES; events++) text += eventAt(events, events % oneIn === 0)
    writeFileSync(path, `BEGIN:VCALENDAR\r\nVERSION:2.0\r\n${text}END:VCALENDAR\r\n`)
    const timesMs = await samplesMs(5, async () => {
      const { answers } = await client.call('plan.answer', { calendar: [path], draft: true, tz })
      if (new Set(answers.map(({ free }) => free)).size < 2) throw new Error('The calendar was misread')
    })
    const [total, repeating] = [events, Math.ceil(events / oneIn)].map((count) => count.toLocaleString('en'))
    yield [
      `a 10 MB calendar against 31 days: ${total} events over 16 years, ${repeating} of them repeating`,
      ms(median(timesMs)),
    ]
  }
}
