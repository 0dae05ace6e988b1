// Pins rules version 1. If this fails, peers on the old code and the new would disagree about a room's history.
// Only while no such peer exists, write the log again: WRITE_GOLDEN=1 npx vitest run test/room/golden.test.ts
import { readFileSync, writeFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { BEFORE_FOUNDING, foldSeal } from '../../src/engine/settled.ts'
import { present } from '../../src/invariant.ts'
import { hasSignatureOf, scopeOf } from '../../src/log/crypto.ts'
import { decodeEntry } from '../../src/log/entry.ts'
import { FOUNDING, introducedBy, isWellFormed, keyThatSigns } from '../../src/room/performatives.ts'
import { Overlay } from '../../src/room/state.ts'
import { decodeSeal } from '../../src/seal/seal.ts'
import { goldenStory } from './golden-story.ts'
import { ROOM_KINDS } from './kinds.ts'
import { stateHash } from './state-hash.ts'

const FILE = new URL('../fixtures/golden-v1.json', import.meta.url)

function writtenNow() {
  const { seals, head, state } = goldenStory()
  const text = ({ bytes }: { bytes: Uint8Array }) => Buffer.from(bytes).toString('base64')
  return {
    settledHash: head.outcomes,
    stateHash: stateHash(state),
    seals: seals.map(({ seal, entries }) => ({ seal: text(seal), entries: entries.map(text) })),
  }
}

if (process.env.WRITE_GOLDEN) writeFileSync(FILE, `${JSON.stringify(writtenNow(), undefined, 2)}\n`)

const golden = JSON.parse(readFileSync(FILE, 'utf8')) as ReturnType<typeof writtenNow>
const seals = golden.seals.map(({ seal, entries }) => ({
  seal: present(decodeSeal(Buffer.from(seal, 'base64')), 'a readable seal'),
  entries: entries.map((entry) => present(decodeEntry(Buffer.from(entry, 'base64')), 'a readable entry')),
}))
const entries = seals.flatMap((block) => block.entries)

test('the golden log uses every performative of a room', () => {
  expect(new Set(entries.map(({ kind }) => kind))).toEqual(new Set([FOUNDING, ...ROOM_KINDS]))
})

test('each of its entries is well formed and signed by the key that it names', () => {
  const keys = new Map(entries.map((entry) => [entry.id, introducedBy(entry)]))
  const room = present(entries[0], 'a first entry').id
  const refused = entries.filter((entry) => {
    const key = isWellFormed(entry) && keyThatSigns(entry, entry.signer ? keys.get(entry.signer) : undefined)
    return !key || !hasSignatureOf(entry, key, scopeOf('entry', entry.signer && room))
  })
  expect(refused).toEqual([])
})

test('it folds to the pinned hashes', () => {
  const state = new Overlay()
  let head = BEFORE_FOUNDING
  for (const block of seals) ({ head } = foldSeal(state, head, block.seal, block.entries))
  expect(head.outcomes).toBe(golden.settledHash)
  expect(stateHash(state)).toBe(golden.stateHash)
})

test('the same story still gives the same bytes', () => {
  expect(writtenNow().seals).toEqual(golden.seals)
})
