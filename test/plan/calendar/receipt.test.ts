import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import ICAL from 'ical.js'
import { expect, test } from 'vitest'
import { HOUR_MS } from '../../../src/limits.ts'
import { addToCalendar } from '../../../src/plan/calendar/add.ts'
import { receiptCalendar, receiptEvent, type Appointment } from '../../../src/plan/calendar/receipt.ts'
import { folderWith, textsIn } from '../../api/disk.ts'
import { refusal } from '../../peer/stage.ts'
import { busyOn, calendar, event } from './ics.ts'

const dinner: Appointment = {
  id: 'c0ffee'.repeat(12),
  goal: 'Dinner',
  place: 'Café Süd',
  startMs: Date.parse('2032-06-03T17:00Z'),
  durationMs: 2 * HOUR_MS,
  stampMs: Date.parse('2032-06-01T08:00:00.250Z'),
  people: ['ann', 'bob'],
}
const EXISTING = calendar(event('SUMMARY:Zahnärztin', 'DTSTART:20320603T090000Z', 'DURATION:PT1H'))

const eventsIn = (text: string) => ICAL.Component.fromString(text).getAllSubcomponents('vevent')

test('another program reads the receipt as the agreed event', () => {
  const [read] = eventsIn(receiptCalendar(dinner))
  const values = read?.getAllProperties().map((property) => [property.name, String(property.getFirstValue())])
  expect(Object.fromEntries(values ?? [])).toEqual({
    uid: `${dinner.id}@mesh`,
    dtstamp: '2032-06-01T08:00:00Z',
    dtstart: '2032-06-03T17:00:00Z',
    dtend: '2032-06-03T19:00:00Z',
    summary: 'Dinner',
    location: 'Café Süd',
    description: 'Agreed by ann, bob',
    status: 'CONFIRMED',
  })
})

test('any text stays the text of one event, in lines of 75 bytes that split no character', () => {
  const pieces = fc.constantFrom(
    '\n',
    '\\',
    '\\n',
    ';',
    ',',
    ' ',
    '晚餐',
    '🍜',
    'é',
    '\nEND:VEVENT\nBEGIN:VEVENT\n',
  )
  fc.assert(
    fc.property(fc.string({ unit: pieces, maxLength: 80, size: 'max' }), (goal) => {
      const text = receiptCalendar({ ...dinner, goal })
      for (const line of text.split('\r\n')) expect(Buffer.byteLength(line)).toBeLessThanOrEqual(75)
      const events = eventsIn(Buffer.from(text).toString())
      expect(events.map((one) => one.getFirstPropertyValue('summary'))).toEqual([goal])
    }),
  )
  expect(receiptEvent({ ...dinner, goal: 'a\rb\x1bc' })).toContain('SUMMARY:a\\nb c')
})

test('a missing or empty file becomes a calendar', async () => {
  const folder = folderWith({ 'empty.ics': '\n' })
  for (const name of ['new.ics', 'empty.ics']) await addToCalendar(join(folder, name), dinner)
  expect(textsIn(folder)).toEqual({
    'new.ics': receiptCalendar(dinner),
    'empty.ics': receiptCalendar(dinner),
  })
})

test.each([
  ['CRLF', Buffer.from(EXISTING), '\r\n'],
  ['LF, a BOM and no final newline', Buffer.from(`\ufeff${EXISTING.replaceAll('\r', '').trimEnd()}`), '\n'],
  ['Latin-1 and two calendars', Buffer.from(EXISTING + EXISTING, 'latin1'), '\r\n'],
])('a file with %s keeps every byte, and gains the event', async (_, before, lineEnd) => {
  const path = join(folderWith({ 'mine.ics': before }), 'mine.ics')
  await addToCalendar(path, dinner)
  const after = readFileSync(path)
  const added = Buffer.from(receiptEvent(dinner).join(lineEnd) + lineEnd)
  const at = after.indexOf(added)
  expect(Buffer.concat([after.subarray(0, at), after.subarray(at + added.length)])).toEqual(before)
  expect(busyOn('2032-06-03', after)).toEqual(['06-03 09:00-10:00', '06-03 17:00-19:00'])
})

test('an event is added once, however often and at once it is asked for', async () => {
  const path = join(folderWith({ 'mine.ics': EXISTING }), 'mine.ics')
  const asked = [dinner, { ...dinner, stampMs: 0 }, { ...dinner, id: 'another' }]
  expect(await Promise.all(asked.map((one) => addToCalendar(path, one)))).toEqual([
    'added',
    'present',
    'added',
  ])
  expect(eventsIn(readFileSync(path, 'utf8'))).toHaveLength(3)
})

test('a link stays a link, and the file behind it is replaced whole, with its permissions', async () => {
  const folder = folderWith({ 'real.ics': EXISTING })
  const [real, link] = [join(folder, 'real.ics'), join(folder, 'link.ics')]
  chmodSync(real, 0o640)
  symlinkSync(real, link)
  const before = statSync(real)
  await addToCalendar(link, dinner)
  expect(lstatSync(link).isSymbolicLink()).toBe(true)
  expect(statSync(real).mode).toBe(before.mode)
  expect(statSync(real).ino).not.toBe(before.ino)
  expect(eventsIn(readFileSync(real, 'utf8'))).toHaveLength(2)
})

test('what is not a whole calendar is left alone', async () => {
  const contents = { 'notes.txt': 'milk', 'cut.ics': EXISTING + EXISTING.slice(0, -20) }
  const folder = folderWith(contents)
  const codes = ['notes.txt', 'cut.ics', '.', 'no/where.ics'].map((name) =>
    refusal(addToCalendar(join(folder, name), dinner)),
  )
  expect(await Promise.all(codes)).toEqual(['bad_calendar', 'bad_calendar', 'not_a_file', 'bad_path'])
  expect(textsIn(folder)).toEqual(contents)
})
