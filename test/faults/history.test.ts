import { expect, test } from 'vitest'
import type { LogItem } from '../../src/index.ts'
import { History } from './history.ts'

const line = (entry: string, performative = 'claim', code?: 'claim_conflict'): LogItem => ({
  entry,
  performative,
  task: 'fix',
  author: 'ann',
  time: '',
  settled: true,
  void: code ? { code, message: '' } : null,
  cursor: '',
})

function twoHolds(secondFence: number): History {
  const history = new History()
  history.holds.push(
    { what: 'fix', entry: 'a', toldMs: 0, endsMs: 60_000, fence: 5 },
    { what: 'fix', entry: 'b', toldMs: 1000, endsMs: 61_000, fence: secondFence },
  )
  return history
}

test("the fault run's checks catch each broken promise", () => {
  const released = [line('a'), line('r', 'release'), line('b')]
  twoHolds(6).check(released)
  expect(() => twoHolds(5).check(released)).toThrow('two settled holders')
  expect(() => twoHolds(6).check([line('a'), line('b')])).toThrow('two settled holders')

  const told = new History()
  told.receipts.push({ entry: 'a', settled: true })
  expect(() => told.check([])).toThrow('is lost')
  expect(() => told.check([line('a', 'claim', 'claim_conflict')])).toThrow('stays in force')
  told.sawSettled(0, line('b'))
  expect(() => told.check([line('a'), line('b')])).toThrow('no settled outcome changes')
})
