import fc from 'fast-check'
import { Temporal } from 'temporal-polyfill'
import { describe, expect, test } from 'vitest'
import { DAY_MS, HOUR_MS, MAX_DAY_CANDIDATES, MINUTE_MS } from '../../src/limits.ts'
import { parseDates } from '../../src/plan/dates.ts'
import { parseHours } from '../../src/plan/hours.ts'
import { showClock, showSpan, showTime, utcText } from '../../src/plan/show-time.ts'
import { instantOf } from '../../src/plan/wall-time.ts'
import { planWindow, type TypedWindow } from '../../src/plan/window.ts'
import { offsetsOf, parseZone } from '../../src/plan/zone.ts'
import { refusalOf } from './thrown.ts'

/** A Monday. */
const NOW = '2027-01-04T12:00Z'
const DINNER = { dates: '2027-03-05', hours: '18-21', zone: 'Europe/Berlin' }

const days = (typed: Partial<TypedWindow>, now = NOW) =>
  planWindow({ ...DINNER, ...typed }, Date.parse(now)).days.map((day) => day.map(utcText))
const utcClocks = (typed: Partial<TypedWindow>, now = NOW) =>
  days(typed, now).map((day) => day.map((start) => start.slice(11, 16)).join(' '))

describe('hours', () => {
  test.each([
    [
      18,
      21,
      ['18-21', '6pm-9pm', '6-9pm', '6pm-9', '6 PM – 9 P.M.', '18:00 to 21:00', '18h-21h', '1800-2100'],
    ],
    [18, 21, ['18.00..21.00', '１８－２１', '6pm-21', ' 18 - 21 ']],
    [18.5, 25, ['18:30-1:00', '6:30pm-1am', '6:30-1am', '18h30-01']],
    [11, 13, ['11-1pm', '11am-1', '11-13']],
    [9, 17, ['9-5pm', '9am-5', '9-17']],
    [6, 9, ['06-09', '06:00-9:00', '6-9am']],
    [10, 12, ['10-12', '10:00-12:00', '10am-noon']],
    [12, 24, ['noon-midnight', '12pm-12am', '12-24', '12:00-00:00']],
    [0, 24, ['0-24', '00:00-24:00']],
  ])('from %d to %d may be typed as %j', (from, to, spellings) => {
    for (const typed of spellings)
      expect(parseHours(typed)).toEqual({ fromMs: from * HOUR_MS, toMs: to * HOUR_MS })
  })

  test.each([
    ['morning or in the evening', ['6-9', '6:30-9:00', '9-5', '10-2', '18-9', '09-5']],
    ['do not end after they begin', ['21-18', '18-18', '9pm-6pm', '11am-9am', '24-02']],
    ['not two times of day', ['', '18', 'evening', '18-25', '18:60-21', '13pm-2pm', '18-19-20', '18-24:30']],
  ])('are refused with "%s"', (cause, spellings) => {
    for (const typed of spellings) expect(refusalOf(() => parseHours(typed))).toContain(cause)
  })
})

describe('dates', () => {
  const read = (typed: string, today = '2027-01-04') =>
    Object.values(parseDates(typed, Date.parse(today)))
      .map((ms: number) => utcText(ms).slice(0, 10))
      .join(' ')

  test.each([
    ['2027-03-05 2027-03-05', ['2027-03-05', '2027/3/5', '5 March', 'Mar 5th, 2027', 'Fri 5 Mar 2027']],
    ['2027-03-25 2027-03-25', ['25.3.2027', '03/25/2027', '25-Mar-2027']],
    [
      '2027-03-05 2027-03-07',
      ['2027-03-05..2027-03-07', '2027-03-05 to 2027-03-07', '2027-03-05–2027-03-07'],
    ],
    ['2027-03-05 2027-03-07', ['mar 5 - mar 7', '2027-03-05..sunday']],
    ['2027-01-04 2027-01-05', ['today..Tomorrow', 'mon-tue']],
    ['2027-01-08 2027-01-11', ['fri..mon']],
  ])('%s may be typed as %j', (meant, spellings) => {
    for (const typed of spellings) expect(read(typed)).toBe(meant)
  })

  test('without a year run on into the next', () => {
    expect(read('30 dec..2 jan', '2027-12-20')).toBe('2027-12-30 2028-01-02')
    expect(read('2 jan', '2027-12-20')).toBe('2028-01-02 2028-01-02')
  })

  test.each([
    ['03/05/2027', 'day or the month first'],
    ['2027-02-30', 'does not exist'],
    ['2027-13-01', 'does not exist'],
    ['Thu 5 March 2027', 'that day is Fri 5 Mar 2027'],
    ['2027-03-07..2027-03-05', 'ends before it begins'],
    ['2027-03-05..', 'neither one date'],
    ['next week', 'not a date'],
  ])('%s is refused with "%s"', (typed, cause) => {
    expect(refusalOf(() => read(typed))).toContain(cause)
  })
})

