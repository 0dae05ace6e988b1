import type { Journal } from '../engine/journal.ts'
import { keys, parseRecord, type ResidentRows } from '../engine/layout.ts'
import { MeshError } from '../errors.ts'
import { CHUNK_BYTES, MAX_LISTING_BYTES } from '../limits.ts'
import type { Entry } from '../log/entry.ts'
import type { EntryId, PublicKey } from '../log/ids.ts'
import type { Content } from '../room/file-records.ts'
import { utteranceOf } from '../room/performatives.ts'
import type { ChunkStore } from './chunk-store.ts'
import { concurrently } from './concurrently.ts'
import { chunksOf, missingFrom, readContent, type Chunk } from './content.ts'
import { decodeListing, type Listing } from './evidence.ts'
import { Exchange } from './exchange.ts'

const FILES_AT_ONCE = 256
const CHUNKS_AT_ONCE = 16

/** What an entry refers to that may not be here yet. */
export interface Wanted {
  readonly contents: readonly Content[]
  readonly evidence?: Content
  readonly signer: EntryId | null
}

export function wantedBy(entry: Entry): Wanted | undefined {
  const { kind, body } = utteranceOf(entry)
  const { signer } = entry
  if (kind === 'file.write')
    return { contents: [body.content, ...(body.document ? [body.document] : [])], signer }
  return kind === 'deliver' && body.evidence ? { contents: [], evidence: body.evidence, signer } : undefined
}

export interface CopierContext {
  readonly store: ChunkStore
  readonly journal: Journal
  /** The peer of whoever signs with a key, which is the likeliest to have what it wrote. */
  peerOf(signer: EntryId | null): PublicKey | undefined
  onCopied(): void
  onFault(error: unknown): void
}

/**
 * Copies the content of every entry in the background, so that files and evidence are there offline. What is still
 * wanted is stored with the entry that wants it, so a restart goes on where it stopped.
 */
export class Copier {
  readonly exchange: Exchange
  /** The entries whose content is not known to be all here. */
  readonly unfinished = new Set<EntryId>()
  private readonly waiting = new Map<EntryId, Wanted>()
  /** No linked peer had these when they were last asked. */
  private readonly lacking = new Map<EntryId, Wanted>()
  private copying = 0
  private newsCount = 0
  private isWrapping = false
  private readonly copied: EntryId[] = []
  private isStopped = false

  constructor(
    private readonly context: CopierContext,
    resident: ResidentRows,
  ) {
    this.exchange = new Exchange(context.store, () => this.retry())
    for (const [key, bytes] of resident) {
      if (key.startsWith(keys.wanted('')))
        this.lacking.set(key.slice(keys.wanted('').length) as EntryId, parseRecord(bytes) as Wanted)
    }
    for (const id of this.lacking.keys()) this.unfinished.add(id)
  }

  /** How many entries' content has not all arrived. */
  get backlog(): number {
    return this.waiting.size + this.lacking.size + this.copying + this.copied.length + Number(this.isWrapping)
  }

  notice(entry: Entry): void {
    const wanted = wantedBy(entry)
    const isHere = ({ hash, size }: Content) => size <= CHUNK_BYTES && this.context.store.has(hash)
    if (!wanted || (!wanted.evidence && wanted.contents.every(isHere))) return
    this.unfinished.add(entry.id)
    this.context.journal.put(keys.wanted(entry.id), wanted)
    if (this.waiting.set(entry.id, wanted).size === 1) setImmediate(() => this.copyMore())
  }

  /** Fetches what is missing of some content. Resolves to whether it is all here. */
  async ensure(content: Content, likeliest?: PublicKey): Promise<boolean> {
    for (let missing; (missing = missingFrom(this.context.store, content)).length > 0;) {
      let isComing = true
      await concurrently(missing, CHUNKS_AT_ONCE, async (chunk) => {
        if (isComing && !(await this.exchange.fetch(chunk, likeliest))) isComing = false
      })
      if (!isComing) return false
    }
    return true
  }

