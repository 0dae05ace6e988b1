import { readdirSync, rmSync, symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { encodeListing } from '../../src/files/evidence.ts'
import { present } from '../../src/invariant.ts'
import type { EntryId } from '../../src/log/ids.ts'
import { tasks } from '../../src/room/records.ts'
import { refusal, scratch } from '../peer/stage.ts'
import { fill, folderWith, textsIn } from './disk.ts'
import { allCopied, failuresIn, oneSharer, twoSharers } from './sharer.ts'

test('files, locks and grants go by one rule for paths', async () => {
  const ann = await oneSharer()
  await ann.call('agent.add', { name: 'bot' })
  const local = join(folderWith({ a: 'text' }), 'a')
  for (const path of ['../a', 'a/../../b', 'a\u001b[2Jb', 'a\\b']) {
    const calls = [
      ann.call('fs.put', { local, to: path }),
      ann.call('fs.get', { path, into: ann.folder }),
      ann.call('fs.lock', { path }),
      ann.call('fs.live', { path }),
      ann.grant('bot', path, 'read'),
    ]
    expect(new Set(await Promise.all(calls.map(refusal)))).toEqual(new Set(['bad_path']))
  }

  await ann.call('fs.put', { local, to: '/Cafe\u0301//./Menu' })
  expect([await ann.names(), await ann.cat('CAFÉ/menu')]).toEqual([['Café/Menu'], 'text'])
  const remove = () => refusal(ann.call('fs.rm', { path: 'café/MENU', as: 'bot' }))
  await ann.call('fs.lock', { path: 'CAFE\u0301' })
  expect(await remove()).toBe('path_locked')
  await ann.grant('bot', 'cafe\u0301', 'read')
  expect(await remove()).toBe('not_authorized')
})

test.each([
  ['Readme', 'README'],
  ['caf\u00e9', 'cafe\u0301'],
])('%s and %s get an error that names both, and neither is deleted', async (first, second) => {
  const ann = await oneSharer()
  await ann.sync(fill(ann.folder, { [first]: '1' }))
  const { failed, removed, sent } = await ann.sync(fill(ann.folder, { [second]: '2', other: '3' }))
  expect({ removed, sent }).toEqual({ removed: [], sent: ['other'] })
  expect(failed).toMatchObject([{ error: { code: 'name_collision' } }])
  for (const name of [first, second]) expect(failed[0]?.error.message).toContain(join(ann.folder, name))
  expect(textsIn(ann.folder)).toEqual({ [first]: '1', [second]: '2', other: '3' })
})

test('nothing is read, written or deleted through a symbolic link', async () => {
  const ann = await oneSharer()
  const [dir, outside] = [scratch(), folderWith({ a: 'same', b: 'same', secret: 'outside' })]
  for (const path of ['docs/a', 'docs/b', 'file']) await ann.put(path, 'same')
  await ann.sync(dir)
  for (const path of ['docs', 'file']) rmSync(join(dir, path), { recursive: true })
  symlinkSync(outside, join(dir, 'docs'))
  symlinkSync(join(outside, 'secret'), join(dir, 'file'))
  for (const path of ['docs/a', 'docs/new', 'file']) await ann.put(path, 'changed')
  await ann.call('fs.rm', { path: 'docs/b' })

  const refused = { 'docs/a': 'bad_path', 'docs/new': 'bad_path', file: 'bad_path' }
  const report = await ann.sync(dir)
  expect([failuresIn(report), report.sent, report.removed]).toEqual([refused, [], []])
  expect(failuresIn(await ann.call('fs.get', { path: '/', into: dir }))).toEqual(refused)
  expect(textsIn(outside)).toEqual({ a: 'same', b: 'same', secret: 'outside' })
})

test('names that another peer made up lead nowhere, in entries or in evidence', async () => {
  const [ann, bob] = await twoSharers()
  const outside = scratch()
  const into = fill(join(outside, 'into'), { mine: '' })
  symlinkSync(outside, join(into, 'link'))
  const content = await ann.keep(Buffer.from('planted'))
  const names = [
    '../up',
    'a/../../up',
    join(outside, 'absolute'),
    'bell\x07',
    'link/x',
    '.git/config',
    'fine',
  ]
  const write = (path: string, name: string) =>
    ann.forge('file.write', { path, name, replaces: [], content, executable: false })
  for (const name of names) write(name.toLowerCase(), name)
  write('harmless', '../up')
  write('unlocked', 'locked')

  await ann.announce('fix')
  const claim = (await ann.call('claim', { ref: 'fix' })).entry as EntryId
  const evidence = await ann.keep(
    encodeListing(['', ...names].map((name) => ({ name, content, executable: true }))),
  )
  ann.forge('deliver', { task: present(ann.room.engine.view().live(tasks)[0], 'a task').id, claim, evidence })
  await allCopied(ann, bob)

  expect(await bob.names()).toEqual(['.git/config', 'fine', 'link/x'])
  expect((await bob.call('fetch', { ref: 'fix', into })).received).toEqual(['fine'])
  rmSync(join(into, 'fine'))
  expect((await bob.call('fs.get', { path: '/', into })).received).toEqual(['fine'])
  await bob.sync(into)
  expect([readdirSync(outside), readdirSync(into)]).toEqual([['into'], ['fine', 'link', 'mine']])
})
