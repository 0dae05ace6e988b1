import { once } from 'node:events'
import { expect, test } from 'vitest'
import { WebSocket } from 'ws'
import { eventually, inStep, pause, refusal, resume } from '../peer/stage.ts'
import { allShow, editorOn } from './live-editor.ts'
import { allCopied, oneSharer, twoSharers, type Sharer } from './sharer.ts'

const saved = (peer: Sharer, path: string, text: string) =>
  eventually(async () => expect(await peer.cat(path)).toBe(text))

test.each(['open', 'private'])(
  'in the %s folder two editors work live, apart and beside a put, and no text is doubled',
  async (folder) => {
    const [ann, bob] = await twoSharers()
    const path = `${folder}/a`
    await ann.grant('everyone', 'private', 'none')
    await ann.grant('bob', 'private', 'write')
    await ann.put(path, 'one\ntwo\n')
    await saved(bob, path, 'one\ntwo\n')
    const [anns, bobs] = await Promise.all([editorOn(ann, path), editorOn(bob, path)])
    anns.type('ann 👋\n')
    bobs.type('bob\n', 0)
    await allShow('bob\none\ntwo\nann 👋\n', anns, bobs)

    await pause(bob)
    anns.type('apart\n')
    bobs.type('away\n', 0)
    await ann.put(path, 'one\nput\ntwo\n')
    await resume(bob)
    const text = 'away\nbob\none\nput\ntwo\nann 👋\napart\n'
    await allShow(text, anns, bobs)
    for (const editor of [anns, bobs]) editor.close()
    for (const peer of [ann, bob]) await saved(peer, path, text)
    expect((await editorOn(bob, path)).text).toBe(text)
  },
)

test('a change that two peers each put is in the document once', async () => {
  const [ann, bob] = await twoSharers()
  await ann.put('a', 'one\n')
  await allCopied(ann, bob)
  await bob.get()
  await pause(bob)
  for (const peer of [ann, bob]) await peer.put('a', 'one\ntwo\n')
  await resume(bob)
  await allCopied(ann, bob)
  expect((await editorOn(ann, 'a')).text).toBe('one\ntwo\n')
})

test("a reader's edits reach nobody, though it follows the others and shows its cursor", async () => {
  const [ann, bob] = await twoSharers()
  await ann.put('a', 'text\n')
  await ann.grant('bob', 'a', 'read')
  await allCopied(ann, bob)
  const [writer, reader, beside] = [
    await editorOn(ann, 'a'),
    await editorOn(bob, 'a'),
    await editorOn(bob, 'a'),
  ]
  expect([writer.readOnly, reader.readOnly]).toEqual([false, true])
  // The cursor travels behind the edit, so once it has come the edit would have too.
  const typeAndShow = async (name: string) => {
    reader.type('scribble\n')
    reader.provider.awareness.setLocalState({ name })
    await eventually(() => expect(writer.cursors).toEqual([name]))
  }
  await typeAndShow('bob')
  writer.type('more\n')
  await allShow('text\nmore\n', writer, beside)

  // Nor do they when its own peer lets them through.
  const file = await (await bob.share.liveFiles()).acquire(bob.room.hosted()[0]?.id ?? bob.room.id, 'a')
  file.mayEdit = () => true
  file.saveSoon = () => undefined
  reader.provider.disconnect()
  reader.provider.connect()
  await eventually(() => expect(beside.text).toContain('scribble'))
  await typeAndShow('bob again')
  expect(writer.text).toBe('text\nmore\n')

  reader.provider.ws?.close()
  reader.provider.shouldConnect = false
  await eventually(() => expect(writer.cursors).toEqual([]))
})

test("what is typed under another's lock waits until the lock has gone", async () => {
  const [ann, bob] = await twoSharers()
  await ann.put('a', 'text\n')
  await ann.call('fs.lock', { path: 'a' })
  await allCopied(ann, bob)
  const [anns, bobs] = await Promise.all([editorOn(ann, 'a'), editorOn(bob, 'a')])
  bobs.type('later\n')
  bobs.provider.awareness.setLocalState({ name: 'bob' })
  await eventually(() => expect(anns.cursors).toEqual(['bob']))
  expect(anns.text).toBe('text\n')
  await ann.call('fs.unlock', { path: 'a' })
  await allShow('text\nlater\n', anns, bobs)
})

test('a document whose folder is made private goes on in private', async () => {
  const [ann, bob] = await twoSharers()
  const [anns, bobs] = await Promise.all([editorOn(ann, 'hr/a'), editorOn(bob, 'hr/a')])
  await ann.grant('everyone', 'hr', 'none')
  await inStep(ann, bob)
  anns.type('secret\n')
  await saved(ann, 'hr/a', 'secret\n')
  expect(bobs.text).toBe('')
})

test('a wrong token opens nothing, and only a text file is edited', async () => {
  const ann = await oneSharer()
  await ann.put('docs/image', '\0')
  const { url, doc } = await ann.call('fs.live', { path: 'a' })
  expect(url).toMatch(/^ws:\/\/127\.0\.0\.1:/)
  for (const wrong of [`${url}x/${doc}`, new URL(`/${doc}`, url)])
    await expect(once(new WebSocket(wrong), 'open')).rejects.toThrow('401')
  const codes = ['docs/image', 'docs', '/', 'docs/image/a'].map((path) =>
    refusal(ann.call('fs.live', { path })),
  )
  expect(await Promise.all(codes)).toEqual(['not_text', 'in_the_way', 'in_the_way', 'in_the_way'])
})
