import fc from 'fast-check'
import ICAL from 'ical.js'
import { expect, test } from 'vitest'
import { DAY_MS } from '../../../src/limits.ts'
import { repeats } from '../../../src/plan/calendar/recurrence.ts'
import { readRule } from '../../../src/plan/calendar/rule.ts'
import { utcText } from '../../../src/plan/show-time.ts'
import { refusalOf } from '../thrown.ts'

const NINE = 'T09:00Z'

/** The first repeats after the start, to the day or the minute. */
function following(rule: string, start: string, count: number, length = 10): string {
  const startMs = Date.parse(start + NINE)
  const found: string[] = []
  for (const wallMs of repeats(readRule(rule), startMs, startMs, Date.UTC(2010, 0))) {
    if (found.push(utcText(wallMs).slice(0, length)) === count) break
  }
  return found.join(' ')
}

// The examples of RFC 5545, 3.8.5.3.
test.each([
  ['FREQ=DAILY;INTERVAL=10;COUNT=5', '1997-09-02', '1997-09-12 1997-09-22 1997-10-02 1997-10-12'],
  ['FREQ=WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=MO', '1997-08-05', '1997-08-10 1997-08-19 1997-08-24'],
  ['FREQ=WEEKLY;INTERVAL=2;COUNT=4;BYDAY=TU,SU;WKST=SU', '1997-08-05', '1997-08-17 1997-08-19 1997-08-31'],
  ['FREQ=MONTHLY;INTERVAL=2;BYDAY=1SU,-1SU', '1997-09-07', '1997-09-28 1997-11-02 1997-11-30 1998-01-04'],
  ['FREQ=MONTHLY;BYDAY=-2MO', '1997-09-22', '1997-10-20 1997-11-17 1997-12-22 1998-01-19'],
  ['FREQ=MONTHLY;BYMONTHDAY=-3', '1997-09-28', '1997-10-29 1997-11-28 1997-12-29 1998-01-29'],
  ['FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13', '1997-09-02', '1998-02-13 1998-03-13 1998-11-13 1999-08-13'],
  ['FREQ=MONTHLY;COUNT=3;BYDAY=TU,WE,TH;BYSETPOS=3', '1997-09-04', '1997-10-07 1997-11-06'],
  [
    'FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-2',
    '1997-09-29',
    '1997-10-30 1997-11-27 1997-12-30 1998-01-29',
  ],
  ['FREQ=MONTHLY;BYMONTHDAY=15,30;COUNT=5', '2007-01-15', '2007-01-30 2007-02-15 2007-03-15 2007-03-30'],
  ['FREQ=YEARLY;BYMONTH=6,7', '1997-06-10', '1997-07-10 1998-06-10 1998-07-10 1999-06-10'],
  ['FREQ=YEARLY;INTERVAL=3;BYYEARDAY=1,100,200', '1997-01-01', '1997-04-10 1997-07-19 2000-01-01 2000-04-09'],
  ['FREQ=YEARLY;BYDAY=20MO', '1997-05-19', '1998-05-18 1999-05-17 2000-05-15 2001-05-14'],
  ['FREQ=YEARLY;BYWEEKNO=20;BYDAY=MO', '1997-05-12', '1998-05-11 1999-05-17 2000-05-15 2001-05-14'],
  [
    'FREQ=YEARLY;INTERVAL=4;BYMONTH=11;BYDAY=TU;BYMONTHDAY=2,3,4,5,6,7,8',
    '1996-11-05',
    '2000-11-07 2004-11-02 2008-11-04',
  ],
])('%s from %s', (rule, start, days) => expect(following(rule, start, 4)).toBe(days))

test('a day that a month or a year lacks is skipped', () => {
  expect(following('FREQ=MONTHLY', '2001-01-31', 2)).toBe('2001-03-31 2001-05-31')
  expect(following('FREQ=YEARLY', '2000-02-29', 2)).toBe('2004-02-29 2008-02-29')
})

