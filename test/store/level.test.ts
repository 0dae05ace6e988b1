import { symlinkSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { RoomStore } from '../../src/store/room-store.ts'
import { Daemon, Peer, refusal, scratch } from '../peer/stage.ts'

test('a long key in another script is found, wherever its characters are cut', async () => {
  const store = await RoomStore.open(scratch(), true)
  onTestFinished(() => store.close())
  const keys = ['', 'x', 'xx'].map((start) => start + '計'.repeat(100))
  await store.put(keys.map((key) => [key, 'found']))
  expect(store.text('a')).toBeUndefined()
  expect(keys.map((key) => [store.text(key), store.bytes(key)?.length])).toEqual(keys.map(() => ['found', 5]))
})

test('a home that a process tries to open twice, by any path, stays locked against others', async () => {
  const ann = new Peer('ann')
  await ann.call('init', { name: 'ann' })
  const link = join(scratch(), 'link')
  symlinkSync(ann.home, link)
  for (const path of [ann.home, link])
    expect(await refusal(new Peer('ann', path).call('room.list', {}))).toBe('home_in_use')
  expect((await new Daemon('ann', ann.home).meshl('run')).err).toContain('home_in_use')
})
