import { join } from 'node:path'
import { expect, test } from 'vitest'
import { sha256 } from '../../src/log/crypto.ts'
import { eventually, inStep, pause, refusal, resume } from '../peer/stage.ts'
import { fill, textsIn } from './disk.ts'
import { editorOn } from './live-editor.ts'
import { allCopied, failuresIn, oneSharer, twoSharers, type Sharer } from './sharer.ts'

const holds = ({ share }: Sharer, text: string) => share.store.has(sha256(text))

test('what was meant for a private folder stays unsent when its grant goes void', async () => {
  const [ann, bob] = await twoSharers()
  await ann.call('role', { name: 'bob', role: 'owner' })
  await inStep(ann, bob)
  await pause(bob)
  await bob.grant('everyone', 'hr', 'none')
  fill(bob.folder, { 'hr/pay': 'quagga' })
  await bob.sync()
  await ann.put('hr/other', 'public')
  await resume(bob)
  await allCopied(ann, bob)
  expect(failuresIn(await bob.sync())).toEqual({ 'hr/pay': 'folder_changed' })
  expect(await refusal(bob.call('fs.live', { path: 'hr/pay' }))).toBe('folder_changed')
  expect(holds(bob, 'quagga')).toBe(false)
  await bob.grant('everyone', 'hr', 'write')
  expect(await bob.sync()).toMatchObject({ sent: ['hr/pay'] })
})

test('put tells whether every file has settled, also when it writes nothing or is retried', async () => {
  const [ann, bob] = await twoSharers()
  await pause(bob)
  const put = { local: fill(bob.folder, { a: 'a', b: 'b' }), to: '/' }
  expect(await bob.call('fs.put', { ...put, key: 'k' })).toMatchObject({ sent: ['a', 'b'], settled: false })
  expect(await bob.call('fs.put', { ...put, wait: true, timeout: 1 })).toMatchObject({
    entry: null,
    settled: false,
  })
  await ann.call('fs.lock', { path: 'a' })
  await resume(bob)
  const retried = await bob.call('fs.put', { ...put, key: 'k', wait: true })
  expect([retried.sent, retried.settled, failuresIn(retried)]).toEqual([['b'], true, { a: 'path_locked' }])
  expect((await bob.call('fs.log', { path: 'a' })).versions).toMatchObject([
    { author: 'bob', void: { code: 'path_locked' } },
  ])
})

test('a refused put or delivery stores nothing', async () => {
  const [ann, bob] = await twoSharers()
  await ann.call('announce', { ref: 'task', body: 'to do' })
  await ann.call('claim', { ref: 'task' })
  await ann.call('fs.lock', { path: 'a' })
  await inStep(ann, bob)
  expect(await refusal(bob.put('a', 'refused'))).toBe('path_locked')
  expect(await refusal(bob.call('deliver', { ref: 'task', file: join(bob.folder, 'a') }))).toBe('not_holder')
  expect(holds(bob, 'refused')).toBe(false)
})

test('a second delivery replaces what was fetched of the first, unless the reviewer changed it', async () => {
  const ann = await oneSharer()
  const into = join(ann.folder, 'review')
  const deliver = async (files: Record<string, string>) => {
    fill(ann.folder, files)
    await ann.call('deliver', { ref: 'task', file: Object.keys(files).map((name) => join(ann.folder, name)) })
    return ann.call('fetch', { ref: 'task', into })
  }
  await ann.call('announce', { ref: 'task', body: 'to do' })
  await ann.call('claim', { ref: 'task' })
  expect(await refusal(deliver({ '.env': 'KEY=1' }))).toBe('bad_path')
  await deliver({ a: 'first', b: 'first' })
  fill(into, { b: 'with remarks' })
  await ann.call('reject', { ref: 'task', body: 'not yet' })
  await ann.call('claim', { ref: 'task' })
  expect(failuresIn(await deliver({ a: 'second', b: 'second' }))).toEqual({ b: 'local_changes' })
  expect(textsIn(into)).toEqual({ a: 'second', b: 'with remarks' })
})

test('a line that two peers added apart, beside other changes, is in the live text once', async () => {
  const [ann, bob] = await twoSharers()
  await ann.put('a', '1\n2\n3\n4\n5\n')
  await allCopied(ann, bob)
  await bob.get()
  await pause(bob)
  await ann.put('a', 'one\n2\n3\nboth\n4\n5\n')
  await bob.put('a', '1\n2\n3\nboth\n4\nfive\n')
  await resume(bob)
  await allCopied(ann, bob)
  expect((await editorOn(ann, 'a')).text).toBe('one\n2\n3\nboth\n4\nfive\n')
})

test('an open editor follows a file that is deleted and put anew', async () => {
  const ann = await oneSharer()
  await ann.put('a', 'old\n')
  const editor = await editorOn(ann, 'a')
  await ann.call('fs.rm', { path: 'a' })
  await ann.call('fs.put', { local: join(fill(ann.folder, { other: 'new\n' }), 'other'), to: 'a' })
  await eventually(() => expect(editor.text).toBe('new\n'))
})
