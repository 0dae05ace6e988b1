import { truncateSync } from 'node:fs'
import { join } from 'node:path'
import { build } from 'esbuild'
import { describe, expect, test } from 'vitest'
import { MAX_CALENDAR_BYTES } from '../../../src/limits.ts'
import { busyFlags } from '../../../src/plan/availability.ts'
import { readCalendars } from '../../../src/plan/calendar/read.ts'
import { folderWith } from '../../api/disk.ts'
import { refusal } from '../../peer/stage.ts'
import { refusalOf } from '../thrown.ts'
import { block, busyOn, calendar, event, slotsOn } from './ics.ts'

const DAY = '2032-06-03'
const START = 'DTSTART:20320603T120000Z'
const refused = (content: string | Uint8Array) => refusalOf(() => busyOn(DAY, content))

describe('a file', () => {
  const clean = calendar(
    event('UID:réunion', 'DTSTART;TZID=Europe/Paris:20320601T090000', 'DURATION:PT1H', 'RRULE:FREQ=DAILY'),
    event('UID:réunion', 'RECURRENCE-ID:20320603T070000Z', START, 'DURATION:PT1H', 'DESCRIPTION:Salle 2'),
  )
  const foldedEvery = (count: number) =>
    Buffer.from(
      Buffer.from(clean)
        .toString('latin1')
        .replace(new RegExp(`.{${count}}(?=.)`, 'g'), '$&\r\n\t')
        .replace('\xc3\xa9', '\xc3\r\n \xa9'),
      'latin1',
    )

  test.each([
    ['a byte order mark', `\ufeff${clean}`],
    ['LF and no final newline', clean.replaceAll('\r\n', '\n').trimEnd()],
    ['CR', clean.replaceAll('\r\n', '\r')],
    ['blank lines and trailing spaces', clean.replaceAll('\r\n', ' \r\n\r\n')],
    ['lower case', clean.toLowerCase()],
    ['folds anywhere, even inside a character', foldedEvery(7)],
    ['Latin-1', Buffer.from(clean, 'latin1')],
    ['a raw line break in a description', clean.replace('Salle 2', 'Salle 2\r\nau fond, à gauche')],
    ['another calendar before it', `${calendar()}\ufeff${clean}`],
    ['text around it', `Content-Type: text/calendar\r\n\r\n${clean}-- \r\nAnn`],
  ])('with %s reads as a clean one', (_, content) => {
    expect(busyOn(DAY, content)).toEqual(['06-03 12:00-13:00'])
  })

  test.each([
    ['is empty', ''],
    ['is not a calendar', '<!doctype html><title>Sign in</title>'],
    ['is a zip archive', 'PK\x03\x04\x14\0'],
    ['is in UTF-16', Buffer.from(`\ufeff${clean}`, 'utf16le')],
    ['cut short: the VEVENT that begins on line 9', clean.slice(0, -35)],
    ['the VEVENT that begins on line 3 has no end', clean.replace('END:VEVENT', '')],
    ['line 8 has END:VEVENT where VCALENDAR is open', clean.replace('BEGIN:VEVENT', '')],
    ['VEVENT outside any VCALENDAR', event(START).join('\n')],
    ['an event is indented', calendar(event(START).map((line) => `  ${line}`))],
    ['old vCalendar format', clean.replace('2.0', '1.0')],
    ['VAVAILABILITY', calendar(block('VAVAILABILITY'))],
  ])('is refused with "%s"', (cause, content) => {
    expect(refused(content)).toMatch(new RegExp(`^bad_calendar: mine.ics.*${cause}`))
  })
})

