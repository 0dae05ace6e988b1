import { expect, test } from 'vitest'
import { present } from '../../src/invariant.ts'
import { MAX_FRAME_ITEMS } from '../../src/limits.ts'
import { encodeCbor } from '../../src/log/cbor.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { signEntry } from '../../src/log/entry.ts'
import type { EntryId } from '../../src/log/ids.ts'
import { encodeBlock, signVote } from '../../src/seal/certificate.ts'
import { makeSeal, type SealFields } from '../../src/seal/seal.ts'
import { simulateRoom, type Person } from '../sim/story.ts'

function postBy(liar: Person, text: string, timeMs: number, parents: EntryId[] = []) {
  const { signer, key } = liar.authorFor(liar.member)
  return signEntry(
    { signer, parents, timeMs, kind: 'request', body: { text } },
    key,
    liar.engine.replica.entryScope,
  )
}

const pushOf = (entries: Uint8Array[]) => encodeCbor([{ type: 'entries', entries, pushed: 0 }])

/** Another seal in the place of one of `signer`'s, with its vote alone. */
function forkAt(signer: Person, number: number, change: Partial<SealFields>) {
  const { ledger, voteScope } = signer.engine.replica
  const seal = makeSeal({ ...present(ledger.block(number), 'block').seal, timeMs: 1, ...change })
  const block = encodeBlock({ seal, ballot: 8, votes: [[0, signVote(signer.key, voteScope, 8, seal)]] })
  return encodeCbor([{ type: 'fork', block, before: [] }])
}

test('a frame of too many items is dropped whole', () => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob')
  const [few, many] = [1, MAX_FRAME_ITEMS].map((padding) => {
    const post = postBy(bob, `before ${padding}`, bob.wallMs)
    network.inject(bob, ann, pushOf([post.bytes, ...Array.from({ length: padding }, () => new Uint8Array())]))
    room.pass(100)
    return ann.outcomeOf(post)
  })
  expect([few, many]).toEqual(['settled', 'absent'])
})

test('a flood of backdated entries does not starve what came before it', () => {
  const { ann, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  const honest = ann.post('let me through')
  for (let round = 0; ann.outcomeOf(honest) !== 'settled'; round++) {
    expect(round).toBeLessThan(20)
    const flood = Array.from({ length: 8 }, (_, at) => postBy(cy, `${round} ${at}`.padEnd(60_000), 0).bytes)
    for (const bytes of flood) ann.engine.takeEntry(bytes)
    network.inject(cy, ann, pushOf([]))
    room.pass(3)
  }
  expect(ann.pending).toBeGreaterThan(0)
})

test('one vote from the time of three voters does not halt the room once that voter is alone', () => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob', 'cy')
  ann.post('by three')
  room.settle()
  const fork = forkAt(ann, ann.head.number, {})
  ann.setVoters(ann)
  room.settle()
  network.inject(bob, ann, fork)
  room.pass(100)
  expect([ann.engine.chain.others.size, ann.engine.chain.halt]).toEqual([1, undefined])
})

test('a history is offered for adoption only from where it is known to part, or under the name of its peer', () => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob', 'cy')
  const offerAfter = (fork: Uint8Array) => {
    network.inject(bob, ann, fork)
    room.pass(10)
    return ann.engine.chain.others.get(bob.key.key)
  }
  const { number } = ann.head
  expect(offerAfter(forkAt(bob, 0, {}))).toBeUndefined()
  expect(offerAfter(forkAt(bob, number, { epoch: 1, recovery: [ann.key.key] }))).toBeUndefined()
  const next = offerAfter(forkAt(bob, number, {}))
  expect([next?.shared, next?.record]).toEqual([number - 1, next?.seal.hash])
  const far = offerAfter(forkAt(bob, number, { previous: sha256('elsewhere') }))
  expect(far?.shared).toBe(0)
  expect(far?.record).not.toBe(far?.seal.hash)
})

test('a peer that trickles entries does not keep the others from being pulled', () => {
  const { ann, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  const missed = ann.post('the push of this is lost')
  const bob = present(room.peers[1], 'bob')
  let trickled = 0
  network.loses = ({ from, to, messages }) => {
    if (from === bob && to === cy && messages.some(({ type }) => type === 'want')) {
      const entries = [postBy(cy, `${trickled++}`, cy.wallMs).bytes]
      network.inject(
        cy,
        bob,
        encodeCbor([{ type: 'page', blocks: [], entries, seal: 0, cursor: 0, more: true }]),
      )
      return true
    }
    return from === ann && to === bob && messages.some(({ type }) => type === 'entries' || type === 'accept')
  }
  const status = [...bob.engine.links].find(({ peer }) => peer === cy.key.key)?.status
  network.inject(cy, bob, encodeCbor([{ ...status, seal: 1000 }]))
  room.until(() => bob.engine.replica.has(missed.id))
  expect(trickled).toBeGreaterThan(100)
})
