import { describe, expect, test } from 'vitest'
import { block, busyOn, calendar, event } from './ics.ts'

describe('a zone', () => {
  const nine = (zoneId: string, day = '20320603') =>
    event(`DTSTART;TZID=${zoneId}:${day}T090000`, 'DURATION:PT1H')
  const part = (name: string, from: string, to: string, start: string, ...lines: string[]) =>
    block(name, `DTSTART:${start}`, `TZOFFSETFROM:${from}`, `TZOFFSETTO:${to}`, lines)
  const outlookZone = (zoneId: string) =>
    block(
      'VTIMEZONE',
      `TZID:${zoneId}`,
      part(
        'STANDARD',
        '+1100',
        '+1000',
        '16010101T030000',
        'RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=1SU;BYMONTH=4',
      ),
      part(
        'DAYLIGHT',
        '+1000',
        '+1100',
        '16010101T020000',
        'RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=1SU;BYMONTH=10',
      ),
    )

  test.each([
    ['America/Denver', '15:00-16:00'],
    ['"america/denver"', '15:00-16:00'],
    ['Mountain Standard Time', '15:00-16:00'],
    ['/example.org/2019/America/Denver', '15:00-16:00'],
    ['GMT Standard Time', '08:00-09:00'],
    ['India Standard Time', '03:30-04:30'],
    ['"tzone://Microsoft/Utc"', '09:00-10:00'],
  ])("called %s needs no definition, and is not taken for the reader's", (zoneId, times) => {
    expect(busyOn('2032-06-03', calendar(nine(zoneId)), 'Europe/Helsinki')).toEqual([`06-03 ${times}`])
  })

  test.each([
    ['Customized Time Zone', 'Customized Time Zone'],
    ['(UTC+10:00) Canberra\\, Sydney', '"(UTC+10:00) Canberra, Sydney"'],
    ['(UTC+10:00) Hobart', '(UTC+10:00) Hobart'],
  ])('defined as %s changes its clocks as the file says', (defined, used) => {
    const content = calendar(nine(used, '20320403'), nine(used, '20320404'), outlookZone(defined))
    expect(busyOn('2032-04-02..2032-04-04', content)).toEqual([
      '04-02 22:00-23:00',
      '04-03 23:00 to 04-04 00:00',
    ])
  })

  test('that gave up summer time stays as its last change left it', () => {
    const zone = block(
      'VTIMEZONE',
      'TZID:Home',
      part(
        'DAYLIGHT',
        '+0200',
        '+0300',
        '20000326T030000',
        'RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU;UNTIL=20160327T010000Z',
      ),
      part('STANDARD', '+0300', '+0200', '20001029T040000', 'RDATE:20151108T040000'),
    )
    expect(busyOn('2032-12-03', calendar(zone, nine('Home', '20321203')))).toEqual(['12-03 06:00-07:00'])
  })

  test("of the database goes before a file's outdated copy", () => {
    const outdated = block(
      'VTIMEZONE',
      'TZID:Europe/Paris',
      part('STANDARD', '+0100', '+0100', '19700101T000000'),
    )
    expect(busyOn('2032-06-03', calendar(outdated, nine('Europe/Paris')))).toEqual(['06-03 07:00-08:00'])
  })

  test("is the calendar's own for a floating time, and otherwise the person's", () => {
    const floating = event('DTSTART:20320603T090000', 'DTEND:20320603T100000')
    const content = calendar('X-WR-TIMEZONE:America/Denver', floating) + calendar(floating)
    expect(busyOn('2032-06-03', content, 'Europe/Paris')).toEqual(['06-03 07:00-08:00', '06-03 15:00-16:00'])
  })
})
