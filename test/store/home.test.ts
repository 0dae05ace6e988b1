import { readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { found, Peer, refusal } from '../peer/stage.ts'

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
