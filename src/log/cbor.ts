import { encode, encodeInto, Tokenizer, tokensToObject } from 'cborg'
import * as z from 'zod/mini'
import { MAX_ENTRY_BYTES, MAX_FRAME_ITEMS } from '../limits.ts'
import { asBuffer } from './ids.ts'

const STRICT = {
  strict: true,
  allowIndefinite: false,
  allowUndefined: false,
  allowBigInt: false,
  allowNaN: false,
  allowInfinity: false,
  rejectDuplicateMapKeys: true,
  rejectInvalidUtf8: true,
}

/** Absent and `undefined` properties give the same bytes. */
const LOOSE_ON_UNDEFINED = { ignoreUndefinedProperties: true }

/** Memory of its own for each small value would cost more than encoding it, so they pass through here into Node's pool. */
const scratch = Buffer.allocUnsafeSlow(16 * MAX_ENTRY_BYTES)

export const encodeCbor = (value: unknown): Uint8Array => Buffer.from(encodeBriefly(value))

/** Valid only until the next value is encoded. */
export function encodeBriefly(value: unknown): Uint8Array {
  try {
    return scratch.subarray(0, encodeInto(value, scratch, LOOSE_ON_UNDEFINED).written)
  } catch {
    return encode(value, LOOSE_ON_UNDEFINED)
  }
}

/** One byte can decode to an object of a hundred, so the length of the input is no bound on memory. */
class CountedTokens extends Tokenizer {
  left = 0

  override next() {
    if (this.left-- === 0) throw new RangeError('too many items')
    return super.next()
  }
}

const compiled = new WeakMap<z.ZodMiniType, z.ZodMiniType>()

/** `z.validate`, with each shape compiled when it is first needed. */
export function fits<T>(shape: z.ZodMiniType<T, T>, value: unknown): value is T {
  let fast = compiled.get(shape)
  if (!fast) compiled.set(shape, (fast = z.compile(shape)))
  return z.validate(fast, value)
}

/**
 * For untrusted bytes: anything that is not strict CBOR of the given shape gives `undefined`. Byte strings in the
 * result are views of the input, since a `Buffer`'s slices are.
 */
export function decodeCbor<T>(
  bytes: Uint8Array,
  shape: z.ZodMiniType<T, T>,
  maxItems = MAX_FRAME_ITEMS,
): T | undefined {
  try {
    const tokens = new CountedTokens(asBuffer(bytes), STRICT)
    tokens.left = maxItems
    const value: unknown = tokensToObject(tokens, STRICT)
    return tokens.done() && fits(shape, value) ? value : undefined
  } catch {
    return undefined
  }
}
