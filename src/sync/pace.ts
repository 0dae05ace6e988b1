import type { Entry } from '../log/entry.ts'
import type { EntryId } from '../log/ids.ts'
import type { Tail } from '../log/tail.ts'

const LONGEST_HOLD_MS = 50
/** A writer that neither writes nor waits for the disk for this long has ended its stream. */
const PAUSE_MS = 2

/**
 * Nagle's rule, for this peer's own entries: while one that was sent is still unsettled, or while they come back to
 * back, the next wait to share a frame and a seal. A lone entry never waits.
 */
export class Pace {
  private sent?: { readonly id: EntryId; readonly atMs: number; readonly isStream: boolean }
  private held: Entry[] = []
  private busyMs = -Infinity

  constructor(
    private readonly tail: Tail,
    private readonly send: (entry: Entry) => void,
  ) {}

  /** Held entries are a chain, so if the tail has one of them it has all the later ones. */
  get holdsWholeTail(): boolean {
    const { tail, held } = this
    const oldest = tail.size > 0 ? held.at(-tail.size) : undefined
    return oldest !== undefined && tail.get(oldest.id) !== undefined
  }

  hold(entry: Entry): void {
    this.held.push(entry)
  }

  release(nowMs: number): void {
    const { held } = this
    const last = held.at(-1)
    if (!last) return
    this.sent = { id: last.id, atMs: nowMs, isStream: held.length > 1 }
    this.held = []
    for (const entry of held) this.send(entry)
  }

  /** Releases what has waited long enough. Returns when to call again. */
  step(nowMs: number, isWriting: boolean): number {
    const { sent } = this
    if (isWriting) this.busyMs = nowMs
    if (sent && this.held.length > 0) {
      const pausedMs = sent.isStream ? this.busyMs + PAUSE_MS : -Infinity
      const untilMs = Math.min(sent.atMs + LONGEST_HOLD_MS, this.tail.get(sent.id) ? Infinity : pausedMs)
      if (nowMs < untilMs) return untilMs
    }
    this.release(nowMs)
    return Infinity
  }
}
