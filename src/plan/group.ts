import type Sodium from 'libsodium-wrappers-sumo'
import { present } from '../invariant.ts'

/** An element of ristretto255 (RFC 9496) and a number modulo its order, each in its 32-byte encoding. */
export type Point = Uint8Array
export type Scalar = Uint8Array

export const ELEMENT_BYTES = 32
export const IDENTITY: Point = new Uint8Array(ELEMENT_BYTES)

let loaded: typeof Sodium | undefined

/**
 * libsodium's WebAssembly build, since sodium-native does not bind ristretto255 and a browser needs the same code.
 * Nothing else here may be called before this has resolved.
 */
export async function loadSodium(): Promise<typeof Sodium> {
  const { default: library } = await import('libsodium-wrappers-sumo')
  await library.ready
  return (loaded = library)
}

const sodium = () => present(loaded, 'libsodium, loaded before use')

export const isSame = (a: Uint8Array, b: Uint8Array) => sodium().memcmp(a, b)
export const isIdentity = (point: Point) => sodium().is_zero(point)
/** The caller owes this check of every point that came from another peer. */
export const isPoint = (bytes: Uint8Array) => sodium().crypto_core_ristretto255_is_valid_point(bytes)

/** Never zero. */
export const randomScalar = (): Scalar => sodium().crypto_core_ristretto255_scalar_random()
export const randomPoint = (): Point => sodium().crypto_core_ristretto255_random()

export const add = (a: Point, b: Point): Point => sodium().crypto_core_ristretto255_add(a, b)
export const subtract = (a: Point, b: Point): Point => sodium().crypto_core_ristretto255_sub(a, b)
export const sum = (points: readonly Point[]): Point => points.reduce(add)

/** Without a point, the generator. libsodium throws where the result is the identity, which a liar can bring about. */
export function times(scalar: Scalar, point?: Point): Point {
  if (sodium().is_zero(scalar) || (point && isIdentity(point))) return IDENTITY
  return point
    ? sodium().crypto_scalarmult_ristretto255(scalar, point)
    : sodium().crypto_scalarmult_ristretto255_base(scalar)
}

/** `a × b + c` */
export const multiplyAdd = (a: Scalar, b: Scalar, c: Scalar): Scalar =>
  sodium().crypto_core_ristretto255_scalar_add(sodium().crypto_core_ristretto255_scalar_mul(a, b), c)

export const isScalar = (bytes: Uint8Array) =>
  isSame(bytes, sodium().crypto_core_ristretto255_scalar_reduce(joined([bytes, IDENTITY])))

/** SHA-512 of a label and the bytes, reduced. JSON ends where the bytes begin, so no two inputs run together. */
export function hashToScalar(label: readonly (string | number)[], ...bytes: Uint8Array[]): Scalar {
  const input = joined([new TextEncoder().encode(JSON.stringify(label)), ...bytes])
  return sodium().crypto_core_ristretto255_scalar_reduce(sodium().crypto_hash_sha512(input))
}

export function joined(pieces: readonly Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0))
  let offset = 0
  for (const piece of pieces) {
    whole.set(piece, offset)
    offset += piece.length
  }
  return whole
}

/** Views of `bytes`, `size` at a time. The last may be shorter. */
export const split = (bytes: Uint8Array, size = ELEMENT_BYTES): Uint8Array[] =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
    bytes.subarray(at * size, (at + 1) * size),
  )

/** The two halves of `bytes`. */
export const halves = (bytes: Uint8Array): [Uint8Array, Uint8Array] => [
  bytes.subarray(0, bytes.length / 2),
  bytes.subarray(bytes.length / 2),
]
