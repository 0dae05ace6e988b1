// Every later version must open this home whole. Never write it again: a new format adds a home of its own beside it.
// It was made by: WRITE_HOME=1 npx vitest run test/store/stored-home.test.ts
import { cpSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { expect, onTestFinished, test, vi } from 'vitest'
import { DAY_MS } from '../../src/limits.ts'
import { personKeyOf, unlockSeed } from '../../src/plan/person.ts'
import { bytesAt } from '../api/sharer.ts'
import { Planner } from '../plan/planner.ts'
import { LARGE, makeSampleHome, PASSPHRASE, type Made } from './sample-home.ts'

const HOME = fileURLToPath(new URL('../fixtures/home-v1', import.meta.url))
const MADE = `${HOME}.json`

test.runIf(process.env.WRITE_HOME)('the home is made', async () => {
  const made = await makeSampleHome(HOME)
  expect(made.plan.digest).toBeTruthy()
  writeFileSync(MADE, `${JSON.stringify(made, undefined, 2)}\n`)
})

/** Leases and plans end, so the date is set by the home and not by the machine. */
function openCopy(laterMs: number) {
  const made = JSON.parse(readFileSync(MADE, 'utf8')) as Made
  vi.setSystemTime(made.madeMs + laterMs)
  onTestFinished(() => void vi.useRealTimers())
  const ann = new Planner('ann')
  cpSync(HOME, ann.home, { recursive: true })
  return { ann, made }
}

test('a stored home of format 1 opens whole', async () => {
  const { ann, made } = openCopy(1000)
  expect(await ann.status()).toMatchObject({ paused: true, settled: made.settled })
  const tasks = await Promise.all(
    ['open', 'held', 'handed-in', 'finished', 'dropped', 'offline'].map(ann.task),
  )
  expect(tasks).toMatchObject([
    { state: 'ANNOUNCED', body: 'do open', settled: true },
    { state: 'CLAIMED', holder: 'bob', settled: true },
    { state: 'DELIVERED', settled: true },
    { state: 'DONE', settled: true },
    { state: 'CANCELLED', settled: true },
    { state: 'ANNOUNCED', settled: false },
  ])
  await ann.call('post', { body: 'signed with the second key', key: 'once' })
  expect(await ann.posts()).toEqual(['signed with the second key', 'written offline'])

  const texts = await Promise.all(['notes.md', 'private/pay.txt', 'offline.txt'].map((path) => ann.cat(path)))
  expect(texts).toEqual(['# Notes\n', 'for ann alone\n', 'not yet shared\n'])
  expect(LARGE.equals(await bytesAt(ann, 'data/large.bin'))).toBe(true)
  await ann.call('fetch', { ref: 'handed-in', into: ann.folder })
  expect(readFileSync(join(ann.folder, 'report.txt'), 'utf8')).toBe('all is well\n')

  const { digest, start } = made.plan
  expect(await ann.show()).toMatchObject({ status: 'committed', digest, proposal: { start } })
  expect(personKeyOf(await unlockSeed(ann.peer.desk.lockedKey ?? '', PASSPHRASE))).toBe(made.person)
  // It takes the key that the last rotation committed to.
  expect(await ann.call('key.rotate', {})).toMatchObject({ settled: false })
})

test('ten years on, its history still proves itself and folds to the same', async () => {
  const { ann, made } = openCopy(3650 * DAY_MS)
  const { entries: count, hash } = await ann.call('verify', {})
  expect({ count, hash }).toEqual(made.settled)
  expect((await ann.show()).digest).toBe(made.plan.digest)
})
