import { MeshError } from '../errors.ts'
import { CHUNK_BYTES, MAX_FILE_BYTES } from '../limits.ts'
import { sha256 } from '../log/crypto.ts'
import { fromHex, toHex, type Hash } from '../log/ids.ts'
import type { Content } from '../room/file-records.ts'
import type { ChunkStore } from './chunk-store.ts'
import type { Secret } from './secret.ts'

const HASH_BYTES = 32

/** Bytes in pieces of CHUNK_BYTES, but for the last. Nothing at all is one empty piece. */
export type Pieces = Iterable<Uint8Array> | AsyncIterable<Uint8Array>

export function* piecesOf(bytes: Uint8Array): Generator<Uint8Array> {
  for (let at = 0; at === 0 || at < bytes.length; at += CHUNK_BYTES)
    yield bytes.subarray(at, at + CHUNK_BYTES)
}

export const tooLarge = (what: string) =>
  new MeshError(
    'too_large',
    `${what} is larger than ${MAX_FILE_BYTES / 2 ** 30} GiB, which is the most for a file`,
    'Split it, or share a reference to it.',
  )

/**
 * Names bytes, and keeps them if given a store. One chunk goes by its own hash. More go by the name of the list of
 * their hashes, which is never encrypted, so that any peer can copy what it cannot read.
 */
export async function contentFrom(pieces: Pieces, secret?: Secret, store?: ChunkStore): Promise<Content> {
  const hashes: Hash[] = []
  let size = 0
  for await (const piece of pieces) {
    if ((size += piece.length) > MAX_FILE_BYTES) throw tooLarge('it')
    const chunk = secret?.encrypt(piece) ?? piece
    const hash = sha256(chunk)
    hashes.push(hash)
    await store?.add(hash, chunk)
  }
  const [only, more] = hashes
  return {
    hash:
      only && !more ? only : (await contentFrom(piecesOf(fromHex(hashes.join(''))), undefined, store)).hash,
    size,
  }
}

/** One chunk, with the size of what it holds. */
export type Chunk = Content

const chunkCount = (size: number) => Math.ceil(size / CHUNK_BYTES)
const listOf = ({ hash, size }: Content): Content => ({ hash, size: chunkCount(size) * HASH_BYTES })

/** The chunks of some content, or, while its list of them has not all arrived, the chunks of that. */
function unfold(store: ChunkStore, content: Content): { chunks: Chunk[]; isList: boolean } {
  const { size } = content
  if (size <= CHUNK_BYTES) return { chunks: [content], isList: false }
  const list = unfold(store, listOf(content))
  const parts = list.isList ? [] : list.chunks.map((chunk) => store.get(chunk.hash))
  if (list.isList || !parts.every((part, at) => part?.length === list.chunks[at]?.size))
    return { ...list, isList: true }
  const hashes = Buffer.concat(parts as Uint8Array[])
  const chunks = Array.from({ length: chunkCount(size) }, (_, at) => ({
    hash: toHex<Hash>(hashes.subarray(at * HASH_BYTES, (at + 1) * HASH_BYTES)),
    size: Math.min(CHUNK_BYTES, size - at * CHUNK_BYTES),
  }))
  return { chunks, isList: false }
}

/** The chunks of some content as far as they are known here, each after the list that names it. */
export function chunksOf(store: ChunkStore, content: Content): { chunks: Chunk[]; isWhole: boolean } {
  const { chunks, isList } = unfold(store, content)
  if (content.size <= CHUNK_BYTES) return { chunks, isWhole: true }
  const list = chunksOf(store, listOf(content)).chunks
  return { chunks: isList ? list : list.concat(chunks), isWhole: !isList }
}

/** What to fetch next. None means that it is all here, or that it was written wrong and never will be. */
export const missingFrom = (store: ChunkStore, content: Content): Chunk[] =>
  unfold(store, content).chunks.filter(({ hash }) => !store.has(hash))

/** The caller owes that nothing is missing. */
export function* readContent(store: ChunkStore, content: Content, secret?: Secret): Generator<Uint8Array> {
  const { chunks, isList } = unfold(store, content)
  for (const { hash, size } of chunks) {
    const chunk = store.get(hash)
    if (!chunk)
      throw new MeshError(
        'content_missing',
        'a part of it was damaged on this disk',
        'Run the command again, and it is fetched anew.',
      )
    const piece = secret ? secret.decrypt(chunk) : chunk
    if (isList || piece?.length !== size)
      throw new MeshError(
        'damaged',
        'its content is not what its entry describes',
        'Ask its author to put it again.',
      )
    yield piece
  }
}
