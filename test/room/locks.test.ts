import { expect, test } from 'vitest'
import { present } from '../../src/invariant.ts'
import { MINUTE_MS } from '../../src/limits.ts'
import { locks } from '../../src/room/file-records.ts'
import { at, deletion, grant, lease, version } from './places.ts'
import { LEASE_MS, threePeople, type Story } from './story.ts'

const lockAt = ({ state }: Story, path: string) => present(state.get(locks, path), 'a lock')

test('a lock keeps others from its subtree, and from locking above it', () => {
  const { bob, cy } = threePeople()
  const written = bob.does('file.write', version('art/logo/a'))
  bob.does('file.lock', lease('art/logo'))
  const outcomes = [
    ...['', 'art', 'art/logo', 'art/logo/a'].map((path) => cy.tries('file.lock', lease(path))),
    cy.tries('file.write', version('art/logo/new')),
    cy.tries('file.delete', deletion('art/logo/a', written)),
  ]
  expect(new Set(outcomes)).toEqual(new Set(['path_locked']))
  expect(cy.tries('file.lock', lease('art/logos'))).toBe('applied')
  expect(bob.tries('file.write', version('art/logo/a', written))).toBe('applied')
})

test('of locks that race in one seal, one wins', () => {
  const { room, bob, cy } = threePeople()
  const outcomes = room.seal(bob.write('file.lock', lease('a')), cy.write('file.lock', lease('a/b')))
  expect(outcomes.sort()).toEqual(['applied', 'path_locked'])
})

test('a renewal keeps the fence, and the holder after an expiry gets a higher one', () => {
  const { room, bob, cy } = threePeople()
  bob.does('file.lock', lease('a'))
  const { fence } = lockAt(room, 'a')
  room.wait(MINUTE_MS)
  bob.does('file.lock', lease('a'))
  room.wait(LEASE_MS - 1)
  expect(lockAt(room, 'a').fence).toBe(fence)
  room.wait(1)
  expect([room.state.live(locks), bob.notices]).toEqual([[], ['lock_lost']])
  cy.does('file.lock', lease('a'))
  expect(lockAt(room, 'a').fence).toBeGreaterThan(fence)
  expect(bob.tries('file.write', version('a'), room.nowMs - MINUTE_MS)).toBe('path_locked')
})

test('a date in the future neither lengthens a lock nor gets a write past one', () => {
  const { room, bob, cy } = threePeople()
  bob.does('file.lock', lease('a'), room.nowMs + 9 * LEASE_MS)
  expect(lockAt(room, 'a').endsMs).toBe(room.nowMs + LEASE_MS)
  expect(cy.tries('file.write', version('a'), room.nowMs + 99 * LEASE_MS)).toBe('path_locked')
})

test('only the holder or an owner ends a lock, and only the one that they name', () => {
  const { ann, bob, cy } = threePeople()
  const first = { ...at('a'), lock: bob.does('file.lock', lease('a')) }
  expect(cy.tries('file.unlock', first)).toBe('not_holder')
  ann.does('file.unlock', first)
  expect(bob.notices).toEqual(['lock_lost'])
  bob.does('file.lock', lease('a'))
  expect(bob.tries('file.unlock', first)).toBe('not_locked')
})

test('a reader takes no lock, and a removed member loses its own', () => {
  const { room, ann, bob, cy } = threePeople()
  ann.does('file.grant', grant(cy, 'a', 'read'))
  expect(cy.tries('file.lock', lease('a'))).toBe('not_authorized')
  bob.does('file.lock', lease('a'))
  ann.does('member.remove', { member: bob.id, peer: true })
  expect(room.state.live(locks)).toEqual([])
})

test('a request reaches the holders and the owners, and nobody else', () => {
  const { ann, bob, cy } = threePeople()
  const dee = ann.admit('dee')
  bob.does('file.lock', lease('art/logo'))
  dee.does('file.lock', lease('docs'))
  cy.does('file.request', { ...at('art'), grade: 'write' })
  expect([ann, bob, cy, dee].map(({ notices }) => notices)).toEqual([['request'], ['request'], [], []])
})
