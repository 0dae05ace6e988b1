import { expect, test } from 'vitest'
import { runAtScale } from './scale.ts'

test.each([3, 8, 32])('among %i peers claims settle quickly, and each entry arrives about once', (size) => {
  const cost = runAtScale(size)
  expect(cost.mostReceipts).toBeLessThanOrEqual(3)
  expect(cost.messagesPerEntry).toBeLessThan(4 * size)
  expect(cost.slowestClaimMs).toBeLessThan(150)
})
