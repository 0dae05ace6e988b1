import { expect, test } from 'vitest'
import { DAY_MS } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import type { Hash } from '../../src/log/ids.ts'
import { folderSecrets } from '../../src/room/file-records.ts'
import { gradeOf } from '../../src/room/grants.ts'
import { at, grant, lease, nameKeyOf, subjectOf, version } from './places.ts'
import { threePeople, type Person, type Story } from './story.ts'

const gradesAt = ({ state, nowMs }: Story, path: string, ...people: Person[]) =>
  people.map(({ record }) => gradeOf(state, record, path, nowMs))

test('the most specific path wins, then a name or role over everyone, then the higher grade', () => {
  const { room, ann, bob, cy } = threePeople()
  ann.does('role.grant', { member: cy.id, role: 'editor', untilMs: room.nowMs + DAY_MS })
  for (const person of [bob, cy]) ann.does('file.grant', grant(person, '', 'read'))
  ann.does('file.grant', grant('editor', '', 'write'))
  ann.does('file.grant', grant('everyone', 'open', 'write'))
  ann.does('file.grant', grant('everyone', 'fixed', 'read'))
  expect(gradesAt(room, 'opened', ann, bob, cy)).toEqual(['write', 'read', 'write'])
  expect(gradesAt(room, 'open/a', bob)).toEqual(['write'])
  expect(gradesAt(room, 'fixed/a', ann, cy)).toEqual(['read', 'read'])
  room.wait(DAY_MS)
  ann.does('file.revoke', { ...at(''), subject: subjectOf(bob) })
  expect(gradesAt(room, 'a', bob, cy)).toEqual(['write', 'read'])
})

test('only an owner grants and revokes, and the root always says what everyone may do', () => {
  const { ann, bob } = threePeople()
  const everyone = { ...at(''), subject: subjectOf('everyone') }
  expect(bob.tries('file.grant', grant(bob, 'a', 'write'))).toBe('not_authorized')
  expect(bob.tries('file.revoke', everyone)).toBe('not_authorized')
  expect(ann.tries('file.revoke', everyone)).toBe('grant_not_keepable')
  expect(ann.tries('file.revoke', { ...at('a'), subject: subjectOf(bob) })).toBe('unknown_grant')
})

test('a grant that could not be kept is refused', () => {
  const { ann, bob } = threePeople()
  ann.does('file.write', version('full/a'))
  ann.does('file.lock', lease('locked/a'))
  ann.does('file.grant', grant('everyone', 'top/hr', 'none'))
  const refused = [
    grant(bob, 'docs', 'none'),
    grant(bob, 'top/hr/pay', 'read'),
    ...['full', 'locked', 'top', 'top/hr/inner'].map((path) => grant('everyone', path, 'see')),
  ]
  expect(new Set(refused.map((body) => ann.tries('file.grant', body)))).toEqual(
    new Set(['grant_not_keepable']),
  )
})

test('in a private folder its maker writes, and a write in the clear is void', () => {
  const { room, ann, bob } = threePeople()
  const folder = ann.does('file.grant', grant('everyone', 'hr', 'none'))
  expect(gradesAt(room, 'hr/a', ann, bob)).toEqual(['write', 'none'])
  expect(ann.tries('file.write', version('hr/a'))).toBe('folder_changed')
  const outcomes = [ann, bob].map((person) => person.tries('file.write', { ...version('hr/a'), folder }))
  expect(outcomes).toEqual(['applied', 'not_authorized'])
})

test('only those who may hold a key pass it on', () => {
  const { ann, bob, cy } = threePeople()
  ann.does('file.grant', grant('everyone', 'hr', 'none'))
  ann.does('file.grant', grant(bob, 'hr', 'see'))
  const passes = (person: Person, secret: Hash) =>
    person.tries('file.keys', {
      path: 'hr',
      boxes: [{ secret, needs: secret === nameKeyOf('hr') ? 'see' : 'read', to: cy.signer, box: '' }],
    })
  expect([bob, cy].map((person) => passes(person, nameKeyOf('hr')))).toEqual(['applied', 'not_authorized'])
  expect([ann, bob].map((person) => passes(person, sha256('content')))).toEqual(['applied', 'not_authorized'])
})

test('an agent has no more through everyone than whoever added it', () => {
  const { room, ann, bob } = threePeople()
  ann.does('file.grant', grant('everyone', 'hr', 'see'))
  ann.does('file.grant', grant(bob, 'hr', 'none'))
  ann.does('file.grant', grant(bob, 'docs', 'read'))
  const bot = bob.addAgent('bot')
  const deeper = bot.addAgent('deeper')
  expect(['hr/a', 'docs/a', 'a'].flatMap((path) => gradesAt(room, path, deeper))).toEqual([
    'none',
    'read',
    'write',
  ])
  ann.does('file.grant', grant(bot, 'docs', 'write'))
  expect(gradesAt(room, 'docs/a', bot)).toEqual(['write'])
})

test('a box sent ahead of a grant does not count as sent', () => {
  const { room, ann, bob, cy } = threePeople()
  ann.does('file.grant', grant('everyone', 'hr', 'none'))
  ann.does('file.grant', grant(bob, 'hr', 'see'))
  const boxes = [bob, cy].map(({ signer }) => ({
    secret: nameKeyOf('hr'),
    needs: 'see' as const,
    to: signer,
    box: '',
  }))
  bob.does('file.keys', { path: 'hr', boxes })
  expect(room.state.live(folderSecrets).map(({ sentTo }) => sentTo)).toEqual([[bob.signer]])
})
