import { expect, test } from 'vitest'
import { busyFlags, type Sources } from '../../src/plan/availability.ts'
import { parseRange } from '../../src/plan/range.ts'
import { showClock } from '../../src/plan/show-time.ts'
import { planWindow } from '../../src/plan/window.ts'
import { refusalOf } from './thrown.ts'

const zone = 'Europe/Berlin'
const { days, durationMs } = planWindow({ dates: '2027-03-05', hours: '18-22', zone }, 0)
const startsMs = days.flat()
const ALL = '18:00 18:30 19:00 19:30 20:00 20:30 21:00'

const at = (from: string, to: string) => `2027-03-05T${from}..2027-03-05T${to}`

function freeStarts(sources: Sources): string {
  const busy = busyFlags({ startsMs, durationMs, zone }, sources)
  return startsMs.flatMap((startMs, index) => (busy[index] ? [] : showClock(startMs, zone))).join(' ')
}

test.each([
  '2027-03-05T18:00..2027-03-05T19:30',
  '2027-03-05 18:00 to 2027-03-05 19:30',
  '2027-03-05T17:00:00Z..2027-03-05T18:30:00.000Z',
  '2027-03-05T12:00-05:00/2027-03-06T00:00+0530',
  '2027-03-05T18:00..19:30',
  '2027-03-05 6-7:30pm',
])("%s is an hour and a half of a Berliner's evening", (typed) => {
  expect(parseRange(typed, zone)).toEqual({
    startMs: Date.parse('2027-03-05T17:00Z'),
    endMs: Date.parse('2027-03-05T18:30Z'),
  })
})

test('a range of dates has all of its last day, however long that is', () => {
  expect(parseRange('2027-03-27..2027-03-28', zone)).toEqual({
    startMs: Date.parse('2027-03-26T23:00Z'),
    endMs: Date.parse('2027-03-28T22:00Z'),
  })
})

test.each([
  ['2027-03-05T18:00', 'has no end'],
  ['18:00..19:00', 'cannot be read'],
  [at('19:00', '18:00'), 'does not end after it begins'],
  ['2027-02-30T18:00..2027-02-30T19:00', 'does not exist'],
  ['2027-03-05 6-9', 'morning or in the evening'],
  ['2027-03-28T02:30..2027-03-28T04:00', 'skip'],
  ['2027-10-31T02:30..2027-10-31T04:00', 'show twice'],
  ['2026-03-05T18:00..2026-03-05T19:00', "outside the plan's days"],
  ['2027-03-06', "outside the plan's days"],
])('the range %s is refused with "%s"', (typed, cause) => {
  expect(refusalOf(() => freeStarts({ busy: [typed] }))).toMatch(new RegExp(`^bad_time: .*${cause}`))
})

test('a busy range takes the candidates that it overlaps, and not those that it only touches', () => {
  expect(freeStarts({ busy: [at('19:00', '19:45')] })).toBe('18:00 20:00 20:30 21:00')
  expect(freeStarts({ busy: [at('09:00', '10:00')] })).toBe(ALL)
})

test('whoever only names free times is busy at all others', () => {
  expect(freeStarts({ free: [at('19:00', '19:30'), at('19:30', '20:45')] })).toBe('19:00 19:30')
  expect(freeStarts({ free: [at('19:00', '20:00')], allFree: true })).toBe(ALL)
})

test('a free range clears its part of an event, and no more', () => {
  const events = [parseRange(at('18:00', '18:30'), zone), parseRange(at('20:00', '22:00'), zone)]
  expect(freeStarts({ events })).toBe('18:30 19:00')
  expect(freeStarts({ events, free: [at('18:00', '18:30'), at('20:00', '20:45')] })).toBe(
    '18:00 18:30 19:00 19:30',
  )
})

test('of two ranges the shorter is the exception, and busy wins a tie', () => {
  expect(freeStarts({ busy: [at('18:00', '21:00')], free: [at('19:00', '20:00')] })).toBe('19:00 21:00')
  expect(freeStarts({ free: [at('18:00', '21:00')], busy: [at('19:00', '20:00')] })).toBe('18:00 20:00')
  expect(freeStarts({ free: ['2027-03-05'], busy: ['2027-03-05'] })).toBe('')
})

test('ranges change a draft where they apply, and leave the rest', () => {
  const draft = [true, true, true, false, false, false, false]
  expect(freeStarts({ draft, free: [at('18:00', '19:00')], busy: [at('21:30', '22:00')] })).toBe(
    '18:00 19:30 20:00 20:30',
  )
})
