import * as z from 'zod/mini'
import { MAX_FRAME_ENTRIES, MAX_FRAME_MESSAGES, MAX_PARENTS, MAX_PEERS } from '../limits.ts'
import { timeMs } from '../log/entry.ts'
import { bytes, count, entryId, hash, listOf, publicKey } from '../log/ids.ts'

/** Sent on connecting, when something in it matters at once, and as a heartbeat. */
const status = z.strictObject({
  type: z.literal('status'),
  epoch: count,
  seal: count,
  hash,
  /** The newest provisional heads, and whether there are more. */
  heads: listOf(entryId, MAX_PARENTS),
  moreHeads: z.boolean(),
  /** The number of entries that the sender holds. */
  arrivals: count,
  /** Bytes of entries pushed over this link, in each direction. */
  pushed: count,
  received: count,
  /** A link counts only when it works both ways. */
  hearsYou: z.boolean(),
  /** The peers that the sender is linked with, when they have changed. */
  links: z.optional(listOf(publicKey, MAX_PEERS)),
  clockMs: timeMs,
  mayVote: z.boolean(),
  /** 0 from a leader; absent when the sender knows of no way to one. */
  hopsToLeader: z.optional(count),
})

const entries = z.strictObject({ type: z.literal('entries'), entries: z.array(bytes), pushed: count })

/** A new seal's certificate, as a block without its entries. */
const sealed = z.strictObject({ type: z.literal('sealed'), block: bytes })

/** Asks for what follows a seal, then for provisional entries after `cursor` that are not under `have`. */
const want = z.strictObject({
  type: z.literal('want'),
  seal: count,
  cursor: count,
  have: listOf(entryId, 2 * MAX_PARENTS),
})

const page = z.strictObject({
  type: z.literal('page'),
  blocks: z.array(bytes),
  entries: z.array(bytes),
  /** Where the next `want` takes up. */
  seal: count,
  cursor: count,
  more: z.boolean(),
})

/** Shows where the sender's history parts from the receiver's, with hashes of some seals before that. */
const fork = z.strictObject({
  type: z.literal('fork'),
  block: bytes,
  before: listOf(z.tuple([count, hash]), 64),
})

export const syncMessages = [status, entries, sealed, want, page, fork] as const

/** A frame is dealt with in one go, so it may ask for only so much work. */
export function fitsFrame(messages: readonly object[]): boolean {
  if (messages.length > MAX_FRAME_MESSAGES) return false
  let carried = 0
  for (const message of messages) carried += (message as Partial<Page>).entries?.length ?? 0
  return carried <= MAX_FRAME_ENTRIES
}

export function inFrames(messages: readonly object[]): object[][] {
  const frames: object[][] = []
  for (const message of messages) {
    const last = frames.at(-1)
    if (last && fitsFrame([...last, message])) last.push(message)
    else frames.push([message])
  }
  return frames
}

export type Status = z.infer<typeof status>
export type Want = z.infer<typeof want>
export type Page = z.infer<typeof page>
export type Fork = z.infer<typeof fork>
export type SyncMessage = z.infer<(typeof syncMessages)[number]>
