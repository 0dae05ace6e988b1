import { expect, test } from 'vitest'
import { sha256 } from '../../src/log/crypto.ts'
import { performatives } from '../../src/room/performatives.ts'
import { planDrama } from './plan-drama.ts'
import { runSeed, type Tally } from './run-seed.ts'
import { KINDS } from './workload.ts'

const SEEDS = 250

test(`the promises hold over ${SEEDS} seeds, which reach every performative and size of room`, () => {
  const tally: Tally = new Map()
  for (let seed = 1; seed <= SEEDS; seed++) runSeed(seed, tally)
  const wanted = [
    ...KINDS.flatMap((kind) => [`${kind} applied`, `${kind} void`]),
    ...[1, 2, 3, 5].map((count) => `room with ${count} voters`),
    'settled without the founder',
    'settled without a voter',
  ]
  expect(wanted.filter((event) => !tally.has(event))).toEqual([])
}, 300_000)

test('the promises hold over seeds of plans, which reach each of their performatives', async () => {
  const [tally, drama] = [new Map<string, number>(), await planDrama()]
  for (let seed = 1; seed <= 25; seed++) runSeed(seed, tally, undefined, drama)
  const wanted = Object.keys(performatives).filter((kind) => kind.startsWith('plan.'))
  expect(wanted.filter((kind) => !tally.has(`${kind} applied`))).toEqual([])
})

test('a seed replays byte for byte', () => {
  const traceOf = (seed: number) => {
    const frames: string[] = []
    runSeed(seed, undefined, ({ timeline }) => ({
      onSend: ({ frame }) => frames.push(`${timeline.nowMs} ${sha256(frame)}`),
    }))
    return frames
  }
  expect(traceOf(7)).toEqual(traceOf(7))
  expect(traceOf(7)).not.toEqual(traceOf(8))
})

test('a failure names its seed and the command that replays it', () => {
  const onDurable = () => {
    throw new Error('the disk is on fire')
  }
  expect(() => runSeed(7, undefined, () => ({ onDurable }))).toThrow(
    /seed 7.*on fire\n.*npm run sim -- --seed 7/,
  )
})
