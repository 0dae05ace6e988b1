import { expect, test } from 'vitest'
import { fileHistories, files } from '../../src/room/file-records.ts'
import { at, deletion, grant, lease, version } from './places.ts'
import { threePeople, type Story } from './story.ts'

const headsAt = ({ state }: Story, path: string) => state.get(files, path)?.heads.map(({ id }) => id)

test('a write replaces only the versions that it names', () => {
  const { room, ann, bob, cy } = threePeople()
  const base = ann.does('file.write', version('a'))
  const written = [ann, bob, cy].map((person) => person.does('file.write', version('a', base)))
  expect(headsAt(room, 'a')).toEqual(written)
  const resolved = ann.does('file.write', version('a', ...written.slice(0, 2)))
  expect(headsAt(room, 'a')).toEqual([written[2], resolved])
})

test.each(['before', 'after'])('an edit that settles %s a concurrent delete survives it', (when) => {
  const { room, ann, bob } = threePeople()
  const base = ann.does('file.write', version('a'))
  const edit = bob.write('file.write', version('a', base))
  const entries = [edit, ann.write('file.delete', deletion('a', base))]
  for (const entry of when === 'before' ? entries : entries.reverse()) room.seal(entry)
  expect(headsAt(room, 'a')).toEqual([edit.id])
  ann.does('file.delete', deletion('a', edit.id))
  expect(headsAt(room, 'a')).toBeUndefined()
})

test('a void write stays in the history, and a write on top of it is kept', () => {
  const { room, ann, bob } = threePeople()
  const base = ann.does('file.write', version('a'))
  const lock = ann.does('file.lock', lease('a'))
  const lost = bob.say('file.write', version('a', base))
  ann.does('file.unlock', { ...at('a'), lock })
  const next = bob.does('file.write', version('a', lost.id))
  expect(lost.outcome).toBe('path_locked')
  expect(headsAt(room, 'a')).toEqual([base, next])
  expect(fileHistories.from(room.state, 'a')).toEqual([base, lost.id, next])
})

test('a deletion of several files applies whole or not at all', () => {
  const { room, ann, bob } = threePeople()
  const [a, b] = [ann.does('file.write', version('d/a')), ann.does('file.write', version('d/b'))]
  const listed = [...deletion('d/a', a).files, ...deletion('d/b', b).files]
  expect(bob.tries('file.delete', { ...at('other'), files: listed })).toBe('folder_changed')
  ann.does('file.grant', grant(bob, 'd/b', 'read'))
  expect(bob.tries('file.delete', { ...at('d'), files: listed })).toBe('not_authorized')
  expect(headsAt(room, 'd/a')).toEqual([a])
})

test('the root is no file', () => {
  expect(threePeople().ann.tries('file.write', version(''))).toBe('folder_changed')
})
