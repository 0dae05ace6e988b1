import { describe, expect, test } from 'vitest'
import { DAY_MS, MINUTE_MS } from '../../src/limits.ts'
import { histories } from '../../src/room/records.ts'
import { tasksHeldBy } from '../../src/room/task-state.ts'
import { claimedTask, LEASE_MS, START_MS, threePeople } from './story.ts'

const END_MS = START_MS + LEASE_MS

describe('a lease', () => {
  test('ends on the millisecond, with nobody typing anything', () => {
    const { room, bob, task } = claimedTask()
    room.wait(LEASE_MS - 1)
    expect(tasksHeldBy(room.state, bob.id)).toEqual([room.task(task)])
    room.wait(1)
    expect(room.task(task).state).toBe('ANNOUNCED')
    expect(tasksHeldBy(room.state, bob.id)).toEqual([])
    expect(bob.notices).toEqual(['lease_lost'])
  })

  test('ends at its last renewal plus its length, and a backdated renewal does not shorten it', () => {
    const { room, bob, task, claim } = claimedTask()
    room.wait(MINUTE_MS)
    bob.does('renew', { task, claim })
    bob.does('renew', { task, claim }, START_MS)
    expect(room.task(task).lease?.endsMs).toBe(END_MS + MINUTE_MS)
    bob.does('renew', { task, claim, leaseMs: 5 })
    expect(room.task(task).lease).toMatchObject({ lengthMs: 5, endsMs: room.nowMs + 5 })
  })

  test('is extended by its holder’s inform, and by nobody else’s', () => {
    const { room, bob, cy, task } = claimedTask()
    room.wait(MINUTE_MS)
    cy.does('inform', { task, text: 'any news?' })
    expect(room.task(task).lease?.endsMs).toBe(END_MS)
    bob.does('inform', { task, text: 'halfway' })
    expect(room.task(task)).toMatchObject({ state: 'CLAIMED', lease: { endsMs: END_MS + MINUTE_MS } })
  })

  test('gains nothing from post-dating', () => {
    const { room, ann, bob } = threePeople()
    const task = ann.announce('fix')
    const claim = bob.does('claim', { task }, START_MS + DAY_MS)
    bob.does('renew', { task, claim }, END_MS - 1)
    expect(room.task(task).lease?.endsMs).toBe(END_MS)
  })

  test('is displaced by a claim dated after its end, before any seal has expired it', () => {
    const { room, bob, cy, task } = claimedTask()
    room.nowMs = END_MS
    expect(cy.tries('claim', { task })).toBe('applied')
    expect(bob.notices).toEqual(['lease_lost'])
    expect([bob, cy].map(({ id }) => tasksHeldBy(room.state, id).length)).toEqual([0, 1])
  })

  test('no longer matters once the task is delivered', () => {
    const { room, bob, task, claim } = claimedTask()
    bob.does('deliver', { task, claim, artifact: 'pr/1' })
    room.wait(2 * DAY_MS)
    expect(room.task(task).state).toBe('DELIVERED')
    expect(room.escalation(task)).toBeUndefined()
  })

  test('has a higher fence than every earlier one, across a revival and a recovery', () => {
    const { room, ann, bob, cy, task, claim } = claimedTask()
    const fence = () => room.task(task).lease?.fence ?? NaN
    const first = fence()
    room.wait(LEASE_MS)
    bob.does('renew', { task, claim }, END_MS - 1)
    const revived = fence()
    room.wait(LEASE_MS)
    room.recover([ann.peer])
    cy.does('claim', { task })
    expect(revived).toBeGreaterThan(first)
    // An earlier epoch may have reached any position before it was lost.
    expect(fence()).toBeGreaterThan(revived + 1e12)
  })
})

describe('after the room expired a lease', () => {
  function lapsedTask() {
    const story = claimedTask()
    story.room.wait(LEASE_MS + MINUTE_MS)
    return story
  }

  test('a delivery dated inside it still counts', () => {
    const { room, bob, task, claim } = lapsedTask()
    bob.does('deliver', { task, claim, artifact: 'pr/1' }, END_MS - 1)
    expect(room.task(task)).toMatchObject({ state: 'DELIVERED', lease: { holder: bob.id } })
    expect(room.escalation(task)).toBeUndefined()
  })

  test('informs written out of reach carry it on to a later delivery, but never change the state', () => {
    const { room, bob, task, claim } = lapsedTask()
    bob.does('inform', { task, text: 'halfway' }, END_MS - 1)
    expect(room.task(task).state).toBe('ANNOUNCED')
    expect(bob.tries('deliver', { task, claim, artifact: 'pr/1' })).toBe('applied')
  })

  test('a delivery dated after it is void, and stays in the task’s history', () => {
    const { room, bob, task, claim } = lapsedTask()
    const late = bob.say('deliver', { task, claim, artifact: 'pr/1' }, END_MS)
    expect(late.outcome).toBe('lease_expired')
    expect(room.task(task).state).toBe('ANNOUNCED')
    expect(histories.from(room.state, task)).toEqual([claim, late.id])
  })

  test('nobody else can revive it', () => {
    const { cy, task, claim } = lapsedTask()
    expect(cy.tries('renew', { task, claim }, START_MS)).toBe('invalid_transition')
  })

  test('no date revives it once there has been another claim', () => {
    const { bob, cy, task, claim } = lapsedTask()
    const next = cy.does('claim', { task })
    expect(bob.tries('renew', { task, claim }, START_MS)).toBe('not_holder')
    cy.does('release', { task, claim: next, force: false })
    expect(bob.tries('renew', { task, claim }, START_MS)).toBe('invalid_transition')
  })
})

describe('when the room’s time steps back', () => {
  test('a lease runs for no more than its length', () => {
    const { room, task } = claimedTask()
    room.wait(-DAY_MS)
    expect(room.task(task).lease?.endsMs).toBe(room.nowMs + LEASE_MS)
    room.wait(LEASE_MS)
    expect(room.task(task).state).toBe('ANNOUNCED')
  })

  test('an expiry stands, and a revived lease runs for no more than its length either', () => {
    const { room, bob, task, claim } = claimedTask()
    room.wait(LEASE_MS)
    room.wait(-DAY_MS)
    expect(room.task(task).state).toBe('ANNOUNCED')
    bob.does('renew', { task, claim })
    expect(room.task(task).lease?.endsMs).toBe(room.nowMs + LEASE_MS)
  })
})
