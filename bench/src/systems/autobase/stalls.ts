import type Autobase from 'autobase'

/**
 * Acknowledgements that cross can leave several indexers each waiting for another, for good. So a peer that
 * has waited a whole period without progress writes an empty entry. Periods vary, or those would cross too.
 */
export function breakStalls(base: Autobase, periodMs: number, isWaiting: () => boolean): void {
  let waitingAt: number | undefined

  function check(): void {
    if (base.closing) return
    const position = base.writable && isWaiting() ? base.view.signedLength : undefined
    if (position !== undefined && position === waitingAt) void base.append(null)
    waitingAt = position
    setTimeout(check, periodMs * (1 + Math.random())).unref()
  }

  check()
}
