import { decode, encode } from 'cborg'
import * as z from 'zod/mini'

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
export const encodeCbor = (value: unknown): Uint8Array => encode(value, { ignoreUndefinedProperties: true })

/** For untrusted bytes: anything that is not strict CBOR of the given shape gives `undefined`. */
export function decodeCbor<T>(bytes: Uint8Array, shape: z.ZodMiniType<T, T>): T | undefined {
  try {
    const value: unknown = decode(bytes, STRICT)
    return z.validate(shape, value) ? value : undefined
  } catch {
    return undefined
  }
}
