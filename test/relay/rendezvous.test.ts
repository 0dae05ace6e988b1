import { expect, onTestFinished, test, vi } from 'vitest'
import { rendezvous, RendezvousTable } from '../../relay/rendezvous.ts'
import { MAX_CODES } from '../../src/limits.ts'
import type { PublicKey } from '../../src/log/ids.ts'
import { rendezvousOf } from '../../src/net/code/code.ts'
import { HOLD_MS } from '../../src/net/code/rendezvous.ts'
import { codeOf, newcomer, onAMachineOfItsOwn, outcomeOf, restart } from '../api/coder.ts'
import { TestRelay } from '../net/relay-stage.ts'
import { eventually, found, numbered, Peer } from '../peer/stage.ts'

const key = (name: string) => name as PublicKey
const HOST = '192.0.2.1'

test('a code works through a relay, which sees two characters of it, also after either has restarted', async () => {
  onAMachineOfItsOwn()
  const asked = vi.spyOn(RendezvousTable.prototype, 'answer')
  onTestFinished(() => asked.mockRestore())
  const relay = await TestRelay.start({ services: [rendezvous], token: 'open-sesame' })
  const [ann, bob, cy, dee] = await Promise.all([
    found(new Peer('ann')),
    newcomer('bob'),
    newcomer('cy'),
    newcomer('dee'),
  ])
  await ann.call('net.relay.add', { address: relay.address })
  const { code, codeReach, codeRelay } = await codeOf(ann, { uses: 3 })
  expect([codeReach, codeRelay]).toEqual([['machine', 'relay'], relay.address])
  expect(await outcomeOf(bob, code, relay.address.replace('sesame', 'barley'))).toMatch(/^relay_refused/)
  expect(await outcomeOf(bob, code, relay.address)).toBe('joined team')
  expect((await bob.status()).relays).toMatchObject([{ connected: true }])

  await relay.stop()
  expect(await outcomeOf(cy, code, relay.address)).toMatch(/^relay_unreachable/)
  await restart(ann)
  await relay.restart()
  await eventually(async () => expect(await outcomeOf(cy, code, relay.address)).toBe('joined team'))

  onAMachineOfItsOwn()
  await dee.call('net.relay.add', { address: relay.address })
  expect(await outcomeOf(dee, code)).toBe('joined team')
  const requests = new Set(asked.mock.calls.map(([, , request]) => JSON.stringify(request)))
  expect(requests).toEqual(
    new Set([`{"find":"${rendezvousOf(code)}"}`, `{"hold":["${rendezvousOf(code)}"]}`]),
  )
})

test('a rendezvous keeps its first three inviters, until they hold others or stop renewing', () => {
  const table = new RendezvousTable()
  const hold = (name: string, hold: string[], nowMs = 0) => table.answer(key(name), HOST, { hold }, nowMs)
  const find = (nowMs: number) => table.answer(key('joiner'), HOST, { find: 'K7' }, nowMs)
  for (const name of ['ann', 'bob', 'cy']) expect(hold(name, ['K7', 'K7'])).toEqual({ held: ['K7'] })
  expect(hold('dee', ['K7', 'K8'])).toEqual({ held: ['K8'] })
  hold('ann', ['K9'])
  hold('bob', ['K7'], 1)
  expect(find(1)).toEqual({ inviters: ['cy', 'bob'] })
  expect(find(HOLD_MS)).toEqual({ inviters: ['bob'] })
})

test('one address holds and finds only so much, however many keys it has', () => {
  const table = new RendezvousTable()
  const held = numbered('key', 5).map((name) =>
    table.answer(key(name), HOST, { hold: numbered(name, MAX_CODES) }, 0),
  )
  expect(held.map((answer) => Object.values(answer).flat().length)).toEqual([64, 64, 64, 64, 0])
  const find = (host: string) => table.answer(key(host), host, { find: 'K7' }, 0)
  expect(numbered('2001:db8::', 130).map(find).indexOf('busy')).toBe(120)
  expect([find('2001:db8:0:0:1:2:3:4'), find('2001:db8:0:1::1')]).toEqual(['busy', { inviters: [] }])
})
