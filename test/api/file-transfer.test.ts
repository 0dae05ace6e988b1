import { randomBytes } from 'node:crypto'
import { chmodSync, readFileSync, rmSync, statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { contentFrom, piecesOf } from '../../src/files/content.ts'
import { CHUNK_BYTES, MAX_FILE_BYTES } from '../../src/limits.ts'
import { eventually, inStep, pause, refusal, resume, scratch } from '../peer/stage.ts'
import { fill, folderWith, textsIn } from './disk.ts'
import { allCopied, bytesAt, failuresIn, oneSharer, threeSharers, twoSharers, type Sharer } from './sharer.ts'

const chunksOf = ({ home, room }: Sharer) => join(home, 'rooms', `${room.id}.chunks`)

test('bytes and the executable bit come back exactly, around the size of a chunk too', async () => {
  const [ann, bob] = await twoSharers()
  const sizes = [0, 1, CHUNK_BYTES - 1, CHUNK_BYTES, CHUNK_BYTES + 1, 2 * CHUNK_BYTES]
  fill(ann.folder, Object.fromEntries(sizes.map((size) => [`in/${size}`, randomBytes(size)])))
  chmodSync(join(fill(ann.folder, { run: '\ufeffa\r\nb' }), 'run'), 0o755)
  await ann.call('fs.put', { local: ann.folder, to: '/' })
  await allCopied(ann, bob)
  await ann.stop()
  await bob.get()
  expect(textsIn(bob.folder, 'base64')).toEqual(textsIn(ann.folder, 'base64'))
  const isExecutable = (path: string) => (statSync(join(bob.folder, path)).mode & 0o100) !== 0
  expect(['run', 'in/1'].map(isExecutable)).toEqual([true, false])

  chmodSync(join(bob.folder, 'run'), 0o644)
  expect(await bob.call('fs.put', { local: bob.folder })).toMatchObject({ sent: ['run'], unchanged: 6 })
})

test('equal content is stored once, and putting again writes nothing', async () => {
  const ann = await oneSharer()
  const bytes = randomBytes(2 * CHUNK_BYTES)
  const local = folderWith({ a: bytes, 'copy/b': bytes })
  await ann.call('fs.put', { local, to: 'data', wait: true })
  const before = (await ann.log()).length
  expect(await ann.call('fs.put', { local })).toMatchObject({ entry: null, sent: [], unchanged: 2 })
  expect(await ann.call('fs.put', { local: folderWith({ a: bytes }), to: 'data' })).toMatchObject({
    sent: [],
  })
  expect(await ann.log()).toHaveLength(before)
  expect(statSync(chunksOf(ann)).size).toBe(bytes.length + 2 * 32)
})

test('a stale copy never silently replaces newer work', async () => {
  const ann = await oneSharer()
  await ann.put('a', 'one\ntwo\n')
  const stale = scratch()
  await ann.call('fs.get', { path: '/', into: stale })
  await ann.put('a', 'ONE\ntwo\n')
  expect(await ann.call('fs.put', { local: stale })).toMatchObject({ entry: null, behind: ['a'] })
  expect(await ann.call('fs.put', { local: fill(stale, { a: 'one\nTWO\n' }) })).toMatchObject({
    merged: ['a'],
  })
  expect(await ann.cat('a')).toBe('ONE\nTWO\n')

  const local = join(folderWith({ a: 'unrelated\n' }), 'a')
  expect(await refusal(ann.call('fs.put', { local }))).toBe('unknown_base')
  await ann.call('fs.put', { local, force: true })
  expect(await ann.cat('a')).toBe('unrelated\n')
  await ann.call('fs.rm', { path: 'a' })
  expect(await ann.call('fs.put', { local: stale })).toMatchObject({ entry: null, behind: ['a'] })
})

test('an old version does not pass for the copy that was once in its place', async () => {
  const ann = await oneSharer()
  const { entry } = await ann.put('a', 'old\n')
  await ann.put('a', 'new\n')
  const local = join(ann.folder, 'a')
  rmSync(local)
  await ann.call('fs.get', { path: 'a', at: entry?.slice(0, 8), into: ann.folder })
  expect(textsIn(ann.folder)).toEqual({ a: 'old\n' })
  expect(await refusal(ann.call('fs.put', { local }))).toBe('unknown_base')
})

test('get updates clean copies, and never overwrites local changes', async () => {
  const ann = await oneSharer()
  const into = folderWith({ unrelated: 'mine' })
  for (const name of ['clean', 'changed']) await ann.put(name, 'first')
  await ann.call('fs.get', { path: '/', into })
  fill(into, { changed: 'mine!' })
  for (const name of ['clean', 'changed', 'unrelated']) await ann.put(name, 'second')
  const report = await ann.call('fs.get', { path: '/', into })
  expect(failuresIn(report)).toEqual({ changed: 'local_changes', unrelated: 'local_changes' })
  expect(textsIn(into)).toEqual({ clean: 'second', changed: 'mine!', unrelated: 'mine' })
  expect(await refusal(ann.call('fs.get', { path: 'changed', into }))).toBe('local_changes')
  expect(await refusal(ann.call('fs.get', { path: '/', into: join(into, 'clean') }))).toBe('in_the_way')
})

test('content that has not arrived is said to be so, and comes through a middle peer after a restart', async () => {
  const [ann, bob, cy] = await threeSharers()
  const bytes = randomBytes(3 * CHUNK_BYTES)
  const content = await contentFrom(piecesOf(bytes))
  ann.forge('file.write', { path: 'big', name: 'big', replaces: [], content, executable: false })
  await inStep(ann, bob, cy)
  expect((await cy.call('fs.status', {})).missing).toMatchObject([{ path: 'big', authors: ['ann'] }])
  await expect(cy.get('big')).rejects.toMatchObject({
    code: 'content_missing',
    message: 'big: its content has not arrived; ann, who wrote it, has it',
  })
  expect(textsIn(cy.folder)).toEqual({})

  await cy.stop()
  await ann.keep(bytes)
  ann.share.copier.exchange.tellNews()
  await allCopied(bob)
  await ann.stop()
  await eventually(async () => expect((await cy.call('fs.status', {})).missing).toEqual([]))
  await pause(cy)
  expect((await bytesAt(cy, 'big')).equals(bytes)).toBe(true)
})

test('a chunk that the disk has damaged is never given out, and is fetched anew', async () => {
  const [ann, bob] = await twoSharers()
  await ann.put('a', 'precious')
  await allCopied(ann, bob)
  await pause(bob)
  await bob.share.store.flush()
  writeFileSync(chunksOf(bob), readFileSync(chunksOf(bob)).fill(1))
  expect(await refusal(bob.cat('a'))).toBe('content_missing')
  await resume(bob)
  await eventually(async () => expect(await bob.cat('a')).toBe('precious'))
})

test('a file that cannot be shared is named, and does not sink its folder', async () => {
  const ann = await oneSharer()
  const local = folderWith({ a: 'a', huge: '', 'line\nbreak': 'b', z: 'z' })
  truncateSync(join(local, 'huge'), MAX_FILE_BYTES + 1)
  writeFileSync(Buffer.concat([Buffer.from(join(local, 'caf')), Buffer.of(0xe9)]), 'in Latin-1')
  const report = await ann.call('fs.put', { local, to: '/' })
  expect(report.sent).toEqual(['a', 'z'])
  expect(failuresIn(report)).toEqual({
    huge: 'too_large',
    'line\nbreak': 'bad_path',
    'caf\ufffd': 'bad_path',
  })
  expect(MAX_FILE_BYTES).toBeGreaterThanOrEqual(4 * 2 ** 30)
})

// The superuser can read anything.
test.skipIf(process.getuid?.() === 0)('nor does one that may not be read', async () => {
  const ann = await oneSharer()
  const local = folderWith({ a: 'a', closed: 'b', z: 'z' })
  chmodSync(join(local, 'closed'), 0)
  const report = await ann.call('fs.put', { local, to: '/' })
  expect([report.sent, failuresIn(report)]).toEqual([['a', 'z'], { closed: 'disk' }])
})

test('a reviewer gets the files that were delivered, even from a folder that git ignores', async () => {
  const [ann, bob] = await twoSharers()
  const delivered = { 'report.md': 'done', 'logs/empty': '' }
  fill(bob.folder, {
    '.git/HEAD': '',
    '.gitignore': 'build/\n',
    'build/.env': 'KEY=1',
    'other/report.md': '',
  })
  const dir = fill(join(bob.folder, 'build'), delivered)
  await ann.announce('fix')
  await inStep(ann, bob)
  await bob.call('claim', { ref: 'fix' })
  expect(await refusal(ann.call('fetch', { ref: 'fix', into: ann.folder }))).toBe('no_evidence')
  const file = [join(dir, 'report.md'), join(bob.folder, 'other/report.md')]
  expect(await refusal(bob.call('deliver', { ref: 'fix', file }))).toBe('name_collision')
  await bob.call('deliver', { ref: 'fix', dir })
  fill(dir, { 'report.md': 'changed afterwards' })
  await allCopied(ann, bob)
  await bob.stop()
  await ann.call('fetch', { ref: 'fix', into: ann.folder })
  expect(textsIn(ann.folder)).toEqual(delivered)
  const again = await ann.call('fetch', { ref: 'fix', into: fill(ann.folder, { 'report.md': 'my notes' }) })
  expect(failuresIn(again)).toEqual({ 'report.md': 'local_changes' })
})
