import { randomUUID } from 'node:crypto'
import type { Chunk } from '../../files/content.ts'
import { present } from '../../invariant.ts'
import { MAX_SEAL_BYTES } from '../../limits.ts'
import { encodeCbor } from '../../log/cbor.ts'
import type { Entry } from '../../log/entry.ts'
import type { Hash } from '../../log/ids.ts'
import type { Share } from '../share/share.ts'
import { inBatches } from './batches.ts'
import type { Kind } from './box.ts'
import type { Addressee } from './cards.ts'
import { numberOf, pageName, pagesIn, type Collector, type Page } from './collector.ts'
import type { Roll } from './roll.ts'

/** A parcel before it is encrypted. */
export type Piece = [kind: Kind, name: string, body: Uint8Array]

/** Something that absent members lack and a box does not have. It is read only as far as it is posted. */
export interface Owed {
  /** Stays the same until someone posts the first of it. */
  readonly first: string
  readonly pieces: Iterable<Piece>
}

/** The settled history after a seal, less the pages that are there. */
export function owedPages({ room }: Share, { box }: Collector, after: number): Owed | undefined {
  const { ledger } = room.engine.replica
  const { number } = ledger.head
  // A page of another history covers nothing. If the last of a stretch is ours, so are those that lead to it.
  const isOurs = ({ to, hash }: Page) => to <= number && ledger.hashAt(to) === hash
  const pages = pagesIn(box).filter(({ to }) => to <= number)
  const nextGap = (start: number): number => {
    let seal = start
    let last: Page | undefined
    for (const page of pages) if (page.from <= seal && page.to > seal) seal = (last = page).to
    if (!last || isOurs(last)) return seal
    pages.splice(pages.indexOf(last), 1)
    return nextGap(start)
  }
  function* pieces(start: number): Generator<Piece> {
    for (let from = start; from < number;) {
      const blocks = ledger.blocksAfter(from)
      const to = from + blocks.length
      yield ['page', pageName(from, to, present(ledger.hashAt(to), 'a seal')), encodeCbor(blocks)]
      from = nextGap(to)
    }
  }
  const start = nextGap(after)
  return start < number ? { first: String(start), pieces: pieces(start) } : undefined
}

/** The provisional entries that one of them lacks, less those in any member's letter. */
export function owedLetters(
  { room }: Share,
  { box, letters }: Collector,
  absent: readonly Addressee[],
  roll: Roll,
): Owed | undefined {
  const posted = new Set([...box.listed.letter.values()].flatMap((listed) => letters.get(listed) ?? []))
  const entries = Array.from(room.engine.replica.tail.since(0), ({ entry }) => entry).filter(
    ({ id }) => !posted.has(id) && absent.some(({ held }) => !held.has(id)),
  )
  let number = [...box.listed.letter.keys()].reduce((last, name) => Math.max(last, numberOf(name)), 0)
  function* pieces(): Generator<Piece> {
    for (const batch of inBatches(entries, ({ bytes }: Entry) => bytes.length, MAX_SEAL_BYTES, Infinity)) {
      const letter = roll.sign(encodeCbor(batch.map(({ bytes }) => bytes)))
      yield ['letter', `${++number}/${randomUUID()}`, encodeCbor(letter)]
    }
  }
  return entries[0] && { first: entries[0].id, pieces: pieces() }
}

/** Those of some chunks that are here and not there. Another member may post some meanwhile. */
export function owedChunks({ store }: Share, { box }: Collector, chunks: readonly Chunk[]): Owed | undefined {
  const isOwed = (hash: Hash) => !box.listed.chunk.has(hash) && store.has(hash)
  function* pieces(): Generator<Piece> {
    for (const hash of new Set(chunks.map(({ hash }) => hash))) {
      const chunk = isOwed(hash) ? store.get(hash) : undefined
      if (chunk) yield ['chunk', hash, chunk]
    }
  }
  const first = chunks.find(({ hash }) => isOwed(hash))?.hash
  return first && { first, pieces: pieces() }
}
