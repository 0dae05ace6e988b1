import { expect } from 'vitest'
import type { PlanView } from '../../src/api/plan-results.ts'
import type { Input } from '../../src/index.ts'
import { invariant } from '../../src/invariant.ts'
import { DAY_MS } from '../../src/limits.ts'
import { lockedKeyText } from '../../src/plan/locked-key.ts'
import { newPersonSeed, personKeyOf, signStatement } from '../../src/plan/person.ts'
import type { SignedAct } from '../../src/plan/statement.ts'
import { Sharer } from '../api/sharer.ts'
import { eventually, type Peer } from '../peer/stage.ts'
import { freeIn } from './table.ts'

export const dateIn = (days: number) => new Date(Date.now() + days * DAY_MS).toISOString().slice(0, 10)
export const [FIRST, SECOND] = [dateIn(20), dateIn(21)]

/** Two evenings of three candidates. */
export const DINNER = {
  goal: 'Dinner',
  place: 'Da Mario',
  dates: `${FIRST}..${SECOND}`,
  hours: '18-20',
  tz: 'UTC',
}

/** A peer, and the person at it. */
export class Planner extends Sharer {
  readonly seed = newPersonSeed()

  /** The daemon never opens the box, so a test can save the time that locking takes. */
  async setUp(): Promise<this> {
    const box = { salt: '0'.repeat(32), nonce: '0'.repeat(48), box: '0'.repeat(96) }
    await this.call('init', { name: this.name })
    await this.call('person.keep', { key: lockedKeyText({ person: personKeyOf(this.seed), ...box }) })
    return this
  }

  show = async (input: Input<'plan.show'> = {}) => (await this.call('plan.show', input)).plan
  turn = async (input: Input<'plan.wait'> = {}) =>
    (await this.call('plan.wait', { timeout: '30s', ...input })).plan

  async answer(marks = '... ...') {
    invariant((await this.turn()).needs === 'answer', `${this.name} is asked to answer`)
    return this.call('plan.answer', { ticks: freeIn(marks) })
  }

  async sign(act: SignedAct, version?: number, guest?: { guest: string; seed: string }) {
    const said = { act, version, guest: guest?.guest }
    const { statement } = await this.call('plan.prepare', said)
    return this.call('plan.sign', { ...said, signature: signStatement(guest?.seed ?? this.seed, statement) })
  }
}

export async function planners<Names extends string[]>(...names: Names) {
  return (await Promise.all(names.map((name) => new Planner(name).setUp()))) as {
    [K in keyof Names]: Planner
  }
}

/** The first makes a plan, and the others join it. */
export async function inPlan<Names extends [string, ...string[]]>(...names: Names) {
  const all = await planners(...names)
  const [organizer, ...others] = all as [Planner, ...Planner[]]
  const { link } = await organizer.call('plan.create', DINNER)
  for (const other of others) await other.call('plan.join', { link })
  return all
}

export const allSee = (peers: readonly Peer[], plan: Partial<Record<keyof PlanView, unknown>>) =>
  eventually(async () => {
    for (const peer of peers)
      expect((await peer.call('plan.show', {})).plan).toMatchObject({ settled: true, ...plan })
  })

/** Starts the plan, and has everyone answer that they are always free. */
export async function propose(...all: [Planner, ...Planner[]]): Promise<void> {
  await all[0].call('plan.start', {})
  await Promise.all(all.map((planner) => planner.answer()))
  await allSee(all, { status: 'proposed' })
}
