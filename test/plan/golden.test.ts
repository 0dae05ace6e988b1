// Pins the rules and proofs of plans, as test/room/golden.test.ts does those of rooms. Only while no peer on the old
// code exists, write the log again: WRITE_GOLDEN=1 npx vitest run test/plan/golden.test.ts
import { readFileSync, writeFileSync } from 'node:fs'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { BEFORE_FOUNDING, foldSeal } from '../../src/engine/settled.ts'
import { present } from '../../src/invariant.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { decodeEntry } from '../../src/log/entry.ts'
import { fromHex, type PublicKey } from '../../src/log/ids.ts'
import { encryptAnswer } from '../../src/plan/answer.ts'
import { loadSodium } from '../../src/plan/group.ts'
import { newPersonSeed, personKeyOf, signStatement } from '../../src/plan/person.ts'
import type { Statement } from '../../src/plan/statement.ts'
import { tryEntry } from '../../src/room/fold.ts'
import { isWellFormed, performatives } from '../../src/room/performatives.ts'
import { termsOf } from '../../src/room/plan-proposals.ts'
import { contractOf, planIn, presentProposal } from '../../src/room/plan-records.ts'
import { Overlay } from '../../src/room/state.ts'
import { decodeSeal } from '../../src/seal/seal.ts'
import { stateHash } from '../room/state-hash.ts'
import { answerAll, contractWith, freeIn, gathered, RUNS } from './table.ts'

const FILE = new URL('../fixtures/golden-plan-v1.json', import.meta.url)

/** Three members and a guest come to a second proposal on the second day. */
async function writtenNow() {
  const { room, ann, bob, cy } = await gathered(contractWith([2, 2]))
  const reservation = bob.write('plan.reserve', { name: 'dee' })
  room.seal(reservation)
  const [guest, seed] = [reservation.id, newPersonSeed()]
  const origin = { plan: room.plan.id, seat: guest }
  const signed = (said: Omit<Statement, 'plan' | 'seat'>) => ({
    guest,
    signature: fromHex(signStatement(seed, { ...origin, ...said })),
  })
  room.start()
  bob.say('plan.enter', { guest, person: personKeyOf(seed) as PublicKey })
  answerAll(room.players, ['x. ..', '.. ..', '.. ..'])
  for (const part of encryptAnswer(origin, fromHex(room.plan.jointKey ?? ''), freeIn('.. x.'))) {
    const parts = [sha256(part.points)]
    bob.say('plan.answer', { parts, ...part, ...signed({ act: 'answer', parts }) })
  }
  cy.decline(1)
  for (const player of room.players) for (const version of [1, 2]) player.approve(version)
  const terms = termsOf(present(presentProposal(room.plan), 'a proposal'))
  bob.say('plan.approve', { version: 2, ...signed({ act: 'approve', ...terms }) })
  bob.say('plan.receipt', signed({ act: 'receipt' }))
  cy.say('plan.leave', {})
  ann.say('plan.close', {})
  const text = ({ bytes }: { bytes: Uint8Array }) => Buffer.from(bytes).toString('base64')
  return {
    settledHash: room.head.outcomes,
    stateHash: stateHash(room.state),
    seals: room.seals.map(({ seal, entries }) => ({ seal: text(seal), entries: entries.map(text) })),
  }
}

await loadSodium()
if (process.env.WRITE_GOLDEN) writeFileSync(FILE, `${JSON.stringify(await writtenNow(), undefined, 2)}\n`)

const golden = JSON.parse(readFileSync(FILE, 'utf8')) as Awaited<ReturnType<typeof writtenNow>>
const seals = golden.seals.map(({ seal, entries }) => ({
  seal: present(decodeSeal(Buffer.from(seal, 'base64')), 'a readable seal'),
  entries: entries.map((entry) => present(decodeEntry(Buffer.from(entry, 'base64')), 'a readable entry')),
}))
const entries = seals.flatMap((block) => block.entries)

/** The state after each seal, each on top of the one before. */
function folded() {
  let head = BEFORE_FOUNDING
  let state: Overlay | undefined
  return seals.map((block) => {
    state = new Overlay(state)
    ;({ head } = foldSeal(state, head, block.seal, block.entries))
    return { state, head }
  })
}

test('the golden plan uses every performative of a plan, and folds to the pinned hashes', () => {
  const kinds = Object.keys(performatives).filter((kind) => kind.startsWith('plan.'))
  expect(entries.map(({ kind }) => kind)).toEqual(expect.arrayContaining(kinds))
  const state = new Overlay()
  let head = BEFORE_FOUNDING
  for (const block of seals) ({ head } = foldSeal(state, head, block.seal, block.entries))
  expect([head.outcomes, stateHash(state)]).toEqual([golden.settledHash, golden.stateHash])
})

test('its digest is what the protocol says', () => {
  const { state } = present(folded().at(-1), 'a last seal')
  const { id, seats, commitment } = present(planIn(state), 'a plan')
  const { goal, place, durationMs, zone, days } = contractOf(state)
  const roster = seats.map((seat) => [seat.id, seat.name, seat.person, seat.share ?? null])
  const digested = [
    'meshlog/1/commitment',
    [id, goal, place, durationMs, zone, days],
    roster,
    2,
    days[1]?.[1],
  ]
  expect([seats.length, commitment?.digest]).toEqual([4, sha256(JSON.stringify(digested))])
})

const damage = fc.oneof(
  fc
    .nat()
    .map(
      (at) => (bytes: Uint8Array) => bytes.map((byte, index) => byte ^ Number(index === at % bytes.length)),
    ),
  fc.nat(200).map((cut) => (bytes: Uint8Array) => bytes.subarray(cut + 1)),
  fc.constantFrom(0, 255).map((byte) => (bytes: Uint8Array) => new Uint8Array(bytes.length).fill(byte)),
  fc.constant((bytes: Uint8Array) => Buffer.concat([bytes, bytes])),
)

test('an entry with damaged points, proof or signature is void at any stage, changes nothing and never throws', () => {
  const stages = folded()
  const fields = seals.flatMap((block, seal) =>
    block.entries.flatMap((entry) =>
      Object.entries(entry.body as object)
        .filter(([, value]) => value instanceof Uint8Array)
        .map(([name, bytes]) => ({ entry, seal, name, bytes: bytes as Uint8Array })),
    ),
  )
  const otherStage = fc.option(fc.nat(stages.length - 1), { freq: 2 })
  const property = fc.property(fc.constantFrom(...fields), damage, otherStage, (field, spoil, stage) => {
    const { entry, seal, name, bytes } = field
    const spoilt = Buffer.from(spoil(bytes))
    const body: Record<string, unknown> = { ...(entry.body as object), [name]: spoilt }
    if (name === 'points' && 'parts' in body) body.parts = [sha256(spoilt)]
    const forged = { ...entry, body, id: sha256<typeof entry.id>(entry.id + name + spoilt.toString('hex')) }
    fc.pre(isWellFormed(forged))
    const trial = new Overlay(present(stages[stage ?? seal - 1], 'a stage').state)
    const place = { epoch: 0, position: 1, sealTimeMs: entry.timeMs }
    // Before its author has been admitted, the log would not take the entry in.
    fc.pre(stage === null || stage >= seal - 1)
    expect(tryEntry(trial, forged, place)).toBeDefined()
    expect([...trial.changes.tables.values()].filter(({ size }) => size > 0)).toEqual([])
  })
  fc.assert(property, { numRuns: 20 * RUNS })
})
