import { ristretto255 } from '@noble/curves/ed25519.js'
import { expect, test } from 'vitest'
import { present } from '../../src/invariant.ts'
import { DAY_MS, HOUR_MS } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { fromHex, toHex } from '../../src/log/ids.ts'
import {
  add,
  halves,
  IDENTITY,
  isIdentity,
  isPoint,
  joined,
  loadSodium,
  randomPoint,
  randomScalar,
  split,
  subtract,
  sum,
  times,
} from '../../src/plan/group.ts'
import {
  blind,
  CIPHERTEXT_BYTES,
  decryptionShares,
  keyShare,
  total,
  zeros,
  type Proven,
} from '../../src/plan/intersection.ts'
import { proveKnowledge, proveSameSecret } from '../../src/plan/proofs.ts'
import type { Player, Rehearsal } from '../../peer/demo/rehearsal.ts'
import { inputOf, stepsDue } from '../../src/room/plan-steps.ts'
import { totalOf } from '../../src/room/plan-transcript.ts'
import { START_MS } from '../room/story.ts'
import { answerAll, codeOf, contractWith, freeIn, gathered, started } from './table.ts'

await loadSodium()

const firstOf = <T>(list: readonly T[]) => present(list[0], 'an item')
const whole = (part: Proven) => ({ parts: [sha256(part.points)], points: part.points, proof: part.proof })
const ciphertextsOf = (bytes: Uint8Array) => split(bytes, CIPHERTEXT_BYTES).map(halves)

/** What these players' secrets, together, make of ciphertexts. */
const readBy = (players: readonly Player[], ciphertexts: Uint8Array) =>
  zeros(
    ciphertexts,
    total(players.map(({ origin, secret }) => decryptionShares(origin, 0, secret, ciphertexts).points)),
  )

/** The points that the first day was opened to. */
function openedPoints({ state, plan }: Rehearsal) {
  const shares = split(fromHex(totalOf(state, plan, 'shares', 0)))
  const blinded = ciphertextsOf(fromHex(totalOf(state, plan, 'blinding', 0)))
  return blinded.map(([, masked], at) => subtract(masked, present(shares[at], 'shares')))
}

/** All have answered, and nobody has taken a step. */
async function summed() {
  const table = await started()
  table.room.isAutomatic = false
  answerAll(table.room.players, [])
  return table
}

test("libsodium's group is the ristretto255 of another implementation, and takes one encoding of a point", () => {
  const { Point } = ristretto255
  const [scalar, point] = [randomScalar(), randomPoint()]
  const theirs = Point.fromBytes(point).add(Point.BASE).multiply(Point.Fn.fromBytes(scalar))
  expect(toHex(add(times(scalar, point), times(scalar)))).toBe(theirs.toHex())
  const withTopBit = (bytes: Uint8Array) => bytes.with(31, (bytes[31] ?? 0) | 0x80)
  expect([point, IDENTITY, withTopBit(point), withTopBit(IDENTITY)].map(isPoint)).toEqual([
    true,
    true,
    false,
    false,
  ])
})

test("the log and the secrets of all but one open nothing of that one's answer", async () => {
  const { room, ann, bob, cy } = await started(contractWith([6]))
  const free = freeIn('.x..x.')
  const bobs = firstOf(bob.answerParts(free))
  bob.say('plan.answer', bobs)
  answerAll([ann, cy], ['xxxxxx', 'xxxxxx'])
  expect(readBy(room.players, bobs.points)).toEqual(free)
  for (const players of [[ann], [cy], [ann, cy]]) expect(readBy(players, bobs.points)).not.toContain(true)

  // Nor do the shares that Bob has published, added to theirs: they are for other ciphertexts.
  const blinded = fromHex(totalOf(room.state, room.plan, 'blinding', 0))
  const published = decryptionShares(bob.origin, 0, bob.secret, blinded).points
  const theirs = [ann, cy].map(
    ({ origin, secret }) => decryptionShares(origin, 0, secret, bobs.points).points,
  )
  expect(zeros(bobs.points, total([published, ...theirs]))).not.toContain(true)
  expect(openedPoints(room).filter(isIdentity)).toEqual([])
})