test('a week around New Year has the number that ISO 8601 gives it', () => {
  expect(following('FREQ=YEARLY;BYWEEKNO=53;BYDAY=SA', '1998-01-01', 2)).toBe('1999-01-02 2005-01-01')
  expect(following('FREQ=YEARLY;BYWEEKNO=1;BYDAY=MO', '1997-06-01', 2)).toBe('1997-12-29 1999-01-04')
  expect(following('FREQ=YEARLY;BYWEEKNO=-1;BYDAY=MO', '1998-01-01', 2)).toBe('1998-12-28 1999-12-27')
})

test('parts of the clock thin out a finer rule and multiply a coarser one', () => {
  const times = '1997-09-02T09:40 1997-09-02T16:00 1997-09-02T16:40 1997-09-03T09:00'
  expect(following('FREQ=DAILY;BYHOUR=16,9;BYMINUTE=0,40', '1997-09-02', 4, 16)).toBe(times)
  expect(following('FREQ=MINUTELY;INTERVAL=20;BYHOUR=9,16;BYMINUTE=0,40', '1997-09-02', 4, 16)).toBe(times)
  expect(following('FREQ=HOURLY;INTERVAL=17', '1997-09-02', 2, 16)).toBe('1997-09-03T02:00 1997-09-03T19:00')
})

test('a rule that never matches ends', () => {
  for (const frequency of ['YEARLY', 'DAILY', 'SECONDLY'])
    expect(following(`FREQ=${frequency};COUNT=2;BYMONTH=4;BYMONTHDAY=31`, '1970-01-01', 1)).toBe('')
})

test.each([
  'INTERVAL=0',
  'BYDAY=XX',
  'BYDAY=2MO',
  'BYMONTH=13',
  'BYMONTHDAY=0',
  'RSCALE=HEBREW',
  'FREQ=DAILY',
])('a weekly rule with %s is not guessed at', (part) =>
  expect(refusalOf(() => readRule(`FREQ=WEEKLY;${part}`))).toContain('not understood'),
)

test('jumping to a window finds what ical.js finds by walking there', () => {
  const weekdays = fc.subarray(['MO', 'TU', 'WE', 'TH', 'FR', 'SA', 'SU'], { minLength: 1 })
  const patterns = fc.oneof(
    fc.constantFrom('DAILY', 'WEEKLY', 'MONTHLY', 'MONTHLY;BYDAY=2TU', 'MONTHLY;BYDAY=-1FR', 'YEARLY'),
    weekdays.map((days) => `WEEKLY;BYDAY=${days.join(',')}`),
  )
  const counts = fc.option(fc.integer({ min: 1, max: 80 }))
  fc.assert(
    fc.property(
      patterns,
      fc.nat(3),
      counts,
      fc.nat(47),
      fc.nat(27),
      fc.nat(500),
      (pattern, gap, count, month, day, later) => {
        const rule = `FREQ=${pattern};INTERVAL=${gap + 1}`
        const walk = (text: string, startMs: number) =>
          ICAL.Recur.fromString(text).iterator(ICAL.Time.fromDateTimeString(utcText(startMs)))
        // From a start that the rule names, as RFC 5545 asks.
        const early = walk(rule, Date.UTC(2024, month, day + 1, 9))
        early.next()
        const startMs = early.next().toUnixTime() * 1000
        const counted = count ? `${rule};COUNT=${count}` : rule
        const [fromMs, toMs] = [startMs + later * DAY_MS + 1, startMs + (later + 62) * DAY_MS]
        const walked: number[] = []
        const walker = walk(counted, startMs)
        for (let next = walker.next(); next && next.toUnixTime() * 1000 <= toMs; next = walker.next())
          walked.push(next.toUnixTime() * 1000)
        expect([...repeats(readRule(counted), startMs, fromMs, toMs)]).toEqual(
          walked.filter((ms) => ms >= fromMs),
        )
      },
    ),
  )
})
