import { SECOND_MS } from '../limits.ts'

/** Clocks this close count as agreeing, so that delay on a link does not move the room's time about. */
const TOLERANCE_MS = SECOND_MS
const SAMPLES = 4

/** Another peer's clock, kept against our steady one so that a jump of our own wall clock does not move it. */
export class RemoteClock {
  private offsetsMs: number[] = []

  hear(clockMs: number, steadyMs: number): void {
    this.offsetsMs = [clockMs - steadyMs, ...this.offsetsMs].slice(0, SAMPLES)
  }

  /** Delay only ever makes a sample too early, so the latest reading is the best. */
  at(steadyMs: number): number {
    return Math.round(steadyMs + Math.max(...this.offsetsMs))
  }
}

/** The median of the voters' clocks. Of two middle ones it is the earlier, which ends no lease too soon. */
export function roomTime(ownMs: number, voterClocksMs: readonly number[]): number {
  const median = voterClocksMs.toSorted((a, b) => a - b)[(voterClocksMs.length - 1) >> 1] ?? ownMs
  return Math.abs(median - ownMs) <= TOLERANCE_MS ? ownMs : median
}
