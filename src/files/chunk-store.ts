import {
  closeSync,
  constants,
  fdatasync,
  fstatSync,
  openSync,
  readSync,
  statfsSync,
  writeSync,
} from 'node:fs'
import { dirname } from 'node:path'
import { promisify } from 'node:util'
import { MeshError } from '../errors.ts'
import { CHUNK_BYTES } from '../limits.ts'
import { sha256 } from '../log/crypto.ts'
import type { Hash } from '../log/ids.ts'
import { PRIVATE_FILE, syncFolder } from '../store/files.ts'
import { Turns } from '../turns.ts'

const MAX_UNSYNCED_BYTES = 256 * CHUNK_BYTES
/** What a chunk counts for beside its bytes, so that empty ones are bounded too. */
const EXTENT_BYTES = 1024
/** Left to the log: this file never shrinks, and a room cannot even open on a full disk. At most an eighth of a small one. */
const RESERVE_BYTES = 32 * 2 ** 20

/** The note of where the last indexed chunk ends. Without it, nothing in the file is written over. */
export const CHUNKS_END = 'chunks-end'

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
  private end?: number
  private readonly unsynced = new Map<Hash, Extent>()
  private unsyncedBytes = 0
  private readonly turns = new Turns()
  private next?: Promise<void>
  private failed?: Promise<never>
  private isClosed = false

  constructor(
    private readonly path: string,
    private readonly notes: Notes,
  ) {}

  has(hash: Hash): boolean {
    return this.extentOf(hash) !== undefined
  }

  /** As the disk has it, for a peer, which checks it for itself. */
  unchecked(
    hash: Hash,
    into: (length: number) => Uint8Array = (length) => Buffer.allocUnsafe(length),
  ): Uint8Array | undefined {
    const extent = this.extentOf(hash)
    if (!extent) return undefined
    const chunk = into(extent[1])
    return chunk.subarray(0, readSync(this.file(), chunk, { position: extent[0] }))
  }

  /** A chunk that the disk has damaged is forgotten, and so is fetched again. */
  get(hash: Hash): Uint8Array | undefined {
    const chunk = this.unchecked(hash)
    if (!chunk || sha256(chunk) === hash) return chunk
    this.unsynced.delete(hash)
    this.notes.remember(`chunk/${hash}`, undefined)
    return undefined
  }

  /** The caller owes that the hash is the chunk's, and may use its memory again at once. It waits only when the disk has fallen behind. */
  async add(hash: Hash, chunk: Uint8Array): Promise<void> {
    if (this.has(hash)) return
    this.checkReserve()
    const start = (this.end ??= this.notes.recall<number>(CHUNKS_END) ?? fstatSync(this.file()).size)
    for (let done = 0; done < chunk.length;)
      done += writeSync(this.file(), chunk, done, chunk.length - done, start + done)
    this.end += chunk.length
    this.unsynced.set(hash, [start, chunk.length])
    this.unsyncedBytes += chunk.length + EXTENT_BYTES
    if (this.unsyncedBytes < MAX_UNSYNCED_BYTES / 4) return
    const flushed = this.flush()
    if (this.unsyncedBytes > MAX_UNSYNCED_BYTES) await flushed
  }

  /** Resolves once all that was added is on disk, and indexed in the room's next batch or before. */
  flush(): Promise<void> {
    return (this.next ??= this.turns.take(() => this.sync()))
  }

  async close(): Promise<void> {
    await this.flush().catch(() => undefined)
    this.isClosed = true
    if (this.descriptor !== undefined) closeSync(this.descriptor)
  }

  private async sync(): Promise<void> {
    this.next = undefined
    const [batch, end, bytes] = [[...this.unsynced], this.end, this.unsyncedBytes]
    if (batch.length === 0) return
    // The kernel reports a failed write only once, so after that no sync is believed.
    await (this.failed ?? promisify(fdatasync)(this.file())).catch(
      (error: Error) => (this.failed = Promise.reject(error)),
    )
    this.unsyncedBytes -= bytes
    for (const [hash, extent] of batch) {
      if (this.unsynced.delete(hash)) this.notes.remember(`chunk/${hash}`, extent)
    }
    this.notes.remember(CHUNKS_END, end)
    // Only to start the sync, so that a cut transfer goes on from here. Whoever needs it synced waits for that itself.
    this.notes.synced().catch(() => undefined)
  }

  private checkReserve(): void {
    const { bavail, blocks, bsize } = statfsSync(dirname(this.path))
    if (bavail >= Math.min(RESERVE_BYTES / bsize, blocks / 8)) return
    throw new MeshError(
      'disk',
      'the disk is nearly full, and the rest of it is kept for the log',
      'Make room on the disk of the home folder, and try again.',
    )
  }

  private extentOf(hash: Hash): Extent | undefined {
    return this.unsynced.get(hash) ?? this.notes.recall<Extent>(`chunk/${hash}`)
  }

  private file(): number {
    if (this.isClosed) throw new Error('the room is closed')
    if (this.descriptor !== undefined) return this.descriptor
    this.descriptor = openSync(this.path, constants.O_RDWR | constants.O_CREAT, PRIVATE_FILE)
    syncFolder(dirname(this.path))
    return this.descriptor
  }
}