test('a busy person who keeps all their secrets cannot tell whether they were the only one', async () => {
  const { room, ann, bob, cy } = await started(contractWith([2]))
  room.isAutomatic = false
  // Ann is busy at both times, with one point that she knows. Only at the second is someone else busy too.
  const [mine, jointKey] = [randomPoint(), fromHex(room.plan.jointKey ?? '')]
  const secrets = [randomScalar(), randomScalar()]
  const points = joined(secrets.flatMap((secret) => [times(secret), add(mine, times(secret, jointKey))]))
  const context = (step: string, ...more: number[]) => ['meshlog/1/plan', step, room.plan.id, ann.id, ...more]
  const proof = proveKnowledge(context('answer', 0), secrets, joined([jointKey, points]))
  expect(codeOf(ann.say('plan.answer', whole({ points, proof })))).toBe('applied')
  answerAll([bob, cy], ['.x', '..'])

  // She blinds with a factor that she keeps.
  const factor = randomScalar()
  const sums = ciphertextsOf(inputOf(room.state, room.plan, { kind: 'plan.blind', day: 0 }))
  const pairs = sums.map((sum) => sum.map((point) => [point, times(factor, point)] as const))
  const blinding = {
    points: joined(pairs.flat().map(([, multiple]) => multiple)),
    proof: joined(pairs.map((pair, at) => proveSameSecret(context('blind', 0, at), factor, pair))),
  }
  expect(codeOf(ann.say('plan.blind', { day: 0, ...blinding }))).toBe('applied')
  room.isAutomatic = true
  room.takeSteps()

  const guesses = [IDENTITY, mine, times(factor, mine)].map(toHex)
  const recognised = (opened: Uint8Array[]) => opened.map((point) => guesses.includes(toHex(point)))
  const decrypted = (ciphertexts: (readonly Uint8Array[])[]) =>
    ciphertexts.map(([mask, masked = IDENTITY]) =>
      subtract(masked, sum(room.players.map(({ secret }) => times(secret, mask)))),
    )
  // Had the sums been opened as they were, or with her blinding alone, she would have known.
  expect(recognised(decrypted(sums))).toEqual([true, false])
  expect(recognised(decrypted(ciphertextsOf(blinding.points)))).toEqual([true, false])
  expect(recognised(openedPoints(room))).toEqual([false, false])
})

test('the same point at two times opens to two that cannot be matched', async () => {
  const ciphertext = joined([randomPoint(), randomPoint()])
  const { bob } = await started()
  const [first, second] = split(
    blind(bob.origin, 0, joined([ciphertext, ciphertext])).points,
    CIPHERTEXT_BYTES,
  )
  expect(first).not.toEqual(second)
})

test("a rogue key share, another's and the identity are refused, with their author named", async () => {
  const { room, bob } = await gathered()
  const dee = room.admit('dee')
  const own = keyShare(dee.origin, dee.secret)
  const others = sum(room.players.map(({ secret }) => times(secret)))
  const shares = [
    { ...own, points: subtract(own.points, others) },
    keyShare(bob.origin, bob.secret),
    keyShare(dee.origin, IDENTITY),
    { ...own, points: new Uint8Array(32).fill(255) },
    { ...own, proof: own.proof.subarray(1) },
  ]
  for (const share of shares) {
    expect(dee.say('plan.join', { person: dee.peer, ...share })).toEqual({
      code: 'bad_key_share',
      message: 'dee sent a key share without proof that it is theirs',
    })
  }
  const seats = [own, own].map((share) => codeOf(dee.say('plan.join', { person: dee.peer, ...share })))
  expect(seats).toEqual(['applied', 'already_seated'])
})

