import type { EntryId, Hash, PublicKey } from '../log/ids.ts'
import type { Tail } from '../log/tail.ts'
import type { Handled, Link } from './link.ts'
import type { Fork } from './messages.ts'

/** The copy of the room that replication reads and feeds. Blocks are opaque bytes here. */
export interface Source {
  readonly self: PublicKey
  readonly tail: Tail
  head(): { readonly epoch: number; readonly number: number; readonly hash: Hash }
  voters(): readonly PublicKey[]
  arrivals(): number
  provisionalHeads(): EntryId[]
  has(id: EntryId): boolean
  hashAt(seal: number): Hash | undefined
  /** About a page of blocks, ending with one whose certificate proves them all. */
  blocksAfter(seal: number): Uint8Array[]
  /** What to show a peer in `epoch` whose latest seal is `seal`, when our histories differ. */
  forkFrom(epoch: number, seal: number): Fork
  /** Until a new peer reaches the seal in its invite, it takes history only from its inviter. */
  trusts(peer: PublicKey): boolean
  /** More is waiting to be synced than we want to hold. */
  isBacklogged(): boolean
  /** How many more seals' worth of provisional entries are taken from that link for now. */
  shareLeft(link: Link): number
  standing(): { clockMs: number; mayVote: boolean; hopsToLeader?: number }

  /** Sends what may leave now, without waiting for the end of this turn. */
  sendUrgent(link: Link): void

  /** These are about to be taken, in this order. */
  expect(entries: readonly Uint8Array[]): void
  takeEntry(bytes: Uint8Array, from: Link): Handled | 'refused'
  takeCertificate(block: Uint8Array, from: Link): Handled
  takeBlocks(blocks: readonly Uint8Array[], from: Link): void
  /** Returns whether the histories really differ. */
  takeFork(fork: Fork, from: Link): boolean
}