describe('zones', () => {
  test.each([
    ['europe/berlin', 'Europe/Berlin'],
    ['AMERICA/NEW_YORK', 'America/New_York'],
    ['new york', 'America/New_York'],
    ['São Paulo', 'America/Sao_Paulo'],
    ['asia/kolkata', 'Asia/Kolkata'],
    ['utc', 'UTC'],
    ['UTC+2', 'Etc/GMT-2'],
    ['-05:00', 'Etc/GMT+5'],
  ])('%s is %s', (typed, zone) => expect(parseZone(typed)).toBe(zone))

  test('an abbreviation is refused, though Intl would take BST for Bangladesh', () => {
    for (const typed of ['BST', 'est', 'CST', 'IST'])
      expect(refusalOf(() => parseZone(typed))).toContain('abbreviation')
    expect(refusalOf(() => parseZone('Europe/Atlantis'))).toContain('not a known time zone')
  })

  test('wall times around a change of clocks are the instants that Temporal finds', () => {
    const zones = [
      'Europe/Berlin',
      'America/Santiago',
      'Australia/Lord_Howe',
      'Africa/Casablanca',
      'Antarctica/Troll',
    ]
    const anyCase = [fc.constantFrom(...zones), fc.nat(3000), fc.integer({ min: -16, max: 16 })] as const
    fc.assert(
      fc.property(...anyCase, (zone, day, quarters) => {
        const since = Temporal.Instant.fromEpochMilliseconds(Date.UTC(2020, 0) + day * DAY_MS)
        const change = since.toZonedDateTimeISO(zone).getTimeZoneTransition('previous')
        const wall = change?.toPlainDateTime().add({ minutes: 15 * quarters })
        expect(instantOf(Date.parse(`${wall?.toString()}Z`), offsetsOf(zone))).toBe(
          wall?.toZonedDateTime(zone).epochMilliseconds,
        )
      }),
    )
  })
})

