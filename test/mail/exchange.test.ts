import { randomBytes } from 'node:crypto'
import { expect, test } from 'vitest'
import { CHUNK_BYTES } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { folderWith, textsIn } from '../api/disk.ts'
import { allCopied, bytesAt, Sharer, threeSharers, twoSharers } from '../api/sharer.ts'
import { eventually, gather, inStep, numbered, postAll, refusal } from '../peer/stage.ts'
import { alone, boxOf, lookIn, mailRelay, MIB, part, posted, rowsAt, use } from './post.ts'

const copied = (peer: Sharer) => peer.call('fs.status', { wait: true })

test('two peers that are never up together exchange tasks, files and evidence, and the relay holds none of it in the clear', async () => {
  const [ann, bob] = await gather(new Sharer('annabelle'), new Sharer('robertino'))
  const known = [ann.name, bob.name, ann.room.id]
  await Promise.all([ann.stop(), bob.stop()])
  const relay = await mailRelay()
  const large = randomBytes(3 * CHUNK_BYTES)
  const evidence = { 'report.md': 'the cookie was stale', 'runs/output.log': 'all forty passed' }
  const stored: Buffer[] = []

  await use(relay, ann)
  await ann.announce('fix-login', { body: 'users are thrown out' })
  await ann.put('designs/sketch.md', 'a sketch of the session store')
  await ann.put('designs/large.bin', large)
  await ann.stop()
  stored.push(...(await rowsAt(relay)).flat())

  await use(relay, bob)
  await alone(bob, async () => {
    expect(await bob.task('fix-login')).toMatchObject({ state: 'ANNOUNCED', settled: true })
    await copied(bob)
    expect(await bob.cat('designs/sketch.md')).toBe('a sketch of the session store')
    expect(large.equals(await bytesAt(bob, 'designs/large.bin'))).toBe(true)
    await bob.call('claim', { ref: 'fix-login' })
    await bob.call('deliver', { ref: 'fix-login', dir: folderWith(evidence) })
  })
  stored.push(...(await rowsAt(relay)).flat())

  await alone(ann, async () => {
    await ann.call('fetch', { ref: 'fix-login', into: ann.folder + '/got' })
    expect(textsIn(ann.folder + '/got')).toEqual(evidence)
    await ann.call('accept', { ref: 'fix-login', wait: true })
  })
  await alone(bob, async () =>
    expect(await bob.task('fix-login')).toMatchObject({ state: 'DONE', settled: true }),
  )

  const store = Buffer.concat(stored)
  expect(store.length).toBeGreaterThan(large.length)
  const chunk = large.subarray(0, CHUNK_BYTES)
  const hashes = [sha256(chunk), sha256(evidence['report.md']), known[2] ?? '']
  const texts = [
    'fix-login',
    'thrown out',
    'designs',
    'session store',
    'file.write',
    ...Object.entries(evidence).flat(),
  ]
  const sought = [
    ...known,
    ...texts,
    ...hashes,
    ...hashes.map((hex) => Buffer.from(hex, 'hex')),
    chunk.subarray(0, 16),
  ]
  expect(sought.filter((one) => store.includes(one))).toEqual([])
})

test('a claim that starts the peer sees first what was left for it', async () => {
  const [ann, bob] = await twoSharers()
  await ann.announce('fix')
  await inStep(ann, bob)
  await part(await mailRelay(), ann, bob)
  await alone(bob, () => bob.call('claim', { ref: 'fix' }))
  expect(await refusal(ann.call('claim', { ref: 'fix' }))).toBe('claim_conflict')
})

test('nothing is posted for a peer in reach, and once it leaves, only what it lacks', async () => {
  const [ann, bob] = await twoSharers()
  const relay = await mailRelay()
  await use(relay, ann, bob)
  await Promise.all([posted(ann), posted(bob)])
  const box = await boxOf(ann, relay)
  await ann.put('before.bin', randomBytes(4 * MIB))
  await allCopied(ann, bob)
  await bob.stop()
  await ann.put('after.txt', 'written after bob left')
  await posted(ann)
  expect([...box.listed.chunk.keys()]).toEqual([sha256('written after bob left')])
  expect(box.arrivals).toBe(1)

  await posted(bob)
  await eventually(() =>
    expect(box.listed.chunk.size + box.listed.page.size + box.listed.letter.size).toBe(0),
  )
})

test('what one member has posted another does not post again, and it stays until the last has collected it', async () => {
  const [ann, bob, cy] = await threeSharers()
  const relay = await mailRelay()
  await part(relay, ann, bob, cy)
  await alone(ann, () =>
    Promise.all([ann.put('big.bin', randomBytes(MIB)), postAll(ann, numbered('post ', 300))]),
  )

  await posted(bob)
  const box = await boxOf(bob, relay)
  const letters = [...box.listed.letter.keys()]
  await copied(bob)
  await lookIn(bob)
  expect([...box.listed.letter.keys()]).toEqual(letters)
  expect([box.listed.chunk.size, box.arrivals]).toEqual([5, 5])

  await alone(cy, async () => {
    expect(await cy.posts()).toHaveLength(300)
    expect(await bytesAt(cy, 'big.bin')).toHaveLength(MIB)
    // Votes do not go by mail.
    expect(await cy.status()).toMatchObject({ canSettle: false })
  })
})

test('a member without a relay reaches an absent one through a member that has one', async () => {
  const [ann, bob, cy] = await threeSharers()
  const relay = await mailRelay()
  await use(relay, cy)
  await cy.stop()
  await use(relay, bob)
  await ann.put('notes.md', 'from ann')
  await allCopied(ann, bob)
  await inStep(ann, bob)
  await lookIn(bob)
  expect((await ann.status()).mail).toEqual([])
  await ann.stop()
  await alone(cy, async () => expect(await cy.cat('notes.md')).toBe('from ann'))
})
