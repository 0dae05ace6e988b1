import { MAX_STALLED_BYTES, SECOND_MS } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'
import type { Status, SyncMessage, Want } from './messages.ts'

/** Whether a message could be dealt with, or refers to entries or seals that have not arrived. */
export type Handled = 'done' | 'early'

/** Votes travel on the same links, but mean nothing here. */
type Outgoing = SyncMessage | { readonly type: string; readonly ballot: number }

interface Stalled {
  readonly retry: () => Handled
  readonly bytes: number
  readonly sinceMs: number
}

export const FIRST_PATIENCE_MS = SECOND_MS

/** What this peer knows of one connection to another. A new connection starts from nothing. */
export class Link {
  /** The other side's latest status, and the last list of links that it gave. */
  status?: Status
  neighbours: ReadonlySet<PublicKey> = new Set()
  heardMs: number
  statusSentMs = -Infinity
  owesStatus = true
  owesLinks = true
  /** Heard from lately, and by its word it hears us. */
  isUp = false
  hears = false
  /** Since it came up, we have at some point held all that it offered. */
  isExchanged = false
  /** Its settled history is not ours, so nothing that it says is taken. */
  isForked = false
  isClosing = false

  pushed = 0
  acknowledged = 0
  received = 0
  receivedTold = 0
  /** A push was left out because the window was full. */
  skipped = false

  /** Only its latest request is answered, so that a small frame cannot ask for many pages. */
  wanted?: Want

  /** A status that offers something we lack. */
  offer?: { readonly status: Status; readonly sinceMs: number }
  /** We hold all its entries up to this arrival number of its own. */
  cursor = 0
  pull?: { readonly startedMs: number; askedMs: number; progressMs: number }
  /** It has entries that were put off because its share was used up. */
  hasMore = false
  pulledMs = -Infinity
  patienceMs = FIRST_PATIENCE_MS

  /** Messages that may leave now, and those that must wait until what this peer has written is synced. */
  urgent: Outgoing[] = []
  afterSync: Outgoing[] = []

  private stalled: Stalled[] = []
  private stalledBytes = 0

  constructor(
    readonly peer: PublicKey,
    nowMs: number,
  ) {
    this.heardMs = nowMs
  }

  get stalledSinceMs(): number | undefined {
    return this.stalled[0]?.sinceMs
  }

  /** Keeps messages in order behind one that came early. Past the bound they are dropped: a pull brings them back. */
  inTurn(retry: () => Handled, bytes: number, nowMs: number): void {
    if (this.stalled.length === 0 && retry() === 'done') return
    const cost = bytes + 256
    if (this.stalledBytes + cost > MAX_STALLED_BYTES) return
    this.stalled.push({ retry, bytes: cost, sinceMs: nowMs })
    this.stalledBytes += cost
  }

  /** Retries in order, giving up on what has been waiting since before `giveUpMs`. Returns whether any moved. */
  resume(giveUpMs = -Infinity): boolean {
    const blocked = this.stalled.findIndex(({ retry, sinceMs }) => retry() === 'early' && sinceMs > giveUpMs)
    const moved = this.stalled.splice(0, blocked < 0 ? this.stalled.length : blocked)
    for (const { bytes } of moved) this.stalledBytes -= bytes
    return moved.length > 0
  }
}
