import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Entry } from '../../src/log/entry.ts'
import { inOrder } from '../../src/log/order.ts'
import { Tail } from '../../src/log/tail.ts'
import { graphs, node } from './graphs.ts'

const idsOf = (entries: Iterable<Entry>) => Array.from(entries, ({ id }) => id)
const chain = (length: number) => Array.from({ length }, (_, at) => node(at, at + 1, [at - 1]))

function tailOf(entries: readonly Entry[]): Tail {
  const tail = new Tail()
  for (const [at, entry] of entries.entries()) tail.add(entry, at + 1)
  return tail
}

test('the order kept through any adds and seals is the order computed afresh', () => {
  const acts = fc.infiniteStream(fc.tuple(fc.constantFrom('add', 'look', 'look', 'prefix', 'cut'), fc.nat()))
  const property = fc.property(graphs, acts, (graph, stream) => {
    const tail = new Tail()
    let held: Entry[] = []
    for (const [at, entry] of graph.entries()) {
      tail.add(entry, at + 1)
      held.push(entry)
      const [act, die] = stream.next().value as [string, number]
      if (act === 'add') continue
      const ordered = inOrder(held)
      const place = die % held.length
      const cut = inOrder(tail.closureOf(idsOf(ordered.slice(act === 'cut' ? place : 0, place + 1))))
      if (act !== 'look') {
        tail.remove(cut)
        held = held.filter((other) => !cut.includes(other))
      }
      expect(idsOf(tail.order())).toEqual(idsOf(inOrder(held)))
    }
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
})

test('the order stays the same array only while no earlier position changes', () => {
  const tail = tailOf(chain(100))
  const before = tail.order()
  tail.add(node(100, 0, [99]), 101)
  expect(tail.order()).toBe(before)
  const early = node(101, 0)
  tail.add(early, 102)
  expect(tail.order()).not.toBe(before)
  expect(tail.order()[0]).toBe(early)
})

test('an entry that is later than a long stretch still goes before a post-dated one at its start', () => {
  const tail = tailOf([node(-1, 999), ...chain(100)])
  const entry = node(100, 500)
  tail.add(entry, 102)
  expect(tail.order()[0]).toBe(entry)
})

test('an arrival serves as a cursor, even after a seal', () => {
  const entries = chain(5)
  const tail = tailOf(entries)
  tail.remove(entries.slice(0, 2))
  expect(Array.from(tail.since(3), ({ entry }) => entry)).toEqual(entries.slice(3))
  expect([...tail.closureOf(idsOf(entries.slice(3, 4)), 3)]).toEqual(entries.slice(3, 4))
})

test('landmarks lie at doubling distances from the newest', () => {
  const ids = idsOf(chain(10))
  expect(tailOf(chain(10)).landmarks()).toEqual([9, 8, 6, 2].map((at) => ids[at]))
})
