import type { EntryId, Hash } from '../../log/ids.ts'
import type { Share } from '../share/share.ts'
import type { Addressee } from './cards.ts'
import { pagesIn, type Collector } from './collector.ts'
import type { Lacked } from './manifest.ts'

/** Drops from a box what this peer holds and no other member lacks. Whoever turns out to lack it has it posted again. */
export async function sweep(
  { room, store }: Share,
  { box, letters }: Collector,
  addressees: readonly Addressee[],
  lacked: readonly Lacked[],
): Promise<void> {
  const { ledger, tail } = room.engine.replica
  const seal = Math.min(ledger.head.number, ...addressees.map(({ card }) => card.seal))
  const pages = pagesIn(box)
  const postedSeal = pages.reduce((seal, { from, to }) => (from <= seal ? Math.max(seal, to) : seal), seal)
  const isDelivered = (id: EntryId) =>
    addressees.every(({ held }) => held.has(id)) ||
    (!tail.get(id) && (ledger.find(id)?.seal ?? 0) <= postedSeal)
  const needed = new Set(lacked.flatMap(({ chunks }) => chunks.map(({ hash }) => hash)))
  const spent = {
    page: pages.filter(({ to }) => to <= seal).map(({ name }) => name),
    letter: [...box.listed.letter]
      .filter(([, listed]) => letters.get(listed)?.every(isDelivered))
      .map(([name]) => name),
    chunk: [...box.listed.chunk.keys()].filter(
      (hash) => !needed.has(hash as Hash) && store.has(hash as Hash),
    ),
  }
  if (spent.chunk.length > 0) await store.flush()
  await room.synced()
  for (const kind of ['page', 'letter', 'chunk'] as const) await box.drop(kind, spent[kind])
}
