import { parseStored } from '../damage.ts'

/** What a room's store holds under a key: raw bytes, or JSON as text. */
export type Stored = Uint8Array | string

/** A sorted key-value store with atomic, synced batches. */
export interface Store {
  bytes(key: string): Uint8Array | undefined
  text(key: string): string | undefined
  /** Calls back once all of the changes are on disk. `undefined` deletes. */
  write(changes: Iterable<[key: string, value: Stored | undefined]>, done: (error?: Error) => void): void
}

/** Group commit: all that is written while one batch is being synced goes into the next. Reads see it at once. */
export class Journal {
  private open = new Batch()
  private syncing?: Batch

  constructor(private readonly store: Store) {}

  get isSyncing(): boolean {
    return this.syncing !== undefined
  }

  get isDirty(): boolean {
    return this.open.changes.size > 0
  }

  /** Someone is waiting for what is open to be synced. */
  get isAwaited(): boolean {
    return this.open.waiting.length > 0
  }

  /** The batch whose sync will cover all that has been written, if any is needed. */
  get last(): Pick<Batch, 'waiting'> | undefined {
    return this.isDirty ? this.open : this.syncing
  }

  get unsyncedBytes(): number {
    return this.open.bytes + (this.syncing?.bytes ?? 0)
  }

  /** A record that is not bytes is stored as JSON, once per batch however often it is replaced. */
  put(key: string, record: unknown): void {
    this.open.changes.set(key, record)
    if (record instanceof Uint8Array) this.open.bytes += record.length
  }

  /** Deletes a key that is only ever written once, so that one which never reached the disk costs nothing. */
  retract(key: string): void {
    if (!this.open.changes.delete(key)) this.put(key, undefined)
  }

  bytes(key: string): Uint8Array | undefined {
    const batch = this.batchWith(key)
    return batch ? (batch.changes.get(key) as Uint8Array | undefined) : this.store.bytes(key)
  }

  record(key: string): unknown {
    const batch = this.batchWith(key)
    if (batch) return batch.changes.get(key)
    const text = this.store.text(key)
    return text === undefined ? undefined : parseStored(text)
  }

  /** Calls back once everything written so far is on disk. */
  afterSync(callback: () => void): void {
    const batch = this.last
    if (batch) batch.waiting.push(callback)
    else callback()
  }

  /** Starts to sync what is open. After an error the caller must not go on: memory is ahead of the disk. */
  commit(done: (error?: Error) => void): boolean {
    const batch = this.open
    if (this.syncing || batch.changes.size === 0) return false
    this.syncing = batch
    this.open = new Batch()
    this.store.write(batch.serialised(), (error) => {
      if (error) return done(error)
      this.syncing = undefined
      for (const callback of batch.waiting) callback()
      done()
    })
    return true
  }

  private batchWith(key: string): Batch | undefined {
    if (this.open.changes.has(key)) return this.open
    return this.syncing?.changes.has(key) ? this.syncing : undefined
  }
}

class Batch {
  readonly changes = new Map<string, unknown>()
  readonly waiting: (() => void)[] = []
  bytes = 0

  serialised(): [string, Stored | undefined][] {
    return Array.from(this.changes, ([key, record]) => [
      key,
      record === undefined || record instanceof Uint8Array ? record : JSON.stringify(record),
    ])
  }
}
