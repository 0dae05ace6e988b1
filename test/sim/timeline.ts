import TinyQueue from 'tinyqueue'

/** More steps than this without time passing is a busy loop. */
const MAX_STEPS_AT_ONCE = 100_000
/** How often a condition that is being waited for is looked at. */
const LOOK_MS = 10

interface Step {
  readonly atMs: number
  readonly order: number
  readonly action: () => void
}

/** Virtual time, in whole milliseconds. Steps due together run in the order in which they were asked for. */
export class Timeline {
  nowMs = 0
  afterStep?: () => void
  private asked = 0
  private readonly steps = new TinyQueue<Step>([], (a, b) => a.atMs - b.atMs || a.order - b.order)

  after(delayMs: number, action: () => void): void {
    this.steps.push({ atMs: this.nowMs + Math.ceil(delayMs), order: this.asked++, action })
  }

  pass(durationMs: number): void {
    const endMs = this.nowMs + durationMs
    let atOnce = 0
    for (let step = this.steps.peek(); step && step.atMs <= endMs; step = this.steps.peek()) {
      this.steps.pop()
      atOnce = step.atMs === this.nowMs ? atOnce + 1 : 0
      if (atOnce > MAX_STEPS_AT_ONCE) throw new Error('a peer is in a busy loop')
      this.nowMs = step.atMs
      step.action()
      this.afterStep?.()
    }
    this.nowMs = endMs
  }

  /** Returns whether the condition came to hold within the limit. */
  passUntil(holds: () => boolean, limitMs: number, lookMs = LOOK_MS): boolean {
    const endMs = this.nowMs + limitMs
    while (!holds()) {
      if (this.nowMs >= endMs) return false
      this.pass(lookMs)
    }
    return true
  }
}
