import { readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Level } from 'level'
import { expect, test } from 'vitest'
import { DERIVED } from '../../src/engine/layout.ts'
import { found, inStep, numbered, Peer, postAll, refusal } from '../peer/stage.ts'

async function withStore(peer: Peer, change: (db: Level) => Promise<void>): Promise<void> {
  await peer.stop()
  const rooms = join(peer.home, 'rooms')
  const db = new Level(join(rooms, ...readdirSync(rooms)))
  await change(db).finally(() => db.close())
}

const SNAPSHOT = { gte: DERIVED, lt: `${DERIVED}\x7f` }

test('a deleted snapshot is folded again', async () => {
  const ann = await found(new Peer('ann'))
  await postAll(ann, numbered('post', 1200))
  await ann.announce('fix')
  await ann.call('claim', { ref: 'fix' })
  await ann.stop()
  await inStep(ann)
  const seen = async () => [(await ann.status()).settled, await ann.task('fix'), await ann.call('verify', {})]
  const before = await seen()
  await withStore(ann, (db) => db.clear(SNAPSHOT))
  expect(await seen()).toEqual(before)
})

test('verify notices a snapshot that the log does not fold to', async () => {
  const ann = await found(new Peer('ann'))
  await ann.announce('fix', { priority: 7, wait: true })
  await withStore(ann, async (db) => {
    for await (const [key, value] of db.iterator(SNAPSHOT))
      await db.put(key, value.replace('"priority":7', '"priority":8'))
  })
  expect(await refusal(ann.call('verify', {}))).toBe('damaged')
})

test('a home that is open, damaged or from a newer version is refused, and left as it is', async () => {
  const ann = await found(new Peer('ann'))
  const opening = () => refusal(new Peer('ann', ann.home).status())
  expect(await opening()).toBe('home_in_use')
  await ann.stop()
  const path = join(ann.home, 'home.json')
  const intact = readFileSync(path, 'utf8')
  for (const [content, code] of [
    ['{"format":2}', 'upgrade'],
    [intact.slice(0, 40), 'disk'],
  ] as const) {
    writeFileSync(path, content)
    expect([await opening(), readFileSync(path, 'utf8')]).toEqual([code, content])
  }
  writeFileSync(path, intact)
  writeFileSync(join(ann.home, 'peer.key'), 'cut sho')
  expect(await opening()).toBe('disk')
  rmSync(join(ann.home, 'peer.key'))
  expect(await opening()).toBe('key_missing')
})

test("a home whose room's folder is gone says so", async () => {
  const ann = await found(new Peer('ann'))
  await ann.stop()
  rmSync(join(ann.home, 'rooms'), { recursive: true })
  await expect(ann.status()).rejects.toMatchObject({
    code: 'disk',
    message: expect.stringContaining('rooms') as string,
  })
})
