import * as z from 'zod/mini'
import { CHUNK_BYTES, SECOND_MS } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import { sha256 } from '../log/crypto.ts'
import { bytes, hash, listOf, type Hash, type PublicKey } from '../log/ids.ts'
import type { Lane, Neighbour } from '../net/lane.ts'
import type { ChunkStore } from './chunk-store.ts'
import type { Chunk } from './content.ts'

/** How much may be on its way from one peer. Votes share the connection, and wait behind no more than this. */
const WINDOW_BYTES = 8 * CHUNK_BYTES
const WINDOW_CHUNKS = 256
const SILENCE_MS = 30 * SECOND_MS

export const message = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('want'), hashes: listOf(hash, WINDOW_CHUNKS) }),
  /** Without bytes, the sender does not have it. */
  z.strictObject({
    type: z.literal('chunks'),
    chunks: listOf(z.tuple([hash, z.nullable(bytes)]), WINDOW_CHUNKS),
  }),
  /** The sender has more than it had, so whatever it lacked is worth asking for again. */
  z.strictObject({ type: z.literal('news') }),
])

/** Chunks are read into this, since encoding copies them anyway. It holds a frame: less than one chunk, and one more. */
const scratch = Buffer.allocUnsafeSlow(3 * CHUNK_BYTES)

interface Request extends Chunk {
  answer(chunk: Uint8Array | undefined): void
}

/** Where chunks wait for a peer that is not online with their author. It owes the check of their hash. */
export type Depot = (chunk: Chunk) => Promise<Uint8Array | undefined>

/** Our requests to one peer. */
class Supplier {
  private readonly queue: Request[] = []
  private readonly asked = new Map<Hash, Request>()
  private askedBytes = 0
  private timer?: NodeJS.Timeout

  constructor(readonly neighbour: Neighbour) {}

  ask(chunk: Chunk): Promise<Uint8Array | undefined> {
    return new Promise((answer) => {
      if (this.queue.push({ ...chunk, answer }) === 1) setImmediate(() => this.sendMore())
    })
  }

  take(chunks: readonly [Hash, Uint8Array | null][]): void {
    for (const [hash, chunk] of chunks) {
      const request = this.asked.get(hash)
      if (!request) continue
      this.asked.delete(hash)
      this.askedBytes -= request.size
      this.timer?.refresh()
      request.answer(chunk && sha256(chunk) === hash ? chunk : undefined)
    }
    this.sendMore()
  }

  giveUp(): void {
    clearTimeout(this.timer)
    this.timer = undefined
    for (const request of [...this.asked.values(), ...this.queue.splice(0)]) request.answer(undefined)
    this.asked.clear()
    this.askedBytes = 0
  }

  private sendMore(): void {
    const hashes: Hash[] = []
    for (
      let request;
      this.asked.size < WINDOW_CHUNKS && this.askedBytes < WINDOW_BYTES && (request = this.queue.shift());
    ) {
      this.asked.set(request.hash, request)
      this.askedBytes += request.size
      hashes.push(request.hash)
    }
    if (hashes.length > 0) this.neighbour.send(encodeCbor({ type: 'want', hashes }))
    if (this.asked.size === 0) this.giveUp()
    else this.timer ??= setTimeout(() => this.giveUp(), SILENCE_MS)
  }
}

/** Serves chunks to linked members, and fetches them from whichever has them. */
export class Exchange implements Lane {
  /** Asked when no linked peer has a chunk. */
  depot?: Depot
  private readonly suppliers = new Set<Supplier>()
  private readonly fetching = new Map<Hash, Promise<boolean>>()

  constructor(
    private readonly store: ChunkStore,
    private readonly onNews: () => void,
  ) {}

  open(neighbour: Neighbour) {
    const supplier = new Supplier(neighbour)
    this.suppliers.add(supplier)
    this.onNews()
    return {
      receive: (frame: Uint8Array) => {
        const said = decodeCbor(frame, message)
        if (said?.type === 'want') this.serve(neighbour, said.hashes)
        else if (said?.type === 'chunks') supplier.take(said.chunks)
        else if (said) this.onNews()
      },
      close: () => {
        this.suppliers.delete(supplier)
        supplier.giveUp()
      },
    }
  }

  /** Resolves to whether it came. One with a wrong hash is dropped, and the next peer is asked. */
  fetch(chunk: Chunk, likeliest?: PublicKey): Promise<boolean> {
    const running =
      this.fetching.get(chunk.hash) ??
      this.tryEach(chunk, likeliest).finally(() => this.fetching.delete(chunk.hash))
    this.fetching.set(chunk.hash, running)
    return running
  }

  tellNews(): void {
    for (const { neighbour } of this.suppliers) neighbour.send(encodeCbor({ type: 'news' }))
  }

  private async tryEach(chunk: Chunk, likeliest?: PublicKey): Promise<boolean> {
    const rank = ({ neighbour }: Supplier) => Number(neighbour.peer !== likeliest)
    for (const supplier of [...this.suppliers].sort((a, b) => rank(a) - rank(b))) {
      if (this.store.has(chunk.hash)) break
      const bytes = this.suppliers.has(supplier) ? await supplier.ask(chunk) : undefined
      if (bytes) await this.store.add(chunk.hash, bytes)
    }
    const left = this.store.has(chunk.hash) ? undefined : await this.depot?.(chunk)
    if (left) await this.store.add(chunk.hash, left)
    return this.store.has(chunk.hash)
  }

  /** A frame for each large chunk, so that the other side checks one while the next travels. */
  private serve(neighbour: Neighbour, hashes: readonly Hash[]): void {
    let chunks: [Hash, Uint8Array | null][] = []
    let [sentBytes, frameBytes] = [0, 0]
    for (const [at, hash] of hashes.entries()) {
      const start = sentBytes - frameBytes
      const chunk =
        sentBytes < 2 * WINDOW_BYTES
          ? this.store.unchecked(hash, (length) => scratch.subarray(start, start + length))
          : undefined
      chunks.push([hash, chunk ?? null])
      sentBytes += chunk?.length ?? 0
      if (sentBytes - frameBytes < CHUNK_BYTES && at < hashes.length - 1) continue
      neighbour.send(encodeCbor({ type: 'chunks', chunks }))
      ;[chunks, frameBytes] = [[], sentBytes]
    }
  }
}