describe('candidates', () => {
  test('come every half hour, while the whole duration fits', () => {
    expect(utcClocks({})).toEqual(['17:00 17:30 18:00 18:30 19:00'])
    expect(utcClocks({ hours: '18:15-21', durationMs: 100 * MINUTE_MS })).toEqual(['17:15 17:45 18:15'])
  })

  test('are on the dates of the zone, whatever the date in UTC', () => {
    expect(days({ hours: '08-09', zone: 'Auckland' })).toEqual([['2027-03-04T19:00:00Z']])
    expect(days({ hours: '18-19', zone: 'Los Angeles' })).toEqual([['2027-03-06T02:00:00Z']])
    expect(days({ dates: 'today', hours: '18-19', zone: 'Auckland' })).toEqual([['2027-01-05T05:00:00Z']])
  })

  test('after midnight belong to the evening before', () => {
    expect(days({ dates: '2027-03-05..2027-03-06', hours: '23:30-1:00', zone: 'UTC' })).toEqual([
      ['2027-03-05T23:30:00Z', '2027-03-06T00:00:00Z'],
      ['2027-03-06T23:30:00Z', '2027-03-07T00:00:00Z'],
    ])
  })

  test('keep to the clocks from one side of a change to the other', () => {
    expect(utcClocks({ dates: '2027-03-27..2027-03-28', hours: '18-19' })).toEqual(['17:00', '16:00'])
  })

  test('leave out the hour that the clocks skip, and have the repeated one twice', () => {
    expect(utcClocks({ dates: '2027-03-28', hours: '01-04' })).toEqual(['00:00 00:30 01:00'])
    expect(utcClocks({ dates: '2027-03-28', hours: '01-02:30' })).toEqual(['00:00'])
    expect(utcClocks({ dates: '2027-03-28', hours: '02:30-04' })).toEqual(['01:00'])
    expect(utcClocks({ dates: '2027-10-31', hours: '02-03' })).toEqual(['00:00 00:30 01:00'])
    expect(refusalOf(() => days({ dates: '2027-03-28', hours: '02-03' }))).toContain('clocks go forward')
  })

  test('fill the longest day on earth to the limit', () => {
    const [day] = days({
      dates: '2027-10-31',
      hours: '0-24',
      zone: 'Antarctica/Troll',
      durationMs: MINUTE_MS,
    })
    expect(day).toHaveLength(MAX_DAY_CANDIDATES)
  })

  test('that have begun are left out', () => {
    expect(utcClocks({ dates: '2027-03-05' }, '2027-03-05T18:00Z')).toEqual(['18:30 19:00'])
    expect(days({ dates: 'today..tomorrow' }, '2027-03-05T21:00Z')).toHaveLength(1)
    expect(utcClocks({ hours: '22-02' }, '2027-03-05T23:10Z')).toEqual(['23:30 00:00'])
  })

  test('cover up to 31 days', () => {
    expect(days({ dates: '2027-03-01..2027-03-31' })).toHaveLength(31)
    expect(refusalOf(() => days({ dates: '2027-03-01..2027-04-01' }))).toMatch(/^too_large: .* 32 days/)
  })

  test.each<[Partial<TypedWindow>, string]>([
    [{ dates: '2026-03-05..2027-03-07' }, 'bad_time: Thu 5 Mar 2026 is in the past'],
    [{ dates: '2 jan' }, 'bad_time: Sat 2 Jan 2027 is in the past'],
    [{ dates: 'today', hours: '08-11' }, 'in the past: it is Mon 4 Jan 2027, 13:00 (Europe/Berlin)'],
    [{ durationMs: 4 * HOUR_MS }, 'bad_duration: the hours "18-21" have no room for 4 hours'],
    [{ durationMs: 0 }, 'bad_duration'],
  ])('%j is refused', (typed, cause) => expect(refusalOf(() => days(typed))).toContain(cause))
})

describe('a time is shown', () => {
  const timeMs = Date.parse('2027-03-05T18:00Z')

  test("on the viewer's day and clock", () => {
    expect(showTime(timeMs, 'Europe/Berlin')).toBe('Fri 5 Mar 2027, 19:00 (Europe/Berlin)')
    expect(showTime(timeMs, 'Asia/Tokyo')).toBe('Sat 6 Mar 2027, 03:00 (Asia/Tokyo)')
    expect(showClock(timeMs, 'America/St_Johns')).toBe('14:30')
  })

  test('with the day of its end, if that is another', () => {
    expect(showSpan(timeMs, 6 * HOUR_MS, 'UTC')).toBe('Fri 5 Mar 2027, 18:00-00:00 (UTC)')
    expect(showSpan(timeMs, 7 * HOUR_MS, 'UTC')).toBe('Fri 5 Mar 2027, 18:00 to Sat 6 Mar 2027, 01:00 (UTC)')
  })

  test('with its offset in an hour that comes twice', () => {
    expect(showClock(Date.parse('2027-10-31T00:30Z'), 'Europe/Berlin')).toBe('02:30 UTC+02:00')
    expect(showClock(Date.parse('2027-10-31T01:30Z'), 'Europe/Berlin')).toBe('02:30 UTC+01:00')
  })
})
