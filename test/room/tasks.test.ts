import { describe, expect, test } from 'vitest'
import { finished, histories, texts } from '../../src/room/records.ts'
import { isReady } from '../../src/room/task-state.ts'
import { among, announcement, claimedTask, START_MS, threePeople } from './story.ts'

describe('announce', () => {
  test('anyone may announce, and the task is open', () => {
    const { room, bob } = threePeople()
    const task = bob.announce('fix', { priority: 3 })
    expect(room.task(task)).toMatchObject({ ref: 'fix', state: 'ANNOUNCED', announcer: bob.id, priority: 3 })
    expect(room.state.get(texts, task)).toBe('do fix')
  })

  test('the verdict must lie with participants or roles that exist', () => {
    const { ann } = threePeople()
    const stranger = { members: [ann.announce('other')], roles: [] }
    for (const verdictBy of [among(), among('reviewer'), among('bob'), stranger]) {
      expect(ann.tries('announce', announcement('fix', verdictBy))).toBe('unknown_name')
    }
  })

  test('a task waits until all that it depends on is done', () => {
    const { room, ann, bob } = threePeople()
    const [first, second] = [ann.announce('first'), ann.announce('second')]
    const task = ann.announce('last', { dependsOn: [first, second, first] })
    ann.does('accept', { task: first, delivery: bob.complete(first) })
    const delivery = bob.complete(second)
    expect(bob.tries('claim', { task })).toBe('task_blocked')
    ann.does('accept', { task: second, delivery })
    expect(bob.tries('claim', { task })).toBe('applied')
    expect(isReady(room.task(ann.announce('later', { dependsOn: [first] })))).toBe(true)
  })

  test('a dependency must have been announced', () => {
    const { ann } = threePeople()
    const body = { ...announcement('fix', among(ann)), dependsOn: [ann.id] }
    expect(ann.tries('announce', body)).toBe('unknown_task')
  })
})

describe('claim', () => {
  test('of claims that settle together the earliest wins, and the loser is told', () => {
    const { room, ann, bob, cy } = threePeople()
    const task = ann.announce('fix')
    room.wait(10)
    const claims = [bob.write('claim', { task }, START_MS + 2), cy.write('claim', { task }, START_MS + 1)]
    expect(room.seal(...claims)).toEqual(['claim_conflict', 'applied'])
    expect(room.task(task).lease?.holder).toBe(cy.id)
    expect(bob.notices).toEqual(['void'])
  })

  test('a settled claim beats any other, however dated, and its holder’s too', () => {
    const { bob, cy, task } = claimedTask()
    expect(cy.tries('claim', { task }, 0)).toBe('claim_conflict')
    expect(cy.tries('claim', { task }, 2 * START_MS)).toBe('claim_conflict')
    expect(bob.tries('claim', { task })).toBe('claim_conflict')
  })

  test('only an announced task can be claimed', () => {
    const { bob, cy, task, claim } = claimedTask()
    expect(cy.tries('claim', { task: claim })).toBe('unknown_task')
    bob.does('deliver', { task, claim, artifact: 'pr/1' })
    expect(cy.tries('claim', { task })).toBe('invalid_transition')
  })
})

describe('the holder', () => {
  test('alone may renew, release and deliver', () => {
    const { ann, task, claim } = claimedTask()
    expect(ann.tries('renew', { task, claim })).toBe('not_holder')
    expect(ann.tries('release', { task, claim, force: false })).toBe('not_holder')
    expect(ann.tries('deliver', { task, claim, artifact: 'pr/1' })).toBe('not_holder')
  })

  test('gives up a claim for good by releasing it', () => {
    const { room, bob, task, claim } = claimedTask()
    bob.does('release', { task, claim, force: false })
    expect(room.task(task).state).toBe('ANNOUNCED')
    expect(bob.tries('deliver', { task, claim, artifact: 'pr/1' })).toBe('invalid_transition')
    bob.does('claim', { task })
    expect(bob.tries('deliver', { task, claim, artifact: 'pr/1' })).toBe('not_holder')
  })

  test('keeps a losing delivery in the task’s history', () => {
    const { room, cy, task, claim } = claimedTask()
    const lost = cy.say('claim', { task })
    const late = cy.say('deliver', { task, claim: lost.id, artifact: 'pr/2' })
    expect(late.outcome).toBe('not_holder')
    expect(histories.from(room.state, task)).toEqual([claim, lost.id, late.id])
  })
})