describe('an event that cannot be understood', () => {
  const flaws: [string, (day: string) => string[]][] = [
    ['time zone "Mars/Olympus"', (day) => [`DTSTART;TZID=Mars/Olympus:${day}T120000`, 'DURATION:PT1H']],
    ['time zone "BST"', (day) => [`DTSTART;TZID=BST:${day}T120000`, 'DURATION:PT1H']],
    ['ends before it starts', (day) => [`DTSTART:${day}T120000Z`, `DTEND:${day}T110000Z`]],
    ['RSCALE=HEBREW', (day) => [`DTSTART:${day}`, `RRULE:RSCALE=HEBREW;FREQ=YEARLY;UNTIL=${day}`]],
    ['EXRULE', (day) => [`DTSTART:${day}`, 'EXRULE:FREQ=DAILY']],
    ['"soon" is not a date', (day) => [`DTSTART:${day}`, 'EXDATE:soon']],
  ]

  test.each(flaws)('is named, with "%s", if it may touch the window', (cause, lines) => {
    const message = refused(calendar(event('SUMMARY:Dentist\\, again', lines('20320603'))))
    expect(message).toContain('bad_calendar: mine.ics: the event "Dentist, again" on line 3')
    expect(message).toContain(cause)
  })

  test.each(flaws)('is passed over, with "%s", if it is far off or takes no time', (_, lines) => {
    const content = calendar(
      event(lines('20190603')),
      event(lines('20400603')),
      event(lines('20320603'), 'TRANSP:TRANSPARENT'),
    )
    expect(busyOn(DAY, content)).toEqual([])
  })

  test.each([
    ['it has no start', ['DTEND:20190603T120000Z']],
    ['"20190230" is not a date', ['DTSTART:20190230']],
    ['"1 hour" is not a duration', ['DTSTART:20190603T120000Z', 'DURATION:1 hour']],
    ['more than one DTSTART', ['DTSTART:20190603', START]],
    ['does not say how often', ['DTSTART:20190603', 'RRULE:BYDAY=TH']],
    ['line 6 is damaged', ['DTSTART:20190603', 'RRULE:FREQ=WEEKLY;BYDAY=MO', ',TH']],
    ['line 5 is damaged', ['DTSTART:20190603', 'RRULE FREQ=DAILY']],
    ['not in the file', ['DTSTART:20190603', 'RECURRENCE-ID;RANGE=THISANDFUTURE:20190602']],
  ])('is named, with "%s", if there is no telling when it is', (cause, lines) => {
    expect(refused(calendar(event(lines)))).toMatch(new RegExp(`the event on line 3 .*${cause}`))
  })

  test('puts no control character of its name in the message', () => {
    expect(refused(calendar(event('SUMMARY:a\x1b[2Jb')))).toContain('"a [2Jb"')
  })
})

describe('reading from disk', () => {
  const slots = slotsOn(DAY)

  test('finds a person busy when any of their calendars does', async () => {
    const folder = folderWith({
      'work.ics': calendar(event('DTSTART:20320603T001500Z', 'DURATION:PT20M')),
      'home.ics': calendar(event('DTSTART:20320603T013000Z', 'DURATION:PT30M')),
    })
    const events = await readCalendars([join(folder, 'work.ics'), join(folder, 'home.ics')], slots)
    expect(busyFlags(slots, { events }).slice(0, 5)).toEqual([true, true, false, true, false])
  })

  test('refuses what is missing, a folder, too large or damaged', async () => {
    const folder = folderWith({ 'huge.ics': '', 'odd.ics': calendar(event()) })
    truncateSync(join(folder, 'huge.ics'), MAX_CALENDAR_BYTES + 1)
    const codes = ['none.ics', '.', 'huge.ics', 'odd.ics'].map((name) =>
      refusal(readCalendars([join(folder, name)], slots)),
    )
    expect(await Promise.all(codes)).toEqual(['bad_path', 'not_a_file', 'too_large', 'bad_calendar'])
  })

  test('gives up at the deadline', async () => {
    const endless = event('DTSTART:19700101T000000Z', 'DURATION:PT1S', 'RRULE:FREQ=SECONDLY;COUNT=2000000000')
    const path = join(folderWith({ 'slow.ics': calendar(endless) }), 'slow.ics')
    await expect(readCalendars([path], slots, 200)).rejects.toThrow(
      'slow.ics takes more than 200 milliseconds',
    )
  })
})

test('the reader and the receipt need nothing of Node', async () => {
  const entryPoints = ['busy', 'receipt'].map((name) => `src/plan/calendar/${name}.ts`)
  const { errors } = await build({
    entryPoints,
    bundle: true,
    platform: 'browser',
    outdir: 'dist',
    write: false,
  })
  expect(errors).toEqual([])
})
