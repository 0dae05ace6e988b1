import { describe, expect, test } from 'vitest'
import { block, busyOn, calendar, event } from './ics.ts'

const LUNCH = ['DTSTART:20320603T120000Z', 'DTEND:20320603T130000Z']
const isBusy = (...lines: (string | string[])[]) => busyOn('2032-06-03', calendar(...lines)).length > 0

describe('an event', () => {
  test.each([
    [[], true],
    [['STATUS:TENTATIVE'], true],
    [['STATUS:CANCELLED'], false],
    [['TRANSP:TRANSPARENT'], false],
    [['TRANSP:OPAQUE', 'X-MICROSOFT-CDO-BUSYSTATUS:FREE'], false],
    [['TRANSP:TRANSPARENT', 'X-MICROSOFT-CDO-BUSYSTATUS:OOF'], true],
    [['TRANSP:TRANSPARENT', 'X-MICROSOFT-CDO-BUSYSTATUS:WORKINGELSEWHERE'], false],
  ])('with %j takes time: %s', (lines, busy) => expect(isBusy(event(LUNCH, lines))).toBe(busy))

  test("is free if the calendar's owner declined it, and not if someone else did", () => {
    const declinedBy = (name: string) =>
      event(LUNCH, `ATTENDEE;CN="${name}: away";PARTSTAT=DECLINED:mailto:${name}@example.org`)
    expect(isBusy('X-WR-CALNAME:Ann@example.org', declinedBy('ann'))).toBe(false)
    expect(isBusy('X-WR-CALNAME:ann@example.org', declinedBy('bob'))).toBe(true)
  })

  test('is not confused with its alarm, a task or a notice of cancellation', () => {
    const alarm = block('VALARM', 'TRIGGER:-PT5M', 'DURATION:PT5H')
    expect(busyOn('2032-06-03', calendar(event('DTSTART:20320603T120000Z', alarm, 'DURATION:PT1H')))).toEqual(
      ['06-03 12:00-13:00'],
    )
    expect(isBusy(block('VTODO', LUNCH))).toBe(false)
    expect(isBusy('METHOD:CANCEL', event(LUNCH))).toBe(false)
  })

  test('with only a start lasts no time, or its day', () => {
    expect(isBusy(event('DTSTART:20320603T120000Z'))).toBe(false)
    for (const end of [[], ['DTEND;VALUE=DATE:20320603']])
      expect(busyOn('2032-06-03', calendar(event('DTSTART;VALUE=DATE:20320603', end)))).toEqual([
        '06-03 00:00 to 06-04 00:00',
      ])
  })

  test("of whole days takes the person's own days, up to the one that it names as its end", () => {
    const trip = calendar(event('DTSTART;VALUE=DATE:20320603', 'DTEND;VALUE=DATE:20320605'))
    expect(busyOn('2032-06-01..2032-06-07', trip, 'Asia/Tokyo')).toEqual(['06-02 15:00 to 06-04 15:00'])
  })

  test('that began long before the window still blocks it', () => {
    expect(isBusy(event('DTSTART:20310101T000000Z', 'DURATION:P100W'))).toBe(true)
    expect(
      isBusy(event('DTSTART;VALUE=DATE:20200510', 'DTEND;VALUE=DATE:20200610', 'RRULE:FREQ=YEARLY')),
    ).toBe(true)
  })

  test('lasts days by the clock, and hours exactly', () => {
    const lasting = (duration: string) =>
      busyOn(
        '2032-03-28',
        calendar(event('DTSTART;TZID=Europe/Paris:20320327T120000', `DURATION:${duration}`)),
      )
    expect(lasting('P1D')).toEqual(['03-27 11:00 to 03-28 10:00'])
    expect(lasting('PT24H')).toEqual(['03-27 11:00 to 03-28 11:00'])
  })

  test('may end in another zone, even at an earlier time of day', () => {
    const flight = event(
      'DTSTART;TZID=Asia/Tokyo:20320603T170000',
      'DTEND;TZID=Pacific/Honolulu:20320603T050000',
    )
    expect(busyOn('2032-06-03', calendar(flight))).toEqual(['06-03 08:00-15:00'])
  })

  test('counts in its latest version, and in all that are equally late', () => {
    const version = (sequence: number, hour: number) =>
      calendar(event('UID:one', `SEQUENCE:${sequence}`, `DTSTART:20320603T${hour}0000Z`, 'DURATION:PT1H'))
    expect(busyOn('2032-06-03', version(2, 14) + version(1, 10))).toEqual(['06-03 14:00-15:00'])
    expect(busyOn('2032-06-03', version(0, 14) + version(0, 10))).toHaveLength(2)
  })
})

