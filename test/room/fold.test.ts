import fc from 'fast-check'
import { expect, test } from 'vitest'
import { BEFORE_FOUNDING, foldSeal } from '../../src/engine/settled.ts'
import { isWithin, locks } from '../../src/room/file-records.ts'
import { tryEntry } from '../../src/room/fold.ts'
import { deadlines, members, peers, tasks } from '../../src/room/records.ts'
import { isOwner, presentMembers } from '../../src/room/roles.ts'
import { Overlay, type Table } from '../../src/room/state.ts'
import { leaseOf, tasksHeldBy } from '../../src/room/task-state.ts'
import { playRandomly, steps } from './random-story.ts'
import { stateHash } from './state-hash.ts'
import type { Story } from './story.ts'

/** For a longer search: FOLD_RUNS=2000 npx vitest run test/room/fold.test.ts */
const RUNS = { seed: 1, numRuns: Number(process.env.FOLD_RUNS ?? 30) }

test('no well-formed entry makes the fold throw, and one that is refused changes nothing', () => {
  const applied = new Set<string>()
  const property = fc.property(steps, (story) => {
    playRandomly(story, ({ state, head, nowMs }, entry) => {
      const trial = new Overlay(state)
      const refusal = tryEntry(trial, entry, { epoch: 0, position: head.count + 1, sealTimeMs: nowMs })
      const written = [...trial.changes.tables.values()].some(({ size }) => size > 0)
      expect(refusal && written).toBeFalsy()
      if (!refusal) applied.add(entry.kind)
    })
  })
  fc.assert(property, RUNS)
  expect([...applied]).toEqual(expect.arrayContaining(['accept', 'reject', 'member.remove', 'escalate.ack']))
})

/** What must hold after every seal, by name. */
function invariantsOf({ state, head, voters }: Story): Record<string, boolean> {
  const present = presentMembers(state)
  const leases = state.live(tasks).flatMap((task) => leaseOf(task) ?? [])
  const held = state.live(locks)
  const voting = voters.filter((key) => state.get(peers, key)?.moved?.cleared !== false)
  return {
    'there is an owner': present.some(isOwner),
    'a majority of the voters still votes': voting.length * 2 > voters.length,
    'voters are in the room': voters.every((key) => state.get(peers, key)?.evicted === false),
    'those not removed are present':
      present.length === state.live(members).filter((one) => !one.removed).length,
    'names differ': new Set(present.map(({ name }) => name)).size === present.length,
    'each lease has a present holder':
      present.flatMap(({ id }) => tasksHeldBy(state, id)).length === leases.length,
    'leases are live and no longer than their length': leases.every(
      ({ endsMs, lengthMs }) => endsMs > head.timeMs && endsMs <= head.timeMs + lengthMs,
    ),
    'locks are live, and those that overlap have one holder': held.every(
      ({ path, holder, endsMs }) =>
        endsMs > head.timeMs && held.every((other) => other.holder === holder || !isWithin(other.path, path)),
    ),
    'nothing is overdue': state.live(deadlines).every(({ atMs }) => atMs > head.timeMs),
  }
}

test('no sequence of entries breaks a room', () => {
  const property = fc.property(steps, (story) => {
    playRandomly(story, (room) => {
      expect(Object.entries(invariantsOf(room)).filter(([, holds]) => !holds)).toEqual([])
    })
  })
  fc.assert(property, RUNS)
})

/** As after a restart: records have been through JSON, and are listed in another order. */
class Restarted extends Overlay {
  override set<T>(table: Table<T>, key: string, record: T | undefined): void {
    super.set(table, key, record === undefined ? undefined : (JSON.parse(JSON.stringify(record)) as T))
  }

  override live<T>(table: Table<T>, except?: (key: string) => boolean): T[] {
    return super.live(table, except).reverse()
  }
}

test('a peer that restarts after every seal folds to the same state', () => {
  const property = fc.property(steps, (story) => {
    const room = playRandomly(story)
    const state = new Restarted()
    let head = BEFORE_FOUNDING
    for (const { seal, entries } of room.seals) {
      state.quietUntilMs = 0
      head = foldSeal(state, head, seal, entries).head
    }
    expect([head.outcomes, stateHash(state)]).toEqual([room.head.outcomes, stateHash(room.state)])
  })
  fc.assert(property, RUNS)
})
