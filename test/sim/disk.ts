import { invariant } from '../../src/invariant.ts'
import type { Store, Stored } from '../../src/engine/journal.ts'
import { DERIVED, keys, RESIDENT, type ResidentRows } from '../../src/engine/layout.ts'
import { refold } from '../../src/engine/setup.ts'

export type Changes = readonly [key: string, value: Stored | undefined][]

/** A store in memory. A batch becomes durable, all at once, some time after it was written. */
export class Disk implements Store {
  rows = new Map<string, Stored>()
  batches = 0
  private inFlight?: Changes

  /** The same rows without the delay, for the steps that run while no engine does. */
  readonly atOnce: Store = {
    bytes: (key) => this.bytes(key),
    text: (key) => this.text(key),
    write: (changes, done) => {
      this.land([...changes])
      done()
    },
  }

  constructor(
    private readonly later: (action: () => void) => void,
    private readonly onDurable: (changes: Changes) => void,
  ) {}

  bytes(key: string): Uint8Array | undefined {
    const value = this.rows.get(key)
    return typeof value === 'string' ? Buffer.from(value) : value
  }

  text(key: string): string | undefined {
    return this.rows.get(key)?.toString()
  }

  write(changes: Iterable<[string, Stored | undefined]>, done: () => void): void {
    invariant(!this.inFlight, 'one batch is written at a time')
    const batch = (this.inFlight = [...changes])
    this.later(() => {
      if (this.inFlight !== batch) return
      this.inFlight = undefined
      this.land(batch)
      done()
    })
  }

  /** The batch in flight may have reached the disk, but its writer never hears so. */
  losePower(keepsBatch: boolean): void {
    if (this.inFlight && keepsBatch) this.land(this.inFlight)
    this.inFlight = undefined
  }

  hasSeal(number: number): boolean {
    return this.rows.has(keys.block(number))
  }

  deleteSnapshot(): void {
    for (const key of this.rows.keys()) if (key.startsWith(DERIVED)) this.rows.delete(key)
  }

  /** The rows that an engine starts from, got in the same way as from Level. */
  load(): ResidentRows {
    if (!this.rows.has(keys.head)) this.deleteSnapshot()
    refold(this.atOnce, this.resident(), () => undefined)
    return this.resident()
  }

  private resident(): ResidentRows {
    const resident = [...this.rows.keys()].filter((key) => RESIDENT.some((prefix) => key.startsWith(prefix)))
    return new Map(resident.sort().map((key) => [key, this.bytes(key) as Uint8Array]))
  }

  private land(changes: Changes): void {
    for (const [key, value] of changes) {
      if (value === undefined) this.rows.delete(key)
      else this.rows.set(key, value)
    }
    this.batches++
    this.onDurable(changes)
  }
}
