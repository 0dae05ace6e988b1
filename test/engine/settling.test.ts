import { expect, test } from 'vitest'
import { simulateRoom } from '../sim/story.ts'

test('a founder alone settles its own entries', () => {
  const { ann, room } = simulateRoom('ann')
  const post = ann.post('hello')
  room.settle()
  expect(ann.outcomeOf(post)).toBe('settled')
})

test('peers are promoted to odd counts of voters only', () => {
  const { ann, room } = simulateRoom('ann')
  const counts = ['bob', 'cy', 'di', 'ed', 'flo'].map((name) => room.join(name) && ann.voters.length)
  expect(counts).toEqual([1, 3, 3, 5, 5])
})

test('a claim made offline loses to a settled one', () => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  ann.announce('fix-login')
  room.settle()
  network.cutOff(cy)
  const offline = cy.claim('fix-login')
  room.pass(100)
  bob.claim('fix-login')
  room.settle(ann, bob)
  expect(cy.outcomeOf(offline)).toBe('provisional')
  network.heal()
  room.settle()
  expect(cy.outcomeOf(offline)).toBe('settled claim_conflict')
  expect(cy.holderOf('fix-login')).toBe('bob')
})
