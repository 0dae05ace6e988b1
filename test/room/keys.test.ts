import { expect, test } from 'vitest'
import { hasSignatureOf } from '../../src/log/crypto.ts'
import { signEntry, type Entry } from '../../src/log/entry.ts'
import { keyThatSigns } from '../../src/room/performatives.ts'
import { signingKeys } from '../../src/room/records.ts'
import { keyFor } from '../fixtures/keys.ts'
import { claimedTask, keysOf, Person, START_MS, threePeople, type Story } from './story.ts'

function isAdmitted({ state, scope }: Story, entry: Entry): boolean {
  const key = keyThatSigns(entry, state.get(signingKeys, entry.signer ?? ''))
  return key !== undefined && hasSignatureOf(entry, key, scope)
}

test('a thief with the current key cannot rotate', () => {
  const { room, bob } = threePeople()
  const rotation = (revealed: string, rotations: number, signedBy: string) => {
    const body = { key: keysOf(revealed, rotations).key, next: keysOf('thief').next }
    const draft = { signer: bob.signer, parents: [], timeMs: START_MS, kind: 'key.rotate', body }
    return isAdmitted(room, signEntry(draft, keyFor(signedBy), room.scope))
  }
  expect(rotation('thief', 0, 'bob/0')).toBe(false)
  expect(rotation('thief', 0, 'thief/0')).toBe(false)
  expect(rotation('bob', 0, 'bob/0')).toBe(false)
  expect(rotation('bob', 1, 'bob/0')).toBe(false)
  expect(rotation('bob', 1, 'bob/1')).toBe(true)
})

test('after a rotation the old key’s entries are admitted but void, however dated', () => {
  const { room, bob: thief, task, claim } = claimedTask()
  const entries = [0, START_MS, 2 * START_MS].map((timeMs) =>
    thief.write('release', { task, claim, force: false }, timeMs),
  )
  thief.rotate()
  expect(entries.map((entry) => isAdmitted(room, entry))).toEqual([true, true, true])
  expect(room.seal(...entries)).toEqual(['key_retired', 'key_retired', 'key_retired'])
})

test('a rotation keeps the participant’s leases and roles', () => {
  const { ann, bob, cy, task, claim } = claimedTask()
  expect(bob.rotate().rotate().tries('renew', { task, claim })).toBe('applied')
  expect(ann.rotate().tries('role.grant', { member: cy.id, role: 'reviewer' })).toBe('applied')
})

test('a thief of the new key cannot repeat the rotation with a next key of its own', () => {
  const { room, bob } = threePeople()
  const rotated = bob.rotate()
  const replay = bob.say('key.rotate', { ...keysOf('bob', 1), next: keysOf('thief').next }, 0)
  expect(replay.outcome).toBe('key_retired')
  const thief = new Person(room, 'thief', bob.id, replay.id)
  expect(thief.tries('key.rotate', keysOf('thief', 1))).toBe('key_retired')
  expect(bob.record.signer).toBe(rotated.signer)
})

test('a rotation does not bring a removed participant back', () => {
  const { ann, bob } = threePeople()
  ann.does('member.remove', { member: bob.id, peer: false })
  expect(bob.tries('key.rotate', keysOf('bob', 1))).toBe('not_member')
})
