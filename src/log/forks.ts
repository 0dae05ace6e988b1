import { dependenciesOf, type Entry } from './entry.ts'
import type { EntryId } from './ids.ts'

/** The signers of entries, in order, that wrote one without having seen their own previous one. */
export function forkedSigners(entries: readonly Entry[]): Set<EntryId> {
  const indexOf = new Map(entries.map(({ id }, index) => [id, index]))
  const latest = new Map<EntryId, number>()
  const forked = new Set<EntryId>()

  const descends = (from: number, ancestor: number) => {
    const reached = new Set([from])
    for (const index of reached) {
      for (const id of dependenciesOf(entries[index] as Entry)) {
        const parent = indexOf.get(id) ?? -1
        if (parent === ancestor) return true
        if (parent > ancestor) reached.add(parent)
      }
    }
    return false
  }

  for (const [index, { signer }] of entries.entries()) {
    if (!signer || forked.has(signer)) continue
    const previous = latest.get(signer)
    if (previous !== undefined && !descends(index, previous)) forked.add(signer)
    latest.set(signer, index)
  }
  return forked
}
