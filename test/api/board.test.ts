import { expect, test } from 'vitest'
import type { Input } from '../../src/api/operations.ts'
import { CARDS_AT_ONCE, type Column } from '../../src/api/specs/page.ts'
import { found, numbered, Peer, refusal } from '../peer/stage.ts'

test('the board puts ready and urgent tasks first and the latest finished first, and searches all of them', async () => {
  const ann = await found(new Peer('ann'))
  await ann.call('agent.add', { name: 'builder' })
  const old = numbered('old-', CARDS_AT_ONCE + 2)
  const operations = old.flatMap((ref) => [
    { op: 'announce', ref, body: `${'long '.repeat(100)}Über ${ref}.` },
    { op: 'cancel', ref },
  ])
  await ann.call('batch', { operations })
  await ann.announce('plain')
  await ann.announce('blocked', { dependsOn: 'plain', priority: 9 })
  await ann.announce('urgent', { priority: 5 })
  await ann.announce('held')
  await ann.call('claim', { ref: 'held', as: 'builder' })
  const refsIn = async (column: Column, input: Input<'page.board'> = {}) =>
    (await ann.call('page.board', input))[column].shown.map(({ ref }) => ref)

  expect(await refsIn('open')).toEqual(['urgent', 'plain', 'blocked'])
  expect(await refsIn('finished')).toEqual(old.slice(2).reverse())
  expect(await refsIn('finished', { finished: 1000 })).toEqual(['old-1', 'old-0'])
  expect(await refsIn('finished', { search: 'OLD-1. u\u0308ber' })).toEqual(['old-1'])
  expect(await refsIn('claimed', { search: 'builder' })).toEqual(['held'])
  expect(await refsIn('claimed', { mine: true, as: 'builder' })).toEqual(['held'])
  expect(await refsIn('open', { mine: true, as: 'builder' })).toEqual([])
})

test('a verdict on the delivery that was seen does not fall on a later one', async () => {
  const ann = await found(new Peer('ann'))
  await ann.announce('fix')
  const deliver = async (artifact: string) => {
    await ann.call('claim', { ref: 'fix' })
    return (await ann.call('deliver', { ref: 'fix', artifact })).entry
  }
  const first = await deliver('one')
  await ann.call('reject', { ref: 'fix', body: 'no', delivery: first })
  const second = await deliver('two')
  expect(await refusal(ann.call('accept', { ref: 'fix', delivery: first }))).toBe('stale_delivery')
  expect((await ann.call('accept', { ref: 'fix', delivery: second.slice(0, 8) })).task.state).toBe('DONE')
})
