import type { PublicKey } from '../log/ids.ts'

const FIRST_RETRY_MS = 250

/** Tries at one way of reaching peers: one at a time for each, and less often as they fail. */
export class Attempts {
  private readonly failed = new Map<PublicKey, { waitMs: number; endedMs: number }>()
  /** With whether there has been news since it began. */
  private readonly running = new Map<PublicKey, boolean>()

  constructor(private readonly firstWaitMs = FIRST_RETRY_MS) {}

  /** Resolves to whether it was due and succeeded. */
  async run(peer: PublicKey, longestWaitMs: number, attempt: () => Promise<boolean>): Promise<boolean> {
    const last = this.failed.get(peer)
    const waitMs = Math.min(last?.waitMs ?? 0, longestWaitMs)
    if (this.running.has(peer) || (last && performance.now() < last.endedMs + waitMs)) return false
    this.running.set(peer, false)
    const isOpen = await attempt().catch(() => false)
    const isFresh = isOpen || this.running.get(peer) === true
    this.running.delete(peer)
    this.failed.set(peer, {
      waitMs: isFresh ? this.firstWaitMs : Math.max(this.firstWaitMs, 2 * waitMs),
      endedMs: performance.now(),
    })
    return isOpen
  }

  /** Forgets the failures so far, of one peer or of all. */
  reset(only?: PublicKey): void {
    for (const peer of only ? [only] : [...this.failed.keys(), ...this.running.keys()]) {
      this.failed.delete(peer)
      if (this.running.has(peer)) this.running.set(peer, true)
    }
  }
}
