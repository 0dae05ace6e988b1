import { expect, onTestFinished, test } from 'vitest'
import type { Job } from '../../src/api/checker/job.ts'
import { Lookahead } from '../../src/engine/lookahead.ts'
import { scopeOf, sha256, signerFromSeed } from '../../src/log/crypto.ts'
import { signEntry } from '../../src/log/entry.ts'
import type { EntryId } from '../../src/log/ids.ts'
import { startWorker } from '../../src/workers.ts'
import { eventually, inStep, numbered, pause, postAll, resume, twoPeers } from '../peer/stage.ts'

const scope = scopeOf('entry', null)
const [ann, bob] = [signerFromSeed(Buffer.alloc(32, 1)), signerFromSeed(Buffer.alloc(32, 2))]
const signer = sha256<EntryId>('ann')

const postsOfAnn = (count: number, forgedAt?: number) =>
  numbered('post ', count).map((text, at) => {
    const draft = { signer, parents: [], timeMs: 0, kind: 'request', body: { text } }
    return signEntry(draft, at === forgedAt ? bob : ann, scope).bytes
  })

function jobOf(entries: Uint8Array[]): Job {
  const shared = (value: number) => new Int32Array(new SharedArrayBuffer(4)).fill(value)
  const signed = entries.map((bytes) => ({ bytes, key: ann.key }))
  return { scope, signed, reached: shared(0), goodFrom: shared(entries.length) }
}

test('the worker vouches for nothing at or before a forgery', async () => {
  const worker = startWorker('checker')
  onTestFinished(() => void worker.terminate())
  const [forged, honest] = [jobOf(postsOfAnn(10, 6)), jobOf(postsOfAnn(10))]
  for (const job of [forged, honest]) worker.postMessage(job)
  await eventually(() => expect(Atomics.load(honest.goodFrom, 0)).toBe(1))
  expect(Atomics.load(forged.goodFrom, 0)).toBe(7)
})

test('a signature found good counts only for the key that it was checked with', () => {
  const entries = postsOfAnn(200)
  const keyOf = (id: EntryId) => (id === signer ? ann.key : undefined)
  const lookahead = new Lookahead(scope, keyOf, () => (index) => index >= 100)
  lookahead.expect(entries)
  const vouched = (key: typeof ann.key) => entries.filter((bytes) => lookahead.vouchesFor(bytes, key))
  expect(vouched(ann.key)).toEqual(entries.slice(100))
  expect(vouched(bob.key)).toEqual([])
})

test('a long run written apart arrives whole', async () => {
  const [ann, bob] = await twoPeers()
  const bodies = numbered('apart ', 3000)
  await pause(bob)
  await postAll(bob, bodies)
  await resume(bob)
  await inStep(ann, bob)
  expect(await ann.posts()).toEqual(bodies)
})
