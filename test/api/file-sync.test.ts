import { existsSync, mkdirSync, renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { LocalFolder } from '../../src/files/local-folder.ts'
import { eventually, found, scratch } from '../peer/stage.ts'
import { fill, folderWith, textsIn } from './disk.ts'
import { allCopied, oneSharer, Sharer, twoSharers } from './sharer.ts'

test('changes go both ways, and a deletion reaches a peer that was away', async () => {
  const [ann, bob] = await twoSharers()
  await ann.sync(fill(ann.folder, { 'old/gone': '1', edited: '1', kept: '1' }))
  await allCopied(ann, bob)
  await bob.sync()
  await bob.stop()
  for (const path of ['old', 'edited']) rmSync(join(ann.folder, path), { recursive: true })
  expect(await ann.sync()).toMatchObject({ removed: ['edited', 'old/gone'], unchanged: 1 })
  fill(bob.folder, { edited: '2', fresh: '2' })
  await allCopied(ann, bob)
  expect(await bob.sync()).toMatchObject({ removed: ['old/gone'], sent: ['edited', 'fresh'], failed: [] })
  await allCopied(ann, bob)
  await ann.sync()
  for (const { folder } of [ann, bob]) expect(textsIn(folder)).toEqual({ edited: '2', fresh: '2', kept: '1' })
  expect(existsSync(join(bob.folder, 'old'))).toBe(false)
})

test('a file may become a folder, and a folder a file', async () => {
  const ann = await oneSharer()
  const other = scratch()
  await ann.sync(fill(ann.folder, { a: 'file', 'b/in': 'folder' }))
  await ann.sync(other)
  for (const path of ['a', 'b']) rmSync(join(ann.folder, path), { recursive: true })
  const swapped = { 'a/in': 'folder', b: 'file' }
  expect(await ann.sync(fill(ann.folder, swapped))).toMatchObject({ failed: [] })
  expect(await ann.sync(other)).toMatchObject({ failed: [] })
  expect(textsIn(other)).toEqual(swapped)
})

test('a folder that was removed and made anew deletes nothing, and replaces nothing', async () => {
  const ann = await oneSharer()
  const dir = fill(join(scratch(), 'work'), { a: 'work\n', b: 'newer work\n' })
  await ann.sync(dir)
  renameSync(dir, `${dir}-before`)
  mkdirSync(dir)
  const report = await ann.sync(fill(dir, { b: 'from an old archive\n' }))
  expect(report).toMatchObject({ removed: [], conflicts: ['b'] })
  expect(textsIn(dir).a).toBe('work\n')
  expect(textsIn(dir).b).toContain('newer work')
})

test('a folder that is moved away in the middle of a pass deletes nothing', async () => {
  const ann = await oneSharer()
  await ann.sync(fill(ann.folder, { a: '1', b: '2' }))
  const looking = vi.spyOn(LocalFolder.prototype, 'spelt').mockImplementationOnce((path) => {
    renameSync(ann.folder, join(scratch(), 'moved'))
    return join(ann.folder, path)
  })
  onTestFinished(() => looking.mockRestore())
  expect(await ann.sync()).toMatchObject({ removed: [] })
  expect(await ann.names()).toEqual(['a', 'b'])
})

test('ignored files, .git, .env and a home are neither uploaded nor overwritten', async () => {
  const dir = folderWith({
    '.gitignore': '\ufeff*.log\r\n!keep.log\r\n!.env\r\nbuild/\r\n',
    '.meshignore': '\ufeffnotes\r\ncaf\u00e9\r\n',
    'sub/.gitignore': '/local',
    'cafe\u0301': 'mine',
    ...Object.fromEntries(
      ['a.log', 'keep.log', 'build/out', 'notes', 'sub/local', '.env', 'sub/.env.local', '.git/config'].map(
        (path) => [path, 'mine'],
      ),
    ),
  })
  const ann = await found(new Sharer('ann', join(dir, 'home')))
  expect((await ann.sync(dir)).sent).toEqual(['.gitignore', 'keep.log', 'sub/.gitignore'])

  const outsideHome = () => Object.entries(textsIn(dir)).filter(([path]) => !path.startsWith('home/'))
  const before = outsideHome()
  const withheld = ['.env', '.GIT/config', '.git/hooks/pre-commit', '.meshignore', 'home/planted']
  for (const path of [...withheld, 'a.log', 'build/out', 'notes']) await ann.put(path, 'theirs')
  expect(await ann.sync(dir)).toMatchObject({ received: [], sent: [], removed: [], failed: [] })
  expect(await ann.call('fs.get', { path: '/', into: dir })).toMatchObject({ received: [] })
  expect(outsideHome()).toEqual(before)
  expect(existsSync(join(dir, 'home/planted'))).toBe(false)
})

test('a file that comes to be ignored is not deleted, and a folder named like an ignore file is no obstacle', async () => {
  const ann = await oneSharer()
  await ann.sync(fill(ann.folder, { a: '1' }))
  rmSync(join(ann.folder, 'a'))
  const report = await ann.sync(fill(ann.folder, { '.meshignore': 'a', '.gitignore/b': '1' }))
  expect(report).toMatchObject({ removed: [], failed: [], sent: ['.gitignore/b'] })
})

test('a watched folder follows the disk and the room until it is interrupted', async () => {
  const [ann, bob] = await twoSharers()
  const stop = new AbortController()
  const watching = bob.call('fs.sync', { dir: bob.folder, watch: true }, { signal: stop.signal })
  await ann.put('a', 'from ann')
  await eventually(() => expect(textsIn(bob.folder)).toEqual({ a: 'from ann' }))
  fill(bob.folder, { 'new/b': 'from bob' })
  rmSync(join(bob.folder, 'a'))
  await eventually(async () => expect(await ann.names()).toEqual(['new/b']))

  renameSync(bob.folder, join(scratch(), 'moved'))
  await ann.put('c', 'from ann')
  await eventually(() => expect(textsIn(bob.folder)).toEqual({ 'new/b': 'from bob', c: 'from ann' }))
  fill(bob.folder, { d: 'in the folder that was made anew' })
  await eventually(async () => expect(await ann.names()).toEqual(['c', 'd', 'new/b']))
  stop.abort()
  await expect(watching).resolves.toMatchObject({ failed: [] })
})
