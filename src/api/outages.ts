import { MeshError } from '../errors.ts'
import { SECOND_MS } from '../limits.ts'
import type { RoomId } from '../log/ids.ts'
import type { RoomStore } from '../store/room-store.ts'

export interface OutageContext {
  /** Closes the room if it is open, lets `first` change its store, and opens it from what is on disk. */
  reopen(id: RoomId, first?: (store: RoomStore) => Promise<void>): Promise<unknown>
  log(line: string): void
}

/**
 * Rooms whose store has failed. After a failed write memory is ahead of the disk, so the room is opened anew, as
 * often as it takes. Damage gets one try with a fresh snapshot; if the log itself is hit, its user must decide.
 */
export class Outages {
  /** Set while a room is being opened anew. Calls wait for it, as they may then succeed. */
  retrying?: Promise<unknown>
  private readonly faults = new Map<RoomId, MeshError>()
  private readonly retries = new Map<RoomId, NodeJS.Timeout>()
  private readonly refolded = new Set<RoomId>()
  private isStopped = false

  constructor(private readonly context: OutageContext) {}

  faultOf(id: RoomId): MeshError | undefined {
    return this.faults.get(id)
  }

  report(id: RoomId, error: unknown): void {
    const fault = MeshError.from(error)
    if (this.faults.get(id)?.code !== fault.code) this.context.log(`error: ${fault.message}`)
    this.faults.set(id, fault)
    clearTimeout(this.retries.get(id))
    if (this.isStopped) return
    if (fault.code !== 'damaged')
      this.retries.set(
        id,
        setTimeout(() => this.retry(id), SECOND_MS),
      )
    else if (!this.refolded.has(id)) {
      this.refolded.add(id)
      this.retry(id, (store) => store.dropSnapshot())
    }
  }

  end(id: RoomId): void {
    if (this.faults.delete(id)) this.context.log('the room is open again')
  }

  stop(): void {
    this.isStopped = true
    for (const timer of this.retries.values()) clearTimeout(timer)
  }

  private retry(id: RoomId, first?: (store: RoomStore) => Promise<void>): void {
    const retrying = this.context
      .reopen(id, first)
      .catch((error: unknown) => this.report(id, error))
      .finally(() => this.retrying === retrying && (this.retrying = undefined))
    this.retrying = retrying
  }
}
