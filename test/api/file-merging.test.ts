import { join } from 'node:path'
import { expect, test } from 'vitest'
import { eventually, inStep, pause, refusal, resume, scratch } from '../peer/stage.ts'
import { fill, textsIn } from './disk.ts'
import { allCopied, oneSharer, threeSharers, twoSharers } from './sharer.ts'

test('three peers write apart, and nothing is lost when they meet', async () => {
  const peers = await threeSharers()
  const [ann, bob, cy] = peers
  for (const name of ['lines', 'line', 'deleted', 'locked']) await ann.put(name, '1\n2\n3\n')
  await allCopied(...peers)
  await Promise.all([bob.get(), cy.get()])

  await pause(cy)
  await ann.put('lines', 'ann\n2\n3\n')
  await bob.put('lines', '1\nbob\n3\n')
  await cy.put('lines', '1\n2\ncy\n')
  await ann.put('line', '1\nann\n3\n')
  await cy.put('line', '1\ncy\n3\n')
  await bob.call('fs.rm', { path: 'deleted' })
  await cy.put('deleted', 'edited\n')
  await bob.call('fs.lock', { path: 'locked', wait: true })
  const { entry } = await cy.put('locked', '1\n2\ncy\n')
  await bob.put('locked', 'bob\n2\n3\n')
  await resume(cy)
  await allCopied(...peers)

  const conflict = await ann.cat('line')
  expect(conflict).toMatch(/^1\n<{7} (ann|cy) \w+\n\1\n={7}\n(?!\1)(ann|cy)\n>{7} \2 \w+\n3\n$/)
  for (const peer of peers) {
    const texts = await Promise.all(['lines', 'line', 'deleted', 'locked'].map((path) => peer.cat(path)))
    expect(texts).toEqual(['ann\nbob\ncy\n', conflict, 'edited\n', 'bob\n2\n3\n'])
    expect(await peer.call('fs.status', {})).toMatchObject({
      conflicts: [{ path: 'line' }],
      merged: [{ path: 'lines' }],
    })
  }
  expect((await ann.call('fs.diff', { path: 'line' })).diff.match(/^\+\w+/gm)?.sort()).toEqual([
    '+ann',
    '+cy',
  ])

  expect((await cy.call('fs.status', {})).void).toMatchObject([{ entry, void: { code: 'path_locked' } }])
  expect((await cy.call('inbox', {})).items).toMatchObject([{ kind: 'void' }])
  expect(await ann.cat('locked', { at: entry ?? '' })).toBe('1\n2\ncy\n')
  expect(await refusal(cy.get('locked'))).toBe('local_changes')
  await bob.call('fs.unlock', { path: 'locked' })
  await inStep(...peers)
  await cy.call('fs.put', { local: join(cy.folder, 'locked') })
  expect(await cy.cat('locked')).toBe('bob\n2\ncy\n')
  expect((await cy.call('fs.status', {})).void).toEqual([])
})

/** One peer, with several folders that each hold a copy of its file `a`. */
async function copiesOf(text: string | Uint8Array) {
  const ann = await oneSharer()
  await ann.put('a', text)
  const copy = async () => {
    const folder = scratch()
    const get = () => ann.call('fs.get', { path: 'a', into: folder })
    await get()
    const put = (a: string | Uint8Array) => ann.call('fs.put', { local: join(fill(folder, { a }), 'a') })
    return { folder, get, put }
  }
  return { ann, copy }
}

test('resolving a conflict does not erase a third edit that the resolver had not seen', async () => {
  const { ann, copy } = await copiesOf('1\n2\n3\n')
  const [second, third] = [await copy(), await copy()]
  await ann.put('a', 'first\n2\n3\n')
  expect(await second.put('second\n2\n3\n')).toMatchObject({ conflicts: ['a'] })
  await second.get()
  const untouched = await ann.call('fs.put', { local: join(second.folder, 'a') })
  expect(untouched).toMatchObject({ sent: [], conflicts: ['a'] })
  await third.put('1\n2\nthird\n')
  await second.put('resolved\n2\n3\n')
  expect(await ann.cat('a')).toBe('resolved\n2\nthird\n')
})

test('a merge starts from the nearest common version, even when an older one is fewer steps away', async () => {
  const { ann, copy } = await copiesOf('top\n-\nmiddle\n-\nend\n')
  const early = await copy()
  await ann.put('a', 'top\n-\nwrong\n-\nend\n')
  const late = await copy()
  for (const step of [1, 2, 3, 4]) await ann.put('a', `top\n-\nwrong\n-\nend ${step}\n`)
  await early.put('TOP\n-\nmiddle\n-\nend\n')
  await ann.get()
  await ann.put('a', 'TOP\n-\nwrong\n-\nEND\n')
  await late.put('top\n-\nmiddle\n-\nend\n')
  expect(await ann.cat('a')).toBe('TOP\n-\nmiddle\n-\nEND\n')
})

test('both sides of a binary conflict are kept, side by side', async () => {
  const { ann, copy } = await copiesOf('\0base')
  const other = await copy()
  await ann.put('a', '\0one')
  await other.put('\0two')
  expect(await refusal(ann.cat('a'))).toBe('conflict')
  expect(await other.get()).toMatchObject({ conflicts: ['a'] })
  expect(Object.values(textsIn(other.folder)).sort()).toEqual(['\0one', '\0two'])
  await other.put('\0both')
  expect(await ann.call('fs.put', { local: other.folder, to: '/' })).toMatchObject({ sent: [] })
  expect([await ann.names(), await ann.cat('a')]).toEqual([['a'], '\0both'])
})

test('of two who lock apart one wins, and a request reaches the holder and the owner', async () => {
  const peers = await threeSharers()
  const [ann, bob, cy] = peers
  await pause(cy)
  const offline = await cy.call('fs.lock', { path: 'Art/logo' })
  expect(offline).toMatchObject({ settled: false, lock: { fence: null } })
  const { lock } = await bob.call('fs.lock', { path: 'art', wait: true })
  await resume(cy)
  await inStep(...peers)
  expect((await cy.call('fs.status', {})).locks).toEqual([lock])
  expect(await refusal(cy.put('ART/logo', 'mine'))).toBe('path_locked')

  await cy.call('fs.request', { path: 'art/logo', body: 'a minute?' })
  await inStep(...peers)
  for (const peer of [ann, bob])
    expect((await peer.call('inbox', {})).items).toMatchObject([
      { kind: 'request', from: 'cy', body: 'a minute?' },
    ])

  await bob.call('fs.unlock', { path: 'art' })
  await inStep(...peers)
  const race = await Promise.all(
    peers.map((peer) => refusal(peer.call('fs.lock', { path: 'art', wait: true }))),
  )
  expect(race.sort()).toEqual(['none', 'path_locked', 'path_locked'])
})

test('a lock runs out by itself, and its holder is told', async () => {
  const [ann, bob] = await twoSharers()
  await ann.call('fs.lock', { path: 'a', wait: true })
  // Whether so short a renewal outlasts its own answer does not matter.
  await refusal(ann.call('fs.lock', { path: 'a', lease: '50ms' }))
  await eventually(async () =>
    expect((await ann.call('inbox', {})).items).toMatchObject([{ kind: 'lock_lost' }]),
  )
  await inStep(ann, bob)
  expect(await bob.put('a', 'free', { wait: true })).toMatchObject({ sent: ['a'], settled: true })
})
