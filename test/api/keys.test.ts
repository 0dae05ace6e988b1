import { statSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { eventually, found, inStep, pause, Peer, refusal, resume, scratch, twoPeers } from '../peer/stage.ts'

test('a thief with a copy of the home cannot rotate, and what it wrote is void after the rotation', async () => {
  const [ann, bob] = await twoPeers()
  const next = join(scratch(), 'bob.key')
  await bob.call('key.export-next', { file: next })
  expect(statSync(next).mode & 0o077).toBe(0)
  await pause(bob)
  const thief = await bob.copy()
  expect(await refusal(thief.call('key.rotate', {}))).toBe('key_missing')
  await thief.call('post', { body: 'dated before the rotation' })

  await resume(bob)
  await bob.call('key.rotate', { next, wait: true })
  await resume(thief)
  await eventually(async () =>
    expect(await refusal(thief.call('post', { body: 'again' }))).toBe('key_missing'),
  )
  await bob.call('post', { body: 'the real bob', wait: true })
  await inStep(ann, bob)
  const standing = (await ann.log()).filter((line) => line.performative === 'request' && !line.void)
  expect(standing).toMatchObject([{ author: 'bob', body: 'the real bob' }])
})

test('a key file is never overwritten, and only the latest one rotates', async () => {
  const ann = await found(new Peer('ann'))
  const folder = scratch()
  const [first, second] = [join(folder, 'first'), join(folder, 'second')]
  await ann.call('key.export-next', { file: first })
  await ann.call('key.rotate', { next: first })
  expect(await refusal(ann.call('key.export-next', { file: first }))).toBe('file_exists')
  expect(await refusal(ann.call('key.export-next', { file: join(folder, 'no', 'such') }))).toBe('bad_path')
  await ann.call('key.export-next', { file: second })
  expect(await refusal(ann.call('key.rotate', { next: first }))).toBe('wrong_key')
  expect(await refusal(ann.call('key.rotate', { next: folder }))).toBe('bad_path')
  expect(await ann.call('key.rotate', { next: second, wait: true })).toMatchObject({ settled: true })
})
