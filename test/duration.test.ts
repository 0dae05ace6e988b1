import { expect, test } from 'vitest'
import { inWords, parseDuration } from '../src/duration.ts'

test.each([
  ['500ms', 500],
  ['90s', 90_000],
  ['30m', 1_800_000],
  ['1.5h', 5_400_000],
  ['1H 30M', 5_400_000],
  ['7d', 604_800_000],
  ['0.1s', 100],
])('%s is %d milliseconds', (typed, durationMs) => {
  expect(parseDuration(typed)).toBe(durationMs)
})

test.each(['', '30', 'm', '-5m', '1h30', '1.s', '1e3s', '2w', '5 minutes'])(
  '"%s" is no duration',
  (typed) => {
    expect(parseDuration(typed)).toBeUndefined()
  },
)

test.each([
  [0, '0 milliseconds'],
  [1000, '1 second'],
  [90_000, '90 seconds'],
  [1_670_000, '28 minutes'],
  [3_600_000, '1 hour'],
  [129_600_000, '36 hours'],
  [604_800_000, '7 days'],
])('%d milliseconds read as %s', (durationMs, words) => {
  expect(inWords(durationMs)).toBe(words)
})
