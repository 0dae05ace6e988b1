import { present } from '../invariant.ts'
import {
  ELEMENT_BYTES,
  halves,
  isIdentity,
  isPoint,
  isSame,
  joined,
  randomPoint,
  randomScalar,
  split,
  sum,
  times,
  type Point,
  type Scalar,
} from './group.ts'
import {
  composite,
  PROOF_BYTES,
  proveKnowledge,
  proveSameSecret,
  provesKnowledge,
  provesSameSecret,
  type Context,
  type Pair,
} from './proofs.ts'

// Which times suit everyone, and nothing else: ElGamal under a joint key, and for each sum the distributed plaintext
// equality test of Jakobsson and Juels, "Mix and Match" (Asiacrypt 2000), against zero.
// A ciphertext is r·G and then M + r·K. Lists of points and of ciphertexts are their encodings, joined.

export const CIPHERTEXT_BYTES = 2 * ELEMENT_BYTES

/** Whose contribution it is, and to which plan. */
export interface Origin {
  readonly plan: string
  readonly seat: string
}

/** Points, and the proof that they were made as they should be. */
export interface Proven {
  readonly points: Uint8Array
  readonly proof: Uint8Array
}

const contextOf = (step: string, { plan, seat }: Origin, ...more: number[]): Context => [
  'meshlog/1/plan',
  step,
  plan,
  seat,
  ...more,
]

const ciphertextsIn = (bytes: Uint8Array) => split(bytes, CIPHERTEXT_BYTES).map(halves)
const masksIn = (bytes: Uint8Array) => ciphertextsIn(bytes).map(([mask]) => mask)

const isShaped = ({ points, proof }: Proven, pointBytes: number, proofs = 1) =>
  points.length === pointBytes && proof.length === proofs * PROOF_BYTES && split(points).every(isPoint)

/** The sum of lists of equal length, point by point. Of key shares it is the joint key; of ciphertexts, that of the sums. */
export function total(lists: readonly Uint8Array[]): Uint8Array {
  const rows = lists.map((list) => split(list))
  const column = (at: number) => rows.map((row) => present(row[at], 'a point of each list'))
  return joined(present(rows[0], 'a list').map((_, at) => sum(column(at))))
}

/** Without the proof, the last to join could pick its share so as to hold the joint key alone. */
export function keyShare(origin: Origin, secret: Scalar): Proven {
  const points = times(secret)
  return { points, proof: proveKnowledge(contextOf('key', origin), [secret], points) }
}

export const isKeyShare = (origin: Origin, { points, proof }: Proven) =>
  isShaped({ points, proof }, ELEMENT_BYTES) &&
  !isIdentity(points) &&
  provesKnowledge(contextOf('key', origin), [points], points, proof)

/** Zero for free and a random point for busy, for the candidates from `first` on. */
export function encrypt(origin: Origin, jointKey: Point, first: number, free: readonly boolean[]): Proven {
  const secrets = free.map(() => randomScalar())
  const points = joined(
    secrets.flatMap((secret, at) => {
      // Both are computed, so that the time taken says nothing of how busy someone is.
      const [zero, random] = [times(secret, jointKey), randomPoint()]
      return [times(secret), free[at] ? zero : random]
    }),
  )
  const context = contextOf('answer', origin, first)
  return { points, proof: proveKnowledge(context, secrets, joined([jointKey, points])) }
}

/** Whoever knows each r has not built the answer from another's, to have that one opened. */
export function isEncryption(
  origin: Origin,
  jointKey: Point,
  first: number,
  count: number,
  answer: Proven,
): boolean {
  if (!isShaped(answer, count * CIPHERTEXT_BYTES)) return false
  const masks = masksIn(answer.points)
  const context = contextOf('answer', origin, first)
  return (
    !masks.some(isIdentity) &&
    provesKnowledge(context, masks, joined([jointKey, answer.points]), answer.proof)
  )
}

const pairsOf = (bases: Uint8Array, multiples: Uint8Array): Pair[] => {
  const [from, to] = [halves(bases), halves(multiples)]
  return [
    [from[0], to[0]],
    [from[1], to[1]],
  ]
}

/** Each sum times a secret of its own: zero stays zero, and anything else becomes a point that nobody can recognise. */
export function blind(origin: Origin, day: number, sums: Uint8Array): Proven {
  const each = split(sums, CIPHERTEXT_BYTES).map((ciphertext, at) => {
    const secret = randomScalar()
    const points = joined(split(ciphertext).map((point) => times(secret, point)))
    const context = contextOf('blind', origin, day, at)
    return { points, proof: proveSameSecret(context, secret, pairsOf(ciphertext, points)) }
  })
  return { points: joined(each.map(({ points }) => points)), proof: joined(each.map(({ proof }) => proof)) }
}

export function isBlinding(origin: Origin, day: number, sums: Uint8Array, blinding: Proven): boolean {
  if (!isShaped(blinding, sums.length, sums.length / CIPHERTEXT_BYTES)) return false
  const [blinded, proofs] = [split(blinding.points, CIPHERTEXT_BYTES), split(blinding.proof, PROOF_BYTES)]
  return (
    !masksIn(blinding.points).some(isIdentity) &&
    split(sums, CIPHERTEXT_BYTES).every((ciphertext, at) =>
      provesSameSecret(
        contextOf('blind', origin, day, at),
        pairsOf(ciphertext, present(blinded[at], 'a blinded sum')),
        present(proofs[at], 'its proof'),
      ),
    )
  )
}

function openingPairs(context: Context, share: Point, ciphertexts: Uint8Array, points: Uint8Array): Pair[] {
  return [[undefined, share], composite(context, share, masksIn(ciphertexts), split(points))]
}

/** One key share's part in decrypting. */
export function decryptionShares(
  origin: Origin,
  day: number,
  secret: Scalar,
  ciphertexts: Uint8Array,
): Proven {
  const context = contextOf('open', origin, day)
  const points = joined(masksIn(ciphertexts).map((mask) => times(secret, mask)))
  const pairs = openingPairs(context, times(secret), ciphertexts, points)
  return { points, proof: proveSameSecret(context, secret, pairs) }
}

export function areDecryptionShares(
  origin: Origin,
  day: number,
  share: Point,
  ciphertexts: Uint8Array,
  shares: Proven,
): boolean {
  const context = contextOf('open', origin, day)
  return (
    isShaped(shares, ciphertexts.length / 2) &&
    provesSameSecret(context, openingPairs(context, share, ciphertexts, shares.points), shares.proof)
  )
}

/** Which ciphertexts hold zero, given the total of everyone's decryption shares. */
export function zeros(ciphertexts: Uint8Array, shares: Uint8Array): boolean[] {
  const keys = split(shares)
  return ciphertextsIn(ciphertexts).map(([, masked], at) => isSame(masked, present(keys[at], 'its shares')))
}
