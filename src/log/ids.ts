import * as z from 'zod/mini'

type Hex<Brand> = string & { readonly brand: Brand }

/** The SHA-256 of an entry's bytes. A room, a participant and a task go by the entry that made them. */
export type EntryId = Hex<'entry'>
export type RoomId = EntryId
export type Hash = Hex<'hash'>
/** An Ed25519 public key. A peer goes by its libp2p key. */
export type PublicKey = Hex<'key'>

const HEX_32 = /^[0-9a-f]{64}$/
const hex32 = <T extends string>() => z.custom<T>((value) => typeof value === 'string' && HEX_32.test(value))

export const entryId = hex32<EntryId>()
export const hash = hex32<Hash>()
export const publicKey = hex32<PublicKey>()

export const count = z.int().check(z.minimum(0))
export const bytes = z.custom<Uint8Array>((value) => value instanceof Uint8Array)
export const bytesOf = (length: number) =>
  z.custom<Uint8Array>((value) => value instanceof Uint8Array && value.length === length)
export const listOf = <T extends z.ZodMiniType>(item: T, max: number) => z.array(item).check(z.maxLength(max))

/** The same memory, not a copy. */
export const asBuffer = (value: Uint8Array): Buffer =>
  Buffer.isBuffer(value) ? value : Buffer.from(value.buffer, value.byteOffset, value.length)

export const toHex = <T extends string>(value: Uint8Array) => asBuffer(value).toString('hex') as T
export const fromHex = (value: string): Uint8Array => Buffer.from(value, 'hex')

/** Orders by UTF-16 code unit, which unlike `localeCompare` is the same on every machine. */
export const compareText = (a: string, b: string) => (a < b ? -1 : a > b ? 1 : 0)
