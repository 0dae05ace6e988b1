import { randomBytes } from 'node:crypto'
import { expect, test } from 'vitest'
import { CHUNK_BYTES, DAY_MS } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { bytesAt, twoSharers } from '../api/sharer.ts'
import { eventually } from '../peer/stage.ts'
import {
  alone,
  boxOf,
  lookIn,
  loseDisk,
  mailIs,
  mailRelay,
  MIB,
  part,
  posted,
  rowsAt,
  use,
  withLimits,
} from './post.ts'

test('a full mailbox is reported to the sender, still takes the log, and passes a file larger than itself in turns', async () => {
  const [ann, bob] = await twoSharers()
  const relay = await mailRelay({ boxBytes: 4 * MIB })
  await part(relay, ann, bob)
  const large = randomBytes(5 * MIB)
  await ann.put('large.bin', large)
  await mailIs(ann, 'full')
  const { notes } = await ann.status()
  expect(notes.find(({ code }) => code === 'mailbox_full')?.message).toMatch(/is full.* for bob waits/)
  expect(await ann.findings()).toContain('mailbox_full')
  await ann.announce('urgent')
  await eventually(async () => expect((await boxOf(ann, relay)).listed.page.size).toBeGreaterThan(1))
  await ann.stop()

  await posted(bob)
  expect(await bob.task('urgent')).toMatchObject({ state: 'ANNOUNCED' })
  await expect(bytesAt(bob, 'large.bin')).rejects.toMatchObject({ code: 'content_missing' })
  await bob.stop()
  await alone(ann, async () => expect(await ann.findings()).not.toContain('mailbox_full'))
  await alone(bob, async () => expect(large.equals(await bytesAt(bob, 'large.bin'))).toBe(true))
})

test('a relay that has no room at all says so, and takes the mail once it has', async () => {
  const [ann, bob] = await twoSharers()
  await bob.stop()
  const relay = await mailRelay({ totalBytes: 0 })
  await use(relay, ann)
  await ann.announce('waiting')
  await mailIs(ann, 'full')
  expect((await ann.status()).notes.map(({ remedy }) => remedy).join()).toContain('--mailbox-total-mib')
  await relay.restart(withLimits({}))
  await lookIn(ann)
  await use(relay, bob)
  await alone(bob, () => bob.task('waiting'))
})

test('a relay that lost its disk is filled again, with no more than was lacked', async () => {
  const [ann, bob] = await twoSharers()
  const relay = await mailRelay()
  await part(relay, ann, bob)
  await alone(ann, () => ann.put('collected.md', 'bob has this'))
  await alone(bob, () => bob.cat('collected.md'))
  await ann.put('waiting.md', 'bob lacks this')
  await posted(ann)

  await loseDisk(relay)
  await eventually(async () =>
    expect([...(await boxOf(ann, relay)).listed.chunk.keys()]).toEqual([sha256('bob lacks this')]),
  )
  await ann.stop()
  await alone(bob, async () => expect(await bob.cat('waiting.md')).toBe('bob lacks this'))
})

test('with two relays, mail arrives while either is down', async () => {
  const [ann, bob] = await twoSharers()
  const [one, two] = [await mailRelay(), await mailRelay()]
  await use(one, ann, bob)
  await use(two, ann, bob)
  await bob.stop()
  await ann.put('notes.md', 'by both')
  await mailIs(ann, 'posted', 'posted')
  await ann.stop()

  await one.stop()
  await mailIs(bob, 'closed', 'posted')
  expect(await bob.cat('notes.md')).toBe('by both')
  await one.restart()
  await two.stop()
  await bob.announce('reply')
  await mailIs(bob, 'posted', 'closed')
  await bob.stop()
  await mailIs(ann, 'posted', 'closed')
  expect(await ann.task('reply')).toMatchObject({ state: 'ANNOUNCED' })
})

test('a parcel that was damaged at the relay is dropped and posted again, and the rest is not', async () => {
  const [ann, bob] = await twoSharers()
  const relay = await mailRelay()
  await part(relay, ann, bob)
  const large = randomBytes(MIB)
  const first = sha256(large.subarray(0, CHUNK_BYTES))
  await ann.put('large.bin', large)
  await posted(ann)
  const box = await boxOf(ann, relay)
  await box.put([[box.listed.chunk.get(first)?.label ?? '', randomBytes(100)]], 100)
  await ann.stop()

  await alone(bob, () => expect(bytesAt(bob, 'large.bin')).rejects.toMatchObject({ code: 'content_missing' }))
  await alone(ann, async () => expect([...(await boxOf(ann, relay)).listed.chunk.keys()]).toContain(first))
  await alone(bob, async () => expect(large.equals(await bytesAt(bob, 'large.bin'))).toBe(true))
})

test('a box is deleted once no member has come for as long as the relay keeps mail', async () => {
  const [ann, bob] = await twoSharers()
  const relay = await mailRelay({ retentionMs: DAY_MS })
  await part(relay, ann, bob)
  const brief = withLimits({ retentionMs: 20 })
  expect(await rowsAt(relay, brief)).not.toEqual([])
  await eventually(async () => {
    await relay.health()
    expect(await rowsAt(relay, brief)).toEqual([])
  })
})
