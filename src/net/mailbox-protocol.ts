import * as z from 'zod/mini'
import { MAX_PEERS } from '../limits.ts'
import { scopeOf } from '../log/crypto.ts'
import { bytes, count, fromHex, listOf, publicKey, type PublicKey } from '../log/ids.ts'
import { signature } from '../seal/certificate.ts'

export const MAILBOX_PROTOCOL = '/meshlog/mailbox/1'

/** The most labels in one message, and the most requests that may be unanswered. */
export const MAX_LABELS = 1024
export const MAX_NOTE_BYTES = 2048
export const MAX_OPEN_BOXES = 64
/** In one box. Its visitors keep a list of them. */
export const MAX_PARCELS = 2 ** 20

/** A parcel under such a label is a note: it can be fetched without knowing its box. */
export const NOTE_MARK = '@'
export const isNote = (label: string) => label.startsWith(NOTE_MARK)

export const OPENING = scopeOf('mailbox', null)

/** What a box's key signs to open it. Noise vouches for both ends, so it is worth nothing on any other connection. */
export const openingOf = (relay: PublicKey, visitor: PublicKey) => fromHex(relay + visitor)

const label = z.string().check(z.regex(/^@?[\w-]{1,256}$/))
/** A box goes by the public key that opens it. */
const box = publicKey

const request = z.discriminatedUnion('type', [
  /** Sends the notes under a label, from any box, now and as they come. */
  z.strictObject({ type: z.literal('notes'), label, after: z.string() }),
  z.strictObject({ type: z.literal('open'), box, proof: signature }),
  z.strictObject({ type: z.literal('list'), box, after: z.string() }),
  z.strictObject({ type: z.literal('get'), box, label }),
  /** All or none, and only if they leave the box within this share of its quota, so that what is urgent still fits. */
  z.strictObject({
    type: z.literal('put'),
    box,
    parcels: listOf(z.tuple([label, bytes]), MAX_LABELS),
    percent: count.check(z.maximum(100)),
  }),
  z.strictObject({ type: z.literal('drop'), box, labels: listOf(label, MAX_LABELS) }),
  /** The last to leave empties the box. Merely hanging up does not. */
  z.strictObject({ type: z.literal('leave'), box }),
])

export const numberedRequest = z.tuple([count, request])

const answer = z.strictObject({
  type: z.literal('answer'),
  to: count,
  /** Where the next page starts. */
  after: z.optional(z.string()),
  body: z.optional(bytes),
  full: z.optional(z.enum(['box', 'relay'])),
})

const news = [
  z.strictObject({ type: z.literal('note'), body: bytes }),
  z.strictObject({
    type: z.literal('added'),
    box,
    parcels: listOf(z.tuple([label, count]), MAX_LABELS),
  }),
  z.strictObject({ type: z.literal('dropped'), box, labels: listOf(label, MAX_LABELS) }),
  z.strictObject({ type: z.literal('visitors'), box, peers: listOf(publicKey, MAX_PEERS) }),
] as const

export const fromRelay = z.discriminatedUnion('type', [answer, ...news])

export type Request = z.infer<typeof request>
export type Answer = Omit<z.infer<typeof answer>, 'type' | 'to'>
export type News = z.infer<(typeof news)[number]>
export type Parcel = [label: string, body: Uint8Array]
/** Whose quota a parcel did not fit. */
export type Full = NonNullable<Answer['full']>
