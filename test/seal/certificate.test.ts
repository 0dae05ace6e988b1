import { expect, test } from 'vitest'
import { MAX_VOTERS } from '../../src/limits.ts'
import { scopeOf, sha256 } from '../../src/log/crypto.ts'
import type { RoomId } from '../../src/log/ids.ts'
import {
  ballotAfter,
  decodeBlock,
  encodeBlock,
  isCertifiedBy,
  isMajority,
  isSignedByMajorityOf,
  placeOf,
  signVote,
  type Certificate,
  type Vote,
} from '../../src/seal/certificate.ts'
import { scope, sealAt, signerAt, votersOf } from './electorate.ts'

const seal = sealAt(1)
const ballot = ballotAfter(0, 0)
const voteOf = (signer: number, place = signer): Vote => [
  place,
  signVote(signerAt(signer), scope, ballot, seal),
]
const certificate = (...votes: Vote[]): Certificate => ({ seal, ballot, votes })
const good = certificate(voteOf(0), voteOf(2))
const three = votersOf(3)

test('a majority is the least count at which any two groups share a voter', () => {
  const counts = [1, 2, 3, 4, 5, 6, 7]
  expect(counts.map((voters) => counts.find((some) => isMajority(some, voters)))).toEqual([
    1, 2, 2, 3, 3, 4, 4,
  ])
  expect(isMajority(0, 0)).toBe(false)
})

test('a new ballot is higher than the one seen, and belongs to one voter', () => {
  for (let seen = 0; seen < 40; seen++) {
    for (let place = 0; place < MAX_VOTERS; place++) {
      expect(ballotAfter(seen, place)).toBeGreaterThan(seen)
      expect(placeOf(ballotAfter(seen, place))).toBe(place)
    }
  }
})

test('a majority’s votes are a certificate, also after a trip through a block', () => {
  const block = decodeBlock(encodeBlock(good, [new Uint8Array(100).fill(7)]))
  expect(block?.entries.map((entry) => [...entry])).toEqual([Array(100).fill(7)])
  expect(block && isCertifiedBy(three, scope, block)).toBe(true)
  expect(decodeBlock(encodeBlock(good).subarray(1))).toBeUndefined()
})

test.each([
  ['a minority', certificate(voteOf(0))],
  ['one vote twice', certificate(voteOf(0), voteOf(0))],
  ['one voter in two places', certificate(voteOf(0), voteOf(0, 1))],
  ['a stranger in a voter’s place', certificate(voteOf(0), voteOf(3, 1))],
  ['a place beyond the voters', certificate(voteOf(0), voteOf(3))],
  ['votes from another ballot', { ...good, ballot: ballotAfter(ballot, 0) }],
  ['votes for another seal', { ...good, seal: sealAt(2) }],
])('%s certifies nothing', (_, bad) => {
  expect(isCertifiedBy(three, scope, bad)).toBe(false)
  expect(isSignedByMajorityOf(three, scope, bad)).toBe(false)
})

test('a certificate holds neither in another room nor among more voters', () => {
  expect(isCertifiedBy(three, scopeOf('vote', sha256<RoomId>('other')), good)).toBe(false)
  expect(isCertifiedBy(votersOf(4), scope, good)).toBe(false)
})

test('our voters are recognised in another chain’s certificate, whatever their places there', () => {
  const foreign = certificate(voteOf(1, 4), voteOf(2, 0))
  expect(isCertifiedBy(three, scope, foreign)).toBe(false)
  expect(isSignedByMajorityOf(three, scope, foreign)).toBe(true)
})
