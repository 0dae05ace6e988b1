import { closeSync, constants, fdatasync, openSync, readSync, writev } from 'node:fs'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { CHUNK_BYTES } from '../limits.ts'
import { sha256 } from '../log/crypto.ts'
import type { Hash } from '../log/ids.ts'
import { PRIVATE_FILE, syncFolder } from '../store/files.ts'

const MAX_UNWRITTEN_BYTES = 32 * CHUNK_BYTES

/** Small records beside a room's log, synced with its next batch. */
export interface Notes {
  recall<T>(key: string): T | undefined
  remember(key: string, record: unknown): void
  synced(): Promise<void>
}

type Extent = [offset: number, length: number]

/**
 * Chunks by hash, end to end in one file that only grows, so that many small files share a sync. A chunk is indexed
 * only once it is on disk, and whatever a crash left after the last indexed one is written over.
 */
export class ChunkStore {
  private descriptor?: number
  private readonly unwritten = new Map<Hash, Uint8Array>()
  private unwrittenBytes = 0
  private writing: Promise<void> = Promise.resolve()
  private next?: Promise<void>
  private isClosed = false

  constructor(
    private readonly path: string,
    private readonly notes: Notes,
  ) {}

  has(hash: Hash): boolean {
    return this.unwritten.has(hash) || this.extentOf(hash) !== undefined
  }

  /** A chunk that the disk has damaged is forgotten, and so is fetched again. */
  get(hash: Hash): Uint8Array | undefined {
    const extent = this.unwritten.has(hash) ? undefined : this.extentOf(hash)
    if (!extent) return this.unwritten.get(hash)
    const chunk = Buffer.allocUnsafe(extent[1])
    if (readSync(this.file(), chunk, { position: extent[0] }) === chunk.length && sha256(chunk) === hash)
      return chunk
    this.notes.remember(`chunk/${hash}`, undefined)
    return undefined
  }

  /** The caller owes that the hash is the chunk's. It waits only when the disk has fallen behind. */
  async add(hash: Hash, chunk: Uint8Array): Promise<void> {
    if (this.has(hash)) return
    this.unwritten.set(hash, chunk)
    this.unwrittenBytes += chunk.length + 256
    if (this.unwrittenBytes < MAX_UNWRITTEN_BYTES / 2) return
    const flushed = this.flush()
    if (this.unwrittenBytes > MAX_UNWRITTEN_BYTES) await flushed
  }

  /** Resolves once all that was added is on disk, and indexed in the room's next batch or before. */
  flush(): Promise<void> {
    if (this.next) return this.next
    const next = (this.next = this.writing.then(() => this.write()))
    this.writing = next.catch(() => undefined)
    return next
  }

  async close(): Promise<void> {
    await this.flush().catch(() => undefined)
    this.isClosed = true
    if (this.descriptor !== undefined) closeSync(this.descriptor)
  }

  private async write(): Promise<void> {
    this.next = undefined
    const batch = [...this.unwritten]
    if (batch.length === 0) return
    let end = this.notes.recall<number>('chunks-end') ?? 0
    const chunks = batch.map(([, chunk]) => chunk)
    const { bytesWritten } = await promisify(writev)(this.file(), chunks, end)
    if (bytesWritten < chunks.reduce((size, { length }) => size + length, 0)) {
      throw Object.assign(new Error(`there is no room for more in ${this.path}`), { syscall: 'writev' })
    }
    await promisify(fdatasync)(this.file())
    for (const [hash, { length }] of batch) {
      this.notes.remember(`chunk/${hash}`, [end, length] satisfies Extent)
      this.unwritten.delete(hash)
      this.unwrittenBytes -= length + 256
      end += length
    }
    this.notes.remember('chunks-end', end)
    // Only to start the sync, so that a cut transfer goes on from here. Whoever needs it synced waits for that itself.
    this.notes.synced().catch(() => undefined)
  }

  private extentOf(hash: Hash): Extent | undefined {
    return this.notes.recall<Extent>(`chunk/${hash}`)
  }

  private file(): number {
    if (this.isClosed) throw new Error('the room is closed')
    if (this.descriptor !== undefined) return this.descriptor
    this.descriptor = openSync(this.path, constants.O_RDWR | constants.O_CREAT, PRIVATE_FILE)
    syncFolder(dirname(this.path))
    return this.descriptor
  }
}
