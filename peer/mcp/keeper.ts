import { MeshError } from '../../src/errors.ts'
import { SECOND_MS } from '../../src/limits.ts'

/** Calls that come close together share one look at the leases. */
const GATHER_MS = 100
const RETRY_MS = SECOND_MS

/** Has the agent's leases renewed. A tool call is a sign of life; that this process lives is none. */
export class Keeper {
  private calls = 0
  private seenMs = Date.now()
  private timer?: NodeJS.Timeout
  private dueMs = Infinity

  /** `tend` renews what is due, and gives the time until it is needed again. */
  constructor(private readonly tend: (silentMs: number) => Promise<number | null>) {}

  async during<T>(call: () => Promise<T>): Promise<T> {
    this.calls++
    this.lookIn(GATHER_MS)
    try {
      return await call()
    } finally {
      this.calls--
      this.seenMs = Date.now()
      this.lookIn(GATHER_MS)
    }
  }

  private lookIn(afterMs: number): void {
    if (performance.now() + afterMs >= this.dueMs) return
    this.dueMs = performance.now() + afterMs
    clearTimeout(this.timer)
    this.timer = setTimeout(() => void this.look(), afterMs).unref()
  }

  private async look(): Promise<void> {
    this.dueMs = Infinity
    const nextMs = await this.tend(this.calls > 0 ? 0 : Math.max(0, Date.now() - this.seenMs)).catch(
      (error: unknown) => (MeshError.from(error).code === 'daemon' ? RETRY_MS : null),
    )
    if (nextMs !== null) this.lookIn(nextMs)
  }
}
