import { expect, test } from 'vitest'
import * as z from 'zod/mini'
import { MAX_NAME_LENGTH } from '../../src/limits.ts'
import { name, ref } from '../../src/room/names.ts'
import { among, announcement, START_MS, threePeople } from './story.ts'

test('one ref chosen twice while apart gives two tasks, and the later author is told', () => {
  const { room, ann, bob, cy } = threePeople()
  const later = ann.write('announce', announcement('fix', among(ann)))
  const earlier = bob.write('announce', announcement('fix', among(bob)), START_MS - 1)
  room.seal(later, earlier)
  expect([earlier, later].map(({ id }) => room.task(id).ref)).toEqual(['fix', 'fix-2'])
  expect([ann.notices, bob.notices]).toEqual([['renamed'], []])
  cy.does('claim', { task: later.id })
  expect(room.task(earlier.id).state).toBe('ANNOUNCED')
})

test('one name chosen twice gives two participants', () => {
  const { bob, cy } = threePeople()
  expect([bob.addAgent('bot').record, cy.addAgent('bot').record]).toMatchObject([
    { name: 'bot', asked: 'bot', peer: bob.peer },
    { name: 'bot-2', asked: 'bot', peer: cy.peer },
  ])
})

test('a suffix never lands on a name that is taken', () => {
  const { room, ann } = threePeople()
  const given = ['a-2', 'a', 'a', 'a-3', 'a'].map((wanted) => room.task(ann.announce(wanted)).ref)
  expect(given).toEqual(['a-2', 'a', 'a-3', 'a-3-2', 'a-4'])
})

test('a name that an object would inherit is a name like any other', () => {
  const { bob } = threePeople()
  for (const name of ['__proto__', 'constructor']) expect(bob.addAgent(name).record.name).toBe(name)
})

test('names may be in any script, but never look like a flag, a path or a list', () => {
  const fits = (text: string) => z.validate(name, text)
  expect(
    ['ann', 'Zoë', 'bot-2.1', 'Аня', '李明', 'a'.repeat(MAX_NAME_LENGTH)].filter((text) => !fits(text)),
  ).toEqual([])
  expect(
    ['', '-f', '..', 'a/b', 'a,b', '@ann', 'ann\n', 'a'.repeat(MAX_NAME_LENGTH + 1)].filter(fits),
  ).toEqual([])
})

test('no name or ref holds a control, a space or an invisible character', () => {
  const unseen = /[\p{Cc}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}]/u
  const texts = Array.from({ length: 0x10000 }, (_, code) => `a${String.fromCharCode(code)}`)
  const fits = (text: string) => z.validate(name, text) || z.validate(ref, text)
  expect(texts.filter((text) => unseen.test(text) && fits(text))).toEqual([])
})
