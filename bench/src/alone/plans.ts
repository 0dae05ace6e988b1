import { execFileSync } from 'node:child_process'
import { setTimeout as pause } from 'node:timers/promises'
import { median } from '../median.ts'
import type { Daemon, Daemons } from './daemons.ts'
import { elapsedMs, ms, type Row } from './timing.ts'

const PEOPLE = 8
const DAY_MS = 24 * 60 * 60 * 1000
const PROBE_MS = 10

const dateIn = (days: number) => new Date(Date.now() + days * DAY_MS).toISOString().slice(0, 10)

async function people(daemons: Daemons): Promise<[Daemon, ...Daemon[]]> {
  const all: [Daemon, ...Daemon[]] = [await daemons.add()]
  while (all.length < PEOPLE) all.push(await daemons.add())
  for (const daemon of all)
    execFileSync(process.execPath, daemon.args('person', 'init', '--passphrase-stdin'), {
      input: 'for a benchmark',
    })
  return all
}

/** One plan in which only the last candidate of day `commonDay` suits all. A peer is asked something all the while. */
async function planOnce(all: [Daemon, ...Daemon[]], days: number, hours: string, commonDay: number) {
  const [organizer, ...others] = all
  const dates = `${dateIn(10)}..${dateIn(9 + days)}`
  const { link, plan } = await organizer.client.call('plan.create', {
    goal: 'Dinner',
    place: 'here',
    dates,
    hours,
    tz: 'UTC',
  })
  for (const { client } of others) await client.call('plan.join', { link })
  await organizer.client.call('plan.start', {})
  const common = (commonDay * plan.candidates.length) / days - 1
  const answer = async ({ client }: Daemon, person: number) => {
    await client.call('plan.wait', {})
    await client.call('plan.answer', {
      ticks: plan.candidates.map((_, at) => at === common || at % PEOPLE !== person),
    })
  }
  for (const [at, other] of others.entries()) await answer(other, at + 1)
  await Promise.all(all.map(({ client }) => client.call('status', { wait: true })))

  const usages = all.map((daemon) => daemon.usage())
  const cpuMs = () => usages.reduce((sum, usage) => sum + usage().cpuMs, 0)
  const cpuBeforeMs = cpuMs()
  let isDone = false
  const probesMs: number[] = []
  const probe = async () => {
    for (; !isDone; await pause(PROBE_MS))
      probesMs.push(await elapsedMs(() => organizer.client.call('whoami', {})))
  }
  const probing = probe()
  const proposalMs = await elapsedMs(async () => {
    await answer(organizer, 0)
    for (const seen of await Promise.all(all.map(({ client }) => client.call('plan.wait', {}))))
      if (seen.plan.proposal?.start !== plan.candidates[common])
        throw new Error('The proposal is not the common time')
  })
  const spentMs = cpuMs() - cpuBeforeMs
  isDone = true
  await probing
  await organizer.client.call('plan.close', {})
  await Promise.all(others.map(({ client }) => client.call('plan.wait', { plan: plan.id, next: true })))
  return { proposalMs, spentMs, probesMs }
}

async function* measured(
  all: [Daemon, ...Daemon[]],
  what: string,
  ...terms: [number, string, number]
): AsyncGenerator<Row> {
  const { proposalMs, spentMs, probesMs } = await planOnce(all, ...terms)
  yield [
    `last answer until all ${PEOPLE} see the proposal, ${what}`,
    `${ms(proposalMs)}, with ${ms(spentMs)} of CPU in all`,
  ]
  yield [
    "a call to the organizer's daemon meanwhile",
    `${ms(median(probesMs))} p50, ${ms(Math.max(...probesMs))} at most`,
  ]
}

/** The slower case goes first, so that it also pays for code that has not run before. */
export async function* plans(daemons: Daemons): AsyncGenerator<Row> {
  const all = await people(daemons)
  yield* measured(all, '7 days of 9 candidates, the common one on the last day', 7, '17-22', 7)
  yield* measured(all, 'the same with one on the first day', 7, '17-22', 1)
}

export async function* longestPlan(daemons: Daemons): AsyncGenerator<Row> {
  yield* measured(
    await people(daemons),
    '31 days of 47 candidates, the common one on the third day',
    31,
    '0-24',
    3,
  )
}