describe('a series', () => {
  const WEEK = '2032-06-01..2032-06-04'
  const ZONED = ';TZID=America/Chicago:'
  const daily = (...lines: string[]) =>
    event(
      'UID:gym',
      `DTSTART${ZONED}20320105T070000`,
      `DTEND${ZONED}20320105T080000`,
      'RRULE:FREQ=DAILY',
      lines,
    )
  const change = (id: string, ...lines: string[]) => event('UID:gym', `RECURRENCE-ID${id}`, lines)
  const daysOf = (content: string, zone?: string) =>
    busyOn(WEEK, content, zone)
      .map((span) => span.slice(3, 5))
      .join(' ')

  test('keeps its time of day when the clocks change', () => {
    expect(busyOn('2032-03-13..2032-03-14', calendar(daily()))).toEqual([
      '03-13 13:00-14:00',
      '03-14 12:00-13:00',
    ])
  })

  test('in UTC keeps to UTC', () => {
    const call = event('DTSTART:20320105T130000Z', 'DURATION:PT1H', 'RRULE:FREQ=DAILY')
    expect(busyOn('2032-06-01', calendar('X-WR-TIMEZONE:America/Chicago', call))).toEqual([
      '06-01 13:00-14:00',
    ])
  })

  test('falls on the weekdays of its own zone', () => {
    const early = event(
      'DTSTART;TZID=Asia/Tokyo:20320107T060000',
      'DURATION:PT1H',
      'RRULE:FREQ=WEEKLY;BYDAY=WE',
    )
    expect(busyOn(WEEK, calendar(early))).toEqual(['06-01 21:00-22:00'])
  })

  test.each([
    [`EXDATE${ZONED}20320602T070000,20320604T070000`, '01 03'],
    ['EXDATE:20320602T120000Z', '01 03 04'],
    ['EXDATE:20320602T070000', '01 03 04'],
    ['EXDATE;VALUE=DATE:20320602', '01 03 04'],
    ['EXDATE:20320602T070000Z', '01 02 03 04'],
  ])('with %s falls on %s', (line, days) => expect(daysOf(calendar(daily(line)))).toBe(days))

  test.each([
    ['UNTIL=20320602T120000Z', '01 02'],
    ['UNTIL=20320602T115959Z', '01'],
    ['UNTIL=20320602T070000', '01 02'],
    ['UNTIL=20320602', '01 02'],
    ['COUNT=150', '01 02'],
  ])('with %s falls on %s', (end, days) => {
    expect(daysOf(calendar(daily()).replace('DAILY', `DAILY;${end}`))).toBe(days)
  })

  test('of whole days ends and skips on the day meant, however that is written', () => {
    const days = (zone: string, ...lines: string[]) =>
      busyOn(WEEK, calendar(event('DTSTART;VALUE=DATE:20320601', lines)), zone)
    expect(days('America/Chicago', 'RRULE:FREQ=DAILY;UNTIL=20320602T000000Z')).toEqual([
      '06-01 05:00 to 06-03 05:00',
    ])
    for (const until of ['20320601T150000Z', '20320601T230000Z', '20320602T235959Z', '20320603T045959Z'])
      expect(days('Asia/Tokyo', `RRULE:FREQ=DAILY;UNTIL=${until}`)).toEqual(['05-31 15:00 to 06-02 15:00'])
    for (const skip of [
      ';VALUE=DATE:20320602',
      ';TZID=Tokyo Standard Time:20320602T000000',
      ':20320601T150000Z',
    ])
      expect(days('Asia/Tokyo', 'RRULE:FREQ=DAILY;COUNT=2', `EXDATE${skip}`)).toEqual([
        '05-31 15:00 to 06-01 15:00',
      ])
  })

  test('has its listed dates too, even before its start, and a period has its own length', () => {
    const listed = event(
      `DTSTART${ZONED}20330105T070000`,
      'DURATION:PT1H',
      'RDATE:20320601T200000Z,20320604T200000Z',
      'RDATE;VALUE=DATE:20320602',
      'RDATE;VALUE=PERIOD:20320603T100000Z/PT3H',
      'EXDATE:20320604T200000Z',
    )
    expect(busyOn(WEEK, calendar(listed))).toEqual([
      '06-01 20:00-21:00',
      '06-02 12:00-13:00',
      '06-03 10:00-13:00',
    ])
  })

  test('has a moved repeat at its new time only, wherever the change stands in the file', () => {
    const moved = change(':20320602T120000Z', `DTSTART${ZONED}20320602T150000`, 'DURATION:PT30M')
    for (const content of [calendar(moved, daily()), calendar(daily()) + calendar(moved), calendar(moved)])
      expect(busyOn('2032-06-02', content)).toEqual(['06-02 20:00-20:30'])
  })

  test('has repeats moved into the window, and not those moved out of it or cancelled', () => {
    const changes = [
      change(`${ZONED}20320602T070000`, `DTSTART${ZONED}20320902T070000`, 'DURATION:PT1H'),
      change(`${ZONED}20320603T070000`, 'STATUS:CANCELLED'),
      change(`${ZONED}20320202T070000`, `DTSTART${ZONED}20320604T100000`, 'DURATION:PT1H'),
    ]
    expect(daysOf(calendar(daily(), ...changes))).toBe('01 04 04')
    expect(daysOf(calendar(daily('TRANSP:TRANSPARENT'), ...changes))).toBe('04')
    expect(daysOf(calendar(daily('STATUS:CANCELLED'), ...changes))).toBe('')
  })

  test('follows a change to this and future repeats, up to the next such change', () => {
    const onwards = (day: string, ...lines: string[]) =>
      change(`;RANGE=THISANDFUTURE${ZONED}${day}T070000`, ...lines)
    const content = calendar(
      daily(`EXDATE${ZONED}20320523T070000`),
      onwards('20320201', `DTSTART${ZONED}20320211T090000`, 'DURATION:PT2H'),
      onwards('20320525', 'STATUS:CANCELLED'),
    )
    expect(busyOn(WEEK, content)).toEqual(['06-01 14:00-16:00', '06-03 14:00-16:00'])
  })
})

test('a free and busy list blocks all but its free periods', () => {
  const list = block(
    'VFREEBUSY',
    'DTSTART:20320601T000000Z',
    'DTEND:20320701T000000Z',
    'FREEBUSY:20320603T080000Z/20320603T090000Z,20320603T100000Z/PT30M',
    'FREEBUSY;FBTYPE=FREE:20320603T120000Z/PT1H',
    'FREEBUSY;FBTYPE=BUSY-TENTATIVE:20320603T140000Z/PT1H',
  )
  expect(busyOn('2032-06-03', calendar(list))).toEqual([
    '06-03 08:00-09:00',
    '06-03 10:00-10:30',
    '06-03 14:00-15:00',
  ])
  expect(() => busyOn('2032-06-30..2032-07-01', calendar(list))).toThrow('do not cover Thu 1 Jul 2032, 00:00')
})
