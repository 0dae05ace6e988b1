import { expect, test } from 'vitest'
import { DAY_MS, MINUTE_MS } from '../../src/limits.ts'
import { RemoteClock, roomTime } from '../../src/seal/clock.ts'

const NOW_MS = Date.UTC(2027, 0)

test.each([DAY_MS, -DAY_MS])(
  'one clock in three that is off by %d ms changes nothing, even on its own peer',
  (offMs) => {
    const clocksMs = [NOW_MS, NOW_MS + offMs, NOW_MS]
    expect(clocksMs.map((ownMs) => roomTime(ownMs, clocksMs))).toEqual([NOW_MS, NOW_MS, NOW_MS])
  },
)

test('of two clocks the earlier counts, so that no lease ends too soon', () => {
  expect(roomTime(NOW_MS + MINUTE_MS, [NOW_MS + MINUTE_MS, NOW_MS])).toBe(NOW_MS)
})

test('a peer keeps its own clock when it is alone, or close enough', () => {
  expect(roomTime(NOW_MS, [])).toBe(NOW_MS)
  expect(roomTime(NOW_MS, [NOW_MS - 200, NOW_MS - 300, NOW_MS])).toBe(NOW_MS)
})

test('a delayed message does not set a remote clock back', () => {
  const clock = new RemoteClock()
  clock.hear(NOW_MS, 0)
  clock.hear(NOW_MS + 100, 5000)
  expect(clock.at(6000)).toBe(NOW_MS + 6000)
})

test('a remote clock that was put right is believed after a few readings', () => {
  const clock = new RemoteClock()
  clock.hear(NOW_MS + DAY_MS, 0)
  for (let steadyMs = 1; steadyMs <= 10; steadyMs++) clock.hear(NOW_MS + steadyMs, steadyMs)
  expect(clock.at(20)).toBe(NOW_MS + 20)
})
