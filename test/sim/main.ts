import { parseArgs } from 'node:util'
import { planDrama } from './plan-drama.ts'
import { runSeed, type Drama, type Tally } from './run-seed.ts'
import { runAtScale } from './scale.ts'
import { trace } from './trace.ts'

const USAGE = `npm run sim -- [--seeds N] [--from S]   run N seeds, from seed S on
npm run sim -- --seed S [--trace]       replay one, perhaps printing every message
npm run sim -- --plans ...              either of those, with a plan in place of a room
npm run sim -- --peers 3,8,32,200       measure the traffic in rooms of these sizes`

const number = { type: 'string' } as const
const options = {
  seeds: number,
  from: number,
  seed: number,
  peers: number,
  trace: { type: 'boolean' },
  plans: { type: 'boolean' },
} as const

function wholeNumber(typed: string, least: number): number {
  if (!/^\d+$/.test(typed) || Number(typed) < least)
    throw new Error(`${typed} is not a number from ${least} up`)
  return Number(typed)
}

async function parse(): Promise<() => void> {
  const { values } = parseArgs({ options })
  const drama = values.plans ? await planDrama() : undefined
  if (values.peers !== undefined) {
    const sizes = values.peers.split(',').map((size) => wholeNumber(size, 2))
    return () => console.table(sizes.map(runAtScale))
  }
  if (values.seed === undefined) {
    const [from, count] = [wholeNumber(values.from ?? '1', 0), wholeNumber(values.seeds ?? '1000', 1)]
    return () => runSeeds(from, count, drama)
  }
  const seed = wholeNumber(values.seed, 0)
  return () => {
    runSeed(seed, undefined, values.trace ? trace : undefined, drama)
    console.log(`seed ${seed} passed`)
  }
}

function runSeeds(from: number, count: number, drama?: Drama): void {
  const tally: Tally = new Map()
  let failed = 0
  for (let seed = from; seed < from + count; seed++) {
    try {
      runSeed(seed, tally, undefined, drama)
    } catch (error) {
      failed++
      console.log((error as Error).message)
    }
  }
  for (const event of [...tally.keys()].sort())
    console.log(`${String(tally.get(event)).padStart(9)} ${event}`)
  const { user, system } = process.cpuUsage()
  console.log(
    `${count - failed} of ${count} seeds passed, at ${Math.round((user + system) / 1000 / count)} ms of CPU each`,
  )
  if (failed > 0) process.exitCode = 1
}

let command: (() => void) | undefined
try {
  command = await parse()
} catch (error) {
  console.error(`${(error as Error).message}\n${USAGE}`)
  process.exitCode = 2
}
command?.()
