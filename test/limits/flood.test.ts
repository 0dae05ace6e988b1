import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { CHUNK_BYTES, LINK_SHARE_SEALS, MAX_SEAL_ENTRIES, OWN_SHARE_SEALS } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import {
  eventually,
  inStep,
  numbered,
  Peer,
  postAll,
  scratch,
  threeDaemons,
  twoPeers,
} from '../peer/stage.ts'
import { flooderFor } from './flooder.ts'

/** `npm run test:long` goes through them all. */
const QUICK_FLOODS = ['too many forgeries', 'the largest entries']
/** So much has gone out before a claim is made, which is several times what a peer takes in at once. */
const HEAD_START_FRAMES = 24

test(
  'a member that floods every voter does not stop a claim from settling',
  { timeout: 300_000 },
  async () => {
    const voters = await threeDaemons()
    const [ann, bob] = voters
    const eve = new Peer('eve')
    await eve.join(ann, { noVote: true })
    const [local, chunk] = [join(scratch(), 'chunk'), Buffer.alloc(CHUNK_BYTES, 'x')]
    writeFileSync(local, chunk)
    await ann.call('fs.put', { local })
    const flooder = await flooderFor(eve, sha256(chunk))
    const addresses = await Promise.all(voters.map(async (voter) => (await voter.status()).listening))
    const pids = await Promise.all(voters.map((voter) => voter.pid()))

    for (const kind of flooder.kinds.filter(
      (kind) => process.env.ALL_FLOODS || QUICK_FLOODS.includes(kind),
    )) {
      const ref = kind.replaceAll(' ', '-')
      await ann.announce(ref, { wait: true })
      await inStep(...voters)
      const flood = await flooder.start(kind, addresses)
      onTestFinished(flood.stop)
      await eventually(() => expect(flood.sent()).toBeGreaterThan(HEAD_START_FRAMES))
      const before = await bob.status()
      expect(await bob.call('claim', { ref, wait: true, timeout: '30s' }), `under ${kind}`).toMatchObject({
        settled: true,
      })
      await flood.stop()
      const perSeal = kind === 'the largest entries' ? 4 : MAX_SEAL_ENTRIES
      expect(before.pending / perSeal, `seals of ${kind}`).toBeLessThan(4 * LINK_SHARE_SEALS)
    }
    expect(await Promise.all(voters.map((voter) => voter.pid()))).toEqual(pids)
  },
)

test('a batch runs only a few seals ahead of a room that can settle', async () => {
  const [, bob] = await twoPeers()
  const { results } = await postAll(bob, numbered('x'.repeat(60_000), 100))
  expect(results.filter(({ ok }) => ok)).toHaveLength(100)
  expect((await bob.status()).pending).toBeLessThanOrEqual(5 * OWN_SHARE_SEALS)
})
