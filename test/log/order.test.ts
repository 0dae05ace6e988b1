import fc from 'fast-check'
import { expect, test } from 'vitest'
import type { Entry } from '../../src/log/entry.ts'
import { headsOf, inOrder } from '../../src/log/order.ts'
import { graphs, node } from './graphs.ts'

const needs = (entry: Entry, { id }: Entry) => entry.signer === id || entry.parents.includes(id)

function naiveOrder(left: Entry[]): Entry[] {
  const [first] = left
    .filter((entry) => !left.some((other) => needs(entry, other)))
    .sort((a, b) => a.timeMs - b.timeMs || (a.id < b.id ? -1 : 1))
  return first ? [first, ...naiveOrder(left.filter((entry) => entry !== first))] : []
}

test('the order is the naive one, whatever the order of arrival', () => {
  const arrivals = graphs.chain((graph) => fc.shuffledSubarray(graph, { minLength: graph.length }))
  const property = fc.property(arrivals, (entries) => {
    expect(inOrder(entries)).toEqual(naiveOrder(entries))
  })
  fc.assert(property, { seed: 1 })
})

test('no date puts an entry before its parent, or before the entry that introduced its key', () => {
  const [first, child, signed] = [node(0, 9), node(1, 1, [0]), node(2, 0, [], 0)]
  expect(inOrder([signed, child, first])).toEqual([first, signed, child])
})

test('the heads are the entries that nothing needs', () => {
  const property = fc.property(graphs, (graph) => {
    const unneeded = graph.filter((entry) => !graph.some((other) => needs(other, entry)))
    expect(headsOf(graph)).toEqual(unneeded.map(({ id }) => id))
  })
  fc.assert(property, { seed: 1 })
})