test("an answer that is copied, or built from another's, is refused with its author named", async () => {
  const { room, bob, cy } = await started()
  const bobs = firstOf(bob.answerParts(freeIn('.x. x..')))
  bob.say('plan.answer', bobs)
  const cys = firstOf(cy.answerParts(freeIn('... ...')))
  const negated = joined(split(bobs.points).map((point) => subtract(IDENTITY, point)))
  const shuffled = joined(split(cys.points, CIPHERTEXT_BYTES).toReversed())
  const copies = [
    bobs,
    ...[total([bobs.points, cys.points]), negated, shuffled].map((points) => ({ ...cys, points })),
  ]
  for (const copy of copies) {
    expect(cy.say('plan.answer', whole(copy))).toEqual({
      code: 'bad_answer',
      message: 'cy sent an answer that is not their own, or not for every time',
    })
  }
  expect([codeOf(cy.say('plan.answer', cys)), room.plan.status]).toEqual(['applied', 'negotiating'])
})

test('a blinding of other sums, by two factors or by zero is refused, with its author named', async () => {
  const { room, ann, bob } = await summed()
  const step = { kind: 'plan.blind', day: 0 } as const
  const honest = bob.contribution(step)
  const sums = ciphertextsOf(inputOf(room.state, room.plan, step))
  const byZero = sums.map((sum, at) =>
    proveSameSecret(
      ['meshlog/1/plan', 'blind', room.plan.id, bob.id, 0, at],
      IDENTITY,
      sum.map((point) => [point, IDENTITY]),
    ),
  )
  const lies = [
    ann.contribution(step),
    blind(bob.origin, 0, inputOf(room.state, room.plan, { ...step, day: 1 })),
    { ...honest, points: joined(split(honest.points).with(5, randomPoint())) },
    { points: new Uint8Array(honest.points.length), proof: joined(byZero) },
  ]
  for (const lie of lies)
    expect(bob.say('plan.blind', { ...lie, day: 0 })).toEqual({
      code: 'bad_blinding',
      message: 'bob sent a false blinding',
    })
  expect([honest, bob.contribution(step)].map((body) => codeOf(bob.say('plan.blind', body)))).toEqual([
    'applied',
    'already_done',
  ])
})

test('a false share is refused with its author named, and brings no proposal', async () => {
  const { room, ann, bob, cy, proposed } = await summed()
  room.takeSteps()
  const step = { kind: 'plan.open', day: 0 } as const
  for (const player of [ann, cy]) player.say('plan.open', player.contribution(step))
  const honest = bob.contribution(step)
  const [first = IDENTITY, second = IDENTITY, ...rest] = split(honest.points)
  const shift = randomPoint()
  const lies = [
    decryptionShares(bob.origin, 0, randomScalar(), inputOf(room.state, room.plan, step)),
    // Two errors that would cancel in a plain sum.
    { ...honest, points: joined([add(first, shift), subtract(second, shift), ...rest]) },
    ann.contribution(step),
  ]
  for (const lie of lies)
    expect(bob.say('plan.open', { ...lie, day: 0 })).toEqual({
      code: 'bad_share',
      message: 'bob sent a false decryption share',
    })
  expect([proposed(), codeOf(bob.say('plan.open', honest)), proposed()]).toEqual([-1, 'applied', 0])
})

test('nothing is blinded before all have answered, and no day is opened before its turn', async () => {
  const nothing = { day: 0, points: IDENTITY, proof: IDENTITY }
  expect(codeOf((await started()).bob.say('plan.blind', nothing))).toBe('not_due')
  const { room, bob } = await summed()
  expect([bob.stepsDue, codeOf(bob.say('plan.open', nothing))]).toEqual([
    [{ kind: 'plan.blind', day: 0 }],
    'not_due',
  ])
  room.takeSteps()
  room.takeSteps()
  const early = bob.contribution({ kind: 'plan.open', day: 1 })
  expect([room.plan.status, bob.stepsDue, codeOf(bob.say('plan.open', early))]).toEqual([
    'proposed',
    [],
    'not_due',
  ])
})

test("an organizer's clock that runs ahead opens no further day", async () => {
  const { room, bob } = await started(contractWith([3, 3], START_MS + HOUR_MS))
  room.isAutomatic = false
  answerAll(room.players, [])
  room.takeSteps()
  room.nowMs += DAY_MS
  room.takeSteps()
  expect([room.plan.opening, bob.stepsDue]).toEqual([1, [{ kind: 'plan.open', day: 1 }]])
  expect(stepsDue(room.state, room.plan, bob.peer, START_MS)).toEqual([])
})
