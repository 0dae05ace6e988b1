import { expect, test } from 'vitest'
import { among, claimedTask, threePeople } from './story.ts'

test('a mention tells each person once, whether by name, by role or both', () => {
  const { ann, bob, cy } = threePeople()
  cy.does('request', { text: 'look', mentions: among(ann, 'owner') })
  expect([ann, bob, cy].map(({ notices }) => notices)).toEqual([['mention'], [], []])
})

test('a mention of everyone wakes neither its author nor those who left', () => {
  const { ann, bob, cy, task } = claimedTask()
  cy.does('member.remove', { member: cy.id, peer: true })
  bob.does('inform', { task, text: 'look', mentions: among('everyone') })
  expect([ann, bob, cy].map(({ notices }) => notices)).toEqual([['mention'], [], []])
})

test('an inform needs a task, in any state, and leaves it as it was', () => {
  const { room, ann, bob } = threePeople()
  expect(bob.tries('inform', { task: ann.id, text: 'note' })).toBe('unknown_task')
  const task = ann.announce('fix')
  ann.does('accept', { task, delivery: bob.complete(task) })
  const before = room.task(task)
  bob.does('inform', { task, text: 'note' })
  expect(room.task(task)).toEqual(before)
})
