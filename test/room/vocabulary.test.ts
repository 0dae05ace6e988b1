import { expect, test } from 'vitest'
import { MAX_LEASE_MS } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import type { EntryId } from '../../src/log/ids.ts'
import { FOUNDING, isWellFormed } from '../../src/room/performatives.ts'
import { keysOf, peerOf } from './story.ts'

const id = sha256<EntryId>('entry')
const draft = { signer: id, parents: [], timeMs: 0, kind: 'claim', body: { task: id } }

test.each([
  ['an unknown performative', 'steal', {}],
  ['a performative that an object would inherit', 'constructor', {}],
  ['no body', 'claim', null],
  ['a field too many', 'claim', { task: id, fence: 1 }],
  ['a __proto__ field', 'claim', JSON.parse(`{"task":"${id}","__proto__":{}}`) as unknown],
  ['a task by its ref', 'claim', { task: 'fix' }],
  ['an id in capitals', 'claim', { task: id.toUpperCase() }],
  ['a lease of no length', 'claim', { task: id, leaseMs: 0 }],
  ['a lease over the limit', 'claim', { task: id, leaseMs: MAX_LEASE_MS + 1 }],
  ['a delivery without evidence', 'deliver', { task: id, claim: id, artifact: '' }],
  ['a rejection without a reason', 'reject', { task: id, delivery: id }],
  ['an agent with a role', 'agent.add', { name: 'bot', role: 'owner', ...keysOf('bot') }],
])('%s is malformed', (_, kind, body) => {
  expect(isWellFormed({ ...draft, kind, body })).toBe(false)
})

test('the first entry alone has no signer, and it has no parents', () => {
  const body = { room: 'demo', name: 'ann', peer: peerOf('ann'), ...keysOf('ann') }
  const first = { ...draft, signer: null, kind: FOUNDING, body }
  expect([first, draft].map(isWellFormed)).toEqual([true, true])
  const others = [
    { ...first, signer: id },
    { ...first, parents: [id] },
    { ...draft, signer: null },
  ]
  expect(others.filter(isWellFormed)).toEqual([])
})
