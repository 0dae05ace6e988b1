import { expect, test } from 'vitest'
import { HOUR_MS, MAX_LIST_LENGTH } from '../../src/limits.ts'
import { isOwner } from '../../src/room/roles.ts'
import { admission, among, START_MS, threePeople } from './story.ts'

/** Cy is a reviewer for an hour, and Bob's delivery waits for one. */
function awaitingReview() {
  const people = threePeople()
  const { ann, bob, cy } = people
  ann.does('role.grant', { member: cy.id, role: 'reviewer', untilMs: START_MS + HOUR_MS })
  const task = ann.announce('fix', { verdictBy: among('reviewer') })
  return { ...people, verdict: { task, delivery: bob.complete(task) } }
}

test('a role gives a verdict to whoever holds it then, not when the task was announced', () => {
  const { ann, bob, cy, verdict } = awaitingReview()
  ann.does('role.revoke', { member: cy.id, role: 'reviewer' })
  expect(cy.tries('accept', verdict, 0)).toBe('not_authorized')
  ann.does('role.grant', { member: bob.id, role: 'reviewer' })
  expect(bob.tries('accept', verdict)).toBe('applied')
})

test('a role ends at its time, even before a seal has expired it', () => {
  const { room, cy, verdict } = awaitingReview()
  room.nowMs += HOUR_MS
  expect(cy.tries('accept', verdict)).toBe('not_authorized')
})

test('an expired role is revived neither by backdating nor by time stepping back', () => {
  const { room, cy, verdict } = awaitingReview()
  room.wait(HOUR_MS)
  expect(cy.tries('accept', verdict, START_MS)).toBe('not_authorized')
  room.wait(-HOUR_MS)
  expect(cy.tries('accept', verdict)).toBe('not_authorized')
})

test('granting a role again replaces its end', () => {
  const { room, ann, cy, verdict } = awaitingReview()
  ann.does('role.grant', { member: cy.id, role: 'reviewer' })
  room.wait(2 * HOUR_MS)
  expect(cy.tries('accept', verdict)).toBe('applied')
})

test('a joiner can neither give itself a role nor take one from another', () => {
  const { ann, bob } = threePeople()
  expect(bob.tries('role.grant', { member: bob.id, role: 'reviewer' })).toBe('not_authorized')
  expect(bob.tries('member.admit', { ...admission('dee'), role: 'owner' })).toBe('not_authorized')
  expect(bob.tries('role.revoke', { member: ann.id, role: 'owner' })).toBe('not_authorized')
})

test('a joiner that asks for a role’s name gets a suffix and no authority', () => {
  const { ann, bob, verdict } = awaitingReview()
  const impostors = [ann.admit('reviewer'), bob.addAgent('owner'), bob.addAgent('everyone')]
  expect(impostors.map(({ record }) => record.name)).toEqual(['reviewer-2', 'owner-2', 'everyone-2'])
  for (const impostor of impostors) expect(impostor.tries('accept', verdict)).toBe('not_authorized')
})

test('a role cannot be named after a participant, or after everyone', () => {
  const { ann, cy } = threePeople()
  for (const role of ['bob', 'everyone']) {
    expect(ann.tries('role.grant', { member: cy.id, role })).toBe('name_taken')
    expect(ann.tries('member.admit', { ...admission('dee'), role })).toBe('name_taken')
  }
})

test('only a participant gets a role, and only a holder loses one', () => {
  const { ann, bob, cy } = threePeople()
  ann.does('member.remove', { member: cy.id, peer: true })
  expect(ann.tries('role.grant', { member: cy.id, role: 'reviewer' })).toBe('unknown_name')
  expect(ann.tries('role.revoke', { member: bob.id, role: 'reviewer' })).toBe('unknown_name')
})

test('a participant’s roles are bounded', () => {
  const { ann, bob } = threePeople()
  for (let n = 0; n < MAX_LIST_LENGTH; n++) ann.does('role.grant', { member: bob.id, role: `r${n}` })
  expect(ann.tries('role.grant', { member: bob.id, role: 'more' })).toBe('room_full')
  expect(ann.tries('role.grant', { member: bob.id, role: 'r0' })).toBe('applied')
})

test('the last owner cannot resign, leave or lapse', () => {
  const { ann } = threePeople()
  expect(ann.tries('role.revoke', { member: ann.id, role: 'owner' })).toBe('last_owner')
  expect(ann.tries('member.remove', { member: ann.id, peer: false })).toBe('last_owner')
  expect(ann.tries('role.grant', { member: ann.id, role: 'owner', untilMs: START_MS })).toBe('last_owner')
})

test.each([
  ['ann', -1],
  ['bob', 1],
])('two owners who revoke each other leave exactly one: %s', (first, offsetMs) => {
  const { room, ann, bob } = threePeople()
  ann.does('role.grant', { member: bob.id, role: 'owner' })
  room.seal(
    ann.write('role.revoke', { member: bob.id, role: 'owner' }, START_MS + offsetMs),
    bob.write('role.revoke', { member: ann.id, role: 'owner' }),
  )
  expect([ann.record, bob.record].filter(isOwner)).toMatchObject([{ name: first }])
})
