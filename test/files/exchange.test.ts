import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { ChunkStore } from '../../src/files/chunk-store.ts'
import { contentFrom, missingFrom, piecesOf } from '../../src/files/content.ts'
import { Exchange } from '../../src/files/exchange.ts'
import { CHUNK_BYTES } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { keyFor } from '../fixtures/keys.ts'
import { scratch } from '../peer/stage.ts'

function holder(name: string, path = join(scratch(), 'chunks'), notes = new Map<string, unknown>()) {
  const store = new ChunkStore(path, {
    recall: <T>(key: string) => notes.get(key) as T | undefined,
    remember: (key, record) => void notes.set(key, record),
    synced: () => Promise.resolve(),
  })
  onTestFinished(() => store.close())
  return { peer: keyFor(name).key, path, notes, store, exchange: new Exchange(store, () => undefined) }
}
type Holder = ReturnType<typeof holder>

/** Gives the asker's end. */
function link(asker: Holder, supplier: Holder, isHeard = true) {
  const near = asker.exchange.open({ peer: supplier.peer, send: (frame) => isHeard && far.receive(frame) })
  const far = supplier.exchange.open({ peer: asker.peer, send: (frame) => setImmediate(near.receive, frame) })
  return near
}

const bytes = Buffer.from('the real thing')
const chunk = { hash: sha256(bytes), size: bytes.length }

test('a chunk with a wrong hash is dropped, and fetched elsewhere', async () => {
  const [ann, bob, liar] = [holder('ann'), holder('bob'), holder('liar')]
  await liar.store.add(chunk.hash, Buffer.from('something else'))
  await bob.store.add(chunk.hash, bytes)
  link(ann, liar)
  expect([await ann.exchange.fetch(chunk), ann.store.has(chunk.hash)]).toEqual([false, false])
  link(ann, bob)
  expect(await ann.exchange.fetch(chunk, liar.peer)).toBe(true)
  expect(bytes.equals(ann.store.get(chunk.hash) ?? Buffer.of())).toBe(true)
})

test('what was asked of a peer that went away is asked of the next', async () => {
  const [ann, bob, gone] = [holder('ann'), holder('bob'), holder('gone')]
  await bob.store.add(chunk.hash, bytes)
  const silent = link(ann, gone, false)
  link(ann, bob)
  const fetching = ann.exchange.fetch(chunk, gone.peer)
  silent.close()
  expect(await fetching).toBe(true)
})

test('after a restart only the chunks that had not come are missing', async () => {
  const [ann, bob] = [holder('ann'), holder('bob')]
  const content = await contentFrom(piecesOf(randomBytes(3 * CHUNK_BYTES)), undefined, bob.store)
  link(ann, bob)
  // First the list of its chunks, and then one of them.
  for (const _ of ['list', 'chunk'])
    for (const next of missingFrom(ann.store, content).slice(0, 1)) await ann.exchange.fetch(next)
  await ann.store.flush()
  expect(missingFrom(holder('ann', ann.path, ann.notes).store, content)).toHaveLength(2)
})
