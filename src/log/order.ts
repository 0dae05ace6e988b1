import TinyQueue from 'tinyqueue'
import { dependenciesOf, type Entry } from './entry.ts'
import { compareText, type EntryId } from './ids.ts'

export const byTimeThenId = (a: Entry, b: Entry) => a.timeMs - b.timeMs || compareText(a.id, b.id)

interface Node {
  readonly entry: Entry
  readonly children: Node[]
  waitingFor: number
}

/** The one order of a set of entries: parents first, otherwise by time, then id (Kahn's algorithm). */
export function inOrder(entries: Iterable<Entry>): Entry[] {
  const nodes = new Map<EntryId, Node>()
  for (const entry of entries) nodes.set(entry.id, { entry, children: [], waitingFor: 0 })

  const ready = new TinyQueue<Node>([], (a, b) => byTimeThenId(a.entry, b.entry))
  for (const node of nodes.values()) {
    for (const id of dependenciesOf(node.entry)) {
      if (nodes.get(id)?.children.push(node)) node.waitingFor++
    }
    if (node.waitingFor === 0) ready.push(node)
  }

  const ordered: Entry[] = []
  for (let node = ready.pop(); node; node = ready.pop()) {
    ordered.push(node.entry)
    for (const child of node.children) if (--child.waitingFor === 0) ready.push(child)
  }
  return ordered
}

/** The entries of a set on which no other entry of it depends. */
export function headsOf(entries: readonly Entry[]): EntryId[] {
  const heads = new Set<EntryId>()
  for (const entry of entries) {
    for (const id of dependenciesOf(entry)) heads.delete(id)
    heads.add(entry.id)
  }
  return [...heads]
}