describe('verdicts', () => {
  test('only those named may judge, and being an owner is not enough', () => {
    const { room, ann, bob, cy } = threePeople()
    const task = ann.announce('fix', { verdictBy: among(cy) })
    const delivery = bob.complete(task)
    expect(ann.tries('accept', { task, delivery })).toBe('not_authorized')
    expect(bob.tries('reject', { task, delivery, text: 'no' })).toBe('not_authorized')
    cy.does('accept', { task, delivery })
    expect(room.task(task).state).toBe('DONE')
    expect(finished.from(room.state, 'tasks')).toEqual([task])
    expect(bob.notices).toContain('accepted')
  })

  test('there is nothing to judge before a delivery', () => {
    const { ann, task } = claimedTask()
    expect(ann.tries('accept', { task })).toBe('invalid_transition')
    expect(ann.tries('reject', { task, text: 'no' })).toBe('invalid_transition')
  })

  test('a delivery gets one verdict', () => {
    const { room, ann, bob, cy } = threePeople()
    const task = ann.announce('fix', { verdictBy: among(ann, cy) })
    const delivery = bob.complete(task)
    const accept = ann.write('accept', { task, delivery }, START_MS - 1)
    const reject = cy.write('reject', { task, delivery, text: 'no' })
    expect(room.seal(accept, reject)).toEqual(['applied', 'invalid_transition'])
  })

  test('a rejection reopens the task, and the next holder sees why', () => {
    const { room, ann, bob, cy } = threePeople()
    const task = ann.announce('fix')
    const rejection = ann.does('reject', { task, delivery: bob.complete(task), text: 'no tests' })
    cy.does('claim', { task })
    expect(room.task(task)).toMatchObject({ rejection, delivery: undefined, lease: { holder: cy.id } })
    expect(bob.notices).toEqual(['rejected'])
  })

  test('a verdict judges only the delivery that its author saw', () => {
    const { ann, bob } = threePeople()
    const task = ann.announce('fix')
    const delivery = bob.complete(task)
    ann.does('reject', { task, delivery, text: 'no' })
    bob.complete(task)
    expect(ann.tries('accept', { task, delivery })).toBe('stale_delivery')
  })
})

describe('the announcer or an owner', () => {
  test('may force a release, and the holder is told', () => {
    const { ann, bob, cy } = threePeople()
    const task = cy.announce('fix')
    for (const person of [cy, ann]) {
      person.does('release', { task, claim: bob.does('claim', { task }), force: true })
    }
    expect(bob.notices).toEqual(['lease_lost', 'lease_lost'])
    expect(bob.tries('release', { task, force: true })).toBe('not_authorized')
    expect(cy.tries('release', { task, force: true })).toBe('invalid_transition')
  })

  test('forces out only the claim that they saw', () => {
    const { ann, bob, cy, task, claim } = claimedTask()
    bob.does('release', { task, claim, force: false })
    cy.does('claim', { task })
    expect(ann.tries('release', { task, claim, force: true })).toBe('not_holder')
  })

  test('may cancel, which is final', () => {
    const { room, ann, bob, cy, task, claim } = claimedTask()
    expect(bob.tries('cancel', { task })).toBe('not_authorized')
    ann.does('cancel', { task })
    expect(room.task(task).state).toBe('CANCELLED')
    expect(bob.tries('deliver', { task, claim, artifact: 'pr/1' })).toBe('invalid_transition')
    expect(cy.tries('claim', { task })).toBe('invalid_transition')
    expect(ann.tries('cancel', { task })).toBe('invalid_transition')
    expect(cy.tries('cancel', { task: cy.announce('own') })).toBe('applied')
  })
})
