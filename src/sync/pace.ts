import type { EntryId } from '../log/ids.ts'
import type { Tail } from '../log/tail.ts'

const LONGEST_HOLD_MS = 20

/**
 * Nagle's rule, for this peer's own entries: while one that was sent is still unsettled, the next wait to share a
 * frame. A lone entry never waits, and a stream of them costs a frame for each seal rather than for each entry.
 */
export class Pace {
  private sent?: { readonly id: EntryId; readonly atMs: number }
  private unsent?: { readonly id: EntryId; readonly mayWait: boolean }

  constructor(private readonly tail: Tail) {}

  wrote(id: EntryId, mayWait: boolean): void {
    this.unsent = { id, mayWait: mayWait && this.unsent?.mayWait !== false }
  }

  /** Until when what is unsent may be kept. If not at all, the caller owes sending it now. */
  holdUntil(nowMs: number): number | undefined {
    const { sent, unsent } = this
    if (!unsent) return undefined
    if (unsent.mayWait && sent && this.tail.get(sent.id) && nowMs < sent.atMs + LONGEST_HOLD_MS)
      return sent.atMs + LONGEST_HOLD_MS
    this.sent = { id: unsent.id, atMs: nowMs }
    this.unsent = undefined
    return undefined
  }
}
