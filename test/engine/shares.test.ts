import { expect, test } from 'vitest'
import { LINK_SHARE_SEALS, MAX_FRAME_MESSAGES, MAX_SEAL_BYTES, OWN_SHARE_SEALS } from '../../src/limits.ts'
import { encodeCbor } from '../../src/log/cbor.ts'
import { signEntry } from '../../src/log/entry.ts'
import type { EntryId } from '../../src/log/ids.ts'
import { pushOf } from '../sim/forgeries.ts'
import { simulateRoom, type Person } from '../sim/story.ts'

const PER_SEAL = 4
const LONG_TEXT = 'x'.repeat(MAX_SEAL_BYTES / PER_SEAL - 500)

/** Entries that their author's peer does not keep, each after the one before. */
function chainBy(author: Person, name: string, timeMs: number): () => Uint8Array {
  const { signer, key } = author.authorFor(author.member)
  let parents: EntryId[] = []
  return () => {
    const draft = { signer, parents, timeMs, kind: 'request', body: { text: name + LONG_TEXT } }
    const { id, bytes } = signEntry(draft, key, author.engine.replica.entryScope)
    parents = [id]
    return bytes
  }
}

test.each(['now', 'long ago'])(
  'a claim waits for a few seals of a flood dated %s, however long it is',
  (dated) => {
    const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
    const eve = room.join('eve', { vote: false })
    ann.announce('job')
    room.pass(3000)
    const timeMs = dated === 'now' ? eve.wallMs : 0
    const floods = [ann, bob, cy].map((victim) => ({ victim, next: chainBy(eve, victim.name, timeMs) }))
    for (const { victim, next } of floods)
      for (let sent = 0; sent < 20 * PER_SEAL; sent++) network.inject(eve, victim, pushOf(next()))
    room.pass(2)
    const before = bob.head.number
    const claim = bob.claim('job')
    room.until(() => bob.outcomeOf(claim) === 'settled')
    expect((bob.engine.replica.find(claim.id, 0)?.seal ?? Infinity) - before).toBeLessThanOrEqual(
      3 * LINK_SHARE_SEALS + 1,
    )
  },
)

test('what was put off settles without waiting for heartbeats, and never fills the leader', () => {
  const { ann, room } = simulateRoom('ann', 'bob', 'cy')
  const eve = room.join('eve', { vote: false })
  room.pass(3000)
  for (let written = 0; written < 40 * PER_SEAL; written++) eve.post(LONG_TEXT)
  let mostPending = 0
  const tookMs = room.until(() => ((mostPending = Math.max(mostPending, ann.pending)), eve.pending === 0))
  expect(tookMs).toBeLessThan(1000)
  expect(mostPending).toBeLessThan(3 * LINK_SHARE_SEALS * PER_SEAL)
})

test('after a split the earliest claim wins from behind more than a share', () => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  ann.announce('job')
  room.settle()
  for (const person of [ann, bob]) network.cutOff(person)
  room.pass(3000)
  for (let written = 0; written < 3 * LINK_SHARE_SEALS * PER_SEAL; written++) cy.post(LONG_TEXT)
  cy.claim('job')
  room.pass(10)
  ann.claim('job')
  network.heal()
  room.settle()
  expect(bob.holderOf('job')).toBe('cy')
})

test('a peer is asked to slow down only while a leader is in reach', () => {
  const { bob, room, network } = simulateRoom('ann', 'bob', 'cy')
  const writeShare = () => {
    for (let written = 0; written <= OWN_SHARE_SEALS * PER_SEAL; written++) bob.post(LONG_TEXT)
    return bob.engine.isAhead
  }
  expect(writeShare()).toBe(true)
  room.settle()
  expect(bob.engine.isAhead).toBe(false)
  network.cutOff(bob)
  room.pass(3000)
  expect(writeShare()).toBe(false)
})

test('a frame of too many messages is dropped whole', () => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob')
  const added = [MAX_FRAME_MESSAGES, MAX_FRAME_MESSAGES + 1].map((length) => {
    const push = { type: 'entries', entries: [chainBy(bob, `${length}`, 0)()], pushed: 0 }
    const before = ann.head.count
    network.inject(bob, ann, encodeCbor(Array.from({ length }, () => push)))
    room.pass(100)
    return ann.head.count - before
  })
  expect(added).toEqual([1, 0])
})

test('a voter with no leader takes all that is offered, whatever a peer without a vote says of one', () => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  const eve = room.join('eve', { vote: false })
  for (const voter of [ann, cy]) voter.crash()
  room.pass(5000)
  const { status } = [...bob.engine.links].find(({ peer }) => peer === eve.key.key) ?? {}
  network.loses = ({ from }) => from === eve
  network.inject(eve, bob, encodeCbor([{ ...status, hopsToLeader: 1 }]))
  const [next, offered] = [chainBy(eve, 'bob', eve.wallMs), 2 * LINK_SHARE_SEALS * PER_SEAL]
  for (let sent = 0; sent < offered; sent++) network.inject(eve, bob, pushOf(next()))
  room.pass(200)
  expect(bob.pending).toBe(offered)
})