  /** The caller owes that the list has arrived. */
  listing(evidence: Content): Listing {
    const listing =
      evidence.size <= MAX_LISTING_BYTES
        ? decodeListing(Buffer.concat([...readContent(this.context.store, evidence)]))
        : undefined
    if (listing) return listing
    throw new MeshError(
      'damaged',
      'the list of the delivered files is malformed',
      'Reject the delivery, and ask for it again.',
    )
  }

  /** An entry's chunks as far as they are known here, in an order that all peers agree on. */
  chunksOf({ contents, evidence }: Wanted): { chunks: Chunk[]; isWhole: boolean } {
    const { store } = this.context
    const files = evidence ? this.filesIn(evidence) : contents
    const chunks: Chunk[][] = []
    for (const content of [...(evidence ? [evidence] : []), ...(files ?? [])]) {
      const known = chunksOf(store, content)
      chunks.push(known.chunks)
      if (!known.isWhole) return { chunks: chunks.flat(), isWhole: false }
    }
    return { chunks: chunks.flat(), isWhole: files !== undefined }
  }

  likeliestFor({ signer }: Wanted): PublicKey | undefined {
    return this.context.peerOf(signer)
  }

  stop(): void {
    this.isStopped = true
  }

  /** Asks again for what nobody had. */
  retry(): void {
    this.newsCount++
    for (const [id, wanted] of this.lacking) this.waiting.set(id, wanted)
    this.lacking.clear()
    this.copyMore()
  }

  /** Nothing while the list has not arrived, or if it is malformed. */
  private filesIn(evidence: Content): Content[] | undefined {
    try {
      return this.listing(evidence).map(({ content }) => content)
    } catch (error) {
      if (error instanceof MeshError) return undefined
      throw error
    }
  }

  private copyMore(): void {
    for (const [id, wanted] of this.waiting) {
      if (this.isStopped || this.copying >= FILES_AT_ONCE) return
      this.waiting.delete(id)
      this.copying++
      void this.copy(id, wanted)
    }
  }

  private async copy(id: EntryId, wanted: Wanted): Promise<void> {
    const { newsCount } = this
    const isDone = await this.ensureAll(wanted).catch((error: unknown) => {
      // What was written wrong will never be right, so it is not asked for again.
      if (error instanceof MeshError && error.code === 'damaged') return true
      if (!this.isStopped) this.context.onFault(error)
      return false
    })
    this.copying--
    if (isDone) this.copied.push(id)
    else (newsCount === this.newsCount ? this.lacking : this.waiting).set(id, wanted)
    this.copyMore()
    await this.wrapUp().catch((error: unknown) => this.isStopped || this.context.onFault(error))
  }

  private async ensureAll({ contents, evidence, signer }: Wanted): Promise<boolean> {
    const likeliest = this.context.peerOf(signer)
    if (evidence && evidence.size <= MAX_LISTING_BYTES && !(await this.ensure(evidence, likeliest)))
      return false
    let isWhole = true
    await concurrently(
      evidence ? this.listing(evidence).map(({ content }) => content) : contents,
      FILES_AT_ONCE,
      async (content) => {
        if (!(await this.ensure(content, likeliest))) isWhole = false
      },
    )
    return isWhole
  }

  /** Strikes off what has been copied, once it is on disk, and tells those who may have asked us in vain. */
  private async wrapUp(): Promise<void> {
    if (this.isWrapping) return
    this.isWrapping = true
    try {
      while (this.copied.length > 0 && !this.isStopped) {
        const ids = this.copied.splice(0)
        await this.context.store.flush()
        for (const id of ids) {
          this.context.journal.retract(keys.wanted(id))
          this.unfinished.delete(id)
        }
        this.exchange.tellNews()
        this.context.onCopied()
      }
    } finally {
      this.isWrapping = false
    }
  }
}
