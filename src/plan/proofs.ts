import { present } from '../invariant.ts'
import {
  add,
  ELEMENT_BYTES,
  halves,
  hashToScalar,
  IDENTITY,
  isPoint,
  isSame,
  isScalar,
  joined,
  multiplyAdd,
  randomScalar,
  subtract,
  sum,
  times,
  type Point,
  type Scalar,
} from './group.ts'

// Sigma protocols, made non-interactive by Fiat-Shamir over the context and the whole statement.

export const PROOF_BYTES = 2 * ELEMENT_BYTES

/** What a proof is for, in which plan and by whom, so that it proves nothing anywhere else. */
export type Context = readonly (string | number)[]

/** A base and its multiple. Without a base, the generator's. */
export type Pair = readonly [base: Point | undefined, multiple: Point]

const ZERO: Scalar = IDENTITY

/**
 * Knowledge of the logarithm of every point, in one proof: Gennaro, Leigh, Sundaram and Yerazunis, "Batching Schnorr
 * Identification Scheme" (Asiacrypt 2004). It also signs `message`. With one point it is Schnorr's proof.
 */
export function proveKnowledge(
  context: Context,
  secrets: readonly Scalar[],
  message: Uint8Array,
): Uint8Array {
  const nonce = randomScalar()
  const commitment = times(nonce)
  const challenge = hashToScalar(['knowledge', ...context], commitment, message)
  const polynomial = secrets.reduceRight((higher, secret) => multiplyAdd(higher, challenge, secret), ZERO)
  return joined([commitment, multiplyAdd(polynomial, challenge, nonce)])
}

/** The caller owes that `message` holds all the points, of which there is at least one. */
export function provesKnowledge(
  context: Context,
  points: readonly Point[],
  message: Uint8Array,
  proof: Uint8Array,
): boolean {
  const [commitment, response] = halves(proof)
  if (!isPoint(commitment) || !isScalar(response)) return false
  const challenge = hashToScalar(['knowledge', ...context], commitment, message)
  const polynomial = [commitment, ...points].reduceRight((higher, point) =>
    add(times(challenge, higher), point),
  )
  return isSame(times(response), polynomial)
}

const challengeOf = (context: Context, pairs: readonly Pair[], commitments: readonly Point[]) =>
  hashToScalar(['same', ...context], ...pairs.flat().filter((point) => point !== undefined), ...commitments)

/** One known secret takes each base to its multiple: Chaum and Pedersen, "Wallet Databases with Observers" (1992). */
export function proveSameSecret(context: Context, secret: Scalar, pairs: readonly Pair[]): Uint8Array {
  const nonce = randomScalar()
  const commitments = pairs.map(([base]) => times(nonce, base))
  const challenge = challengeOf(context, pairs, commitments)
  return joined([challenge, multiplyAdd(challenge, secret, nonce)])
}

export function provesSameSecret(context: Context, pairs: readonly Pair[], proof: Uint8Array): boolean {
  const [challenge, response] = halves(proof)
  if (!isScalar(challenge) || !isScalar(response)) return false
  const commitments = pairs.map(([base, multiple]) =>
    subtract(times(response, base), times(challenge, multiple)),
  )
  return isSame(challenge, challengeOf(context, pairs, commitments))
}

/** Many pairs as one, by a random linear combination, as `ComputeComposites` of RFC 9497 makes it. */
export function composite(
  context: Context,
  key: Point,
  bases: readonly Point[],
  multiples: readonly Point[],
): Pair {
  const seed = hashToScalar(['composite', ...context], key, ...bases, ...multiples)
  const weights = bases.map((_, at) => hashToScalar(['weight', at], seed))
  const combined = (points: readonly Point[]) =>
    sum(points.map((point, at) => times(present(weights[at], 'a weight'), point)))
  return [combined(bases), combined(multiples)]
}
