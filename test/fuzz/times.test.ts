import fc from 'fast-check'
import { expect } from 'vitest'
import { checkField } from '../../src/api/input.ts'
import {
  DAY_MS,
  HOUR_MS,
  MAX_DAY_CANDIDATES,
  MAX_DURATION_MS,
  MAX_PLAN_DAYS,
  MINUTE_MS,
} from '../../src/limits.ts'
import { parseRange } from '../../src/plan/range.ts'
import { planWindow } from '../../src/plan/window.ts'
import { holds, unlessRefused } from './holds.ts'
import { around } from './mutations.ts'

const NOW_MS = Date.UTC(2030, 0, 1, 12)
const read = (type: 'duration' | 'time', typed: unknown) =>
  checkField('field', { type, help: '' }, typed, 'an example')

const parts = fc.tuple(fc.nat(400), fc.nat(99), fc.nat(99), fc.nat(9999))
const spelt = ([days, hours, minutes, ms]: number[]) => `${days}d${hours}H ${minutes}m${ms}ms`

holds('a duration is the sum of its parts', parts, (given) => {
  const [days, hours, minutes, ms] = given
  expect(read('duration', spelt(given))).toBe(days * DAY_MS + hours * HOUR_MS + minutes * MINUTE_MS + ms)
})

holds(
  'a duration is refused, or is whole milliseconds within the limit',
  fc.oneof(around(parts.map(spelt)), fc.double()),
  (typed) => {
    const ms = unlessRefused(['bad_duration'], () => read('duration', typed) as number)
    if (ms !== undefined) expect(Number.isInteger(ms) && ms >= 0 && ms <= MAX_DURATION_MS).toBe(true)
  },
)

const instants = fc.noBias(fc.nat(2 * 366 * 24 * 60)).map((minutes) => NOW_MS + minutes * MINUTE_MS)
const offsets = fc.integer({ min: -48, max: 56 }).map((quarters) => quarters * 15 * MINUTE_MS)
const iso = (timeMs: number) => new Date(timeMs).toISOString()
const withOffset = (timeMs: number, offsetMs: number) =>
  `${iso(timeMs + offsetMs).slice(0, 16)}${offsetMs < 0 ? '-' : '+'}${iso(Math.abs(offsetMs)).slice(11, 16)}`
const times = fc.tuple(instants, offsets).map((given) => withOffset(...given))
const zones = fc.constantFrom(
  'UTC',
  'Europe/Berlin',
  'America/Santiago',
  'Australia/Lord_Howe',
  'Antarctica/Troll',
  'Asia/Kathmandu',
)

holds(
  'a time with its offset is that instant, alone or in a range, in any zone',
  fc.tuple(instants, offsets, offsets, zones),
  ([startMs, one, other, zone]) => {
    const endMs = startMs + HOUR_MS
    expect(read('time', withOffset(startMs, one))).toEqual({ atMs: startMs })
    expect(parseRange(`${withOffset(startMs, one)}..${withOffset(endMs, other)}`, zone)).toEqual({
      startMs,
      endMs,
    })
  },
)

holds('a time is refused, or lies on the day that it names', around(times), (typed) => {
  const time = unlessRefused(['bad_time', 'bad_duration'], () => read('time', typed) as { atMs?: number })
  if (time?.atMs === undefined) return
  const noonMs = Date.parse(`${typed.trim().slice(0, 10)}T12:00Z`)
  expect(Math.abs(time.atMs - noonMs)).toBeLessThanOrEqual(1.5 * DAY_MS)
})

const days = instants.map((timeMs) => iso(timeMs).slice(0, 10))
const hours = fc.oneof(
  fc.constantFrom(
    '6pm-9pm',
    '6-9pm',
    '0-24',
    '22-02',
    'noon to midnight',
    '18h30–21h',
    '11.30am until 1 p.m.',
  ),
  fc.tuple(instants, instants).map((ends) => ends.map((timeMs) => iso(timeMs).slice(11, 16)).join('-')),
)
/** Clocks change on these Sundays in one zone or another. */
const changeDays = fc.constantFrom('2030-03-31', '2030-04-07', '2030-09-08', '2030-10-06', '2030-10-27')
const ranges = fc.oneof(
  days,
  fc.tuple(fc.oneof(days, changeDays), hours).map((both) => both.join(' ')),
  fc.tuple(times, times).map((ends) => ends.join('..')),
)

holds('a range is refused, or ends after it begins', fc.tuple(around(ranges), zones), ([typed, zone]) => {
  const span = unlessRefused(['bad_time'], () => parseRange(typed, zone))
  if (span) expect(Number.isInteger(span.startMs) && span.endMs > span.startMs).toBe(true)
})

const dates = fc.oneof(
  changeDays,
  fc.constantFrom(
    'today',
    'tomorrow..friday',
    'mon-fri',
    '5 March',
    'March 5th, 2030 to 9 March',
    '13/01/2030',
  ),
  fc
    .tuple(instants, fc.nat(40))
    .map(
      ([firstMs, length]) => `${iso(firstMs).slice(0, 10)}..${iso(firstMs + length * DAY_MS).slice(0, 10)}`,
    ),
)
const mostlyValid = (valid: fc.Arbitrary<string>) => fc.oneof({ arbitrary: valid, weight: 2 }, around(valid))
const windows = fc.record({
  dates: mostlyValid(dates),
  hours: mostlyValid(hours),
  zone: mostlyValid(zones),
  durationMs: fc.constantFrom(0, MINUTE_MS, 45 * MINUTE_MS, 2 * HOUR_MS, DAY_MS),
})

holds('a window is refused, or has rising candidates still to come, within the limits', windows, (typed) => {
  const window = unlessRefused(['bad_time', 'bad_duration', 'too_large'], () => planWindow(typed, NOW_MS))
  if (!window) return
  const starts = window.days.flat()
  expect(
    starts.every((startMs, at) => Number.isInteger(startMs) && startMs > (starts[at - 1] ?? NOW_MS)),
  ).toBe(true)
  expect(window.days.length).toBeLessThanOrEqual(MAX_PLAN_DAYS)
  expect(window.days.filter(({ length }) => length === 0 || length > MAX_DAY_CANDIDATES)).toEqual([])
})
