import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'
import { expect, onTestFinished, test } from 'vitest'
import { endpointOf } from '../../src/net/address.ts'
import { eventually, found, inStep, pause, gather, Peer, refusal, resume, twoPeers } from '../peer/stage.ts'

/** Another program, which hangs up on every caller. */
async function squat(port = 0): Promise<string> {
  const server = createServer((socket) => socket.destroy())
  await once(server.listen(port, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return `127.0.0.1:${(server.address() as AddressInfo).port}`
}

async function listening(peer: Peer): Promise<string[]> {
  await resume(peer)
  return (await peer.status()).listening
}

test('a peer listens on loopback only, and keeps the addresses that its user adds', async () => {
  const ann = await found(new Peer('ann'))
  const own = await listening(ann)
  expect(own).toEqual([expect.stringMatching(/^\/ip4\/127\.0\.0\.1\/tcp\/\d+$/)])
  const both = (await ann.call('net.listen', { address: 'localhost:0' })).listening
  await ann.stop()
  expect((await listening(ann)).sort()).toEqual(both.sort())
  const [added = ''] = both.filter((address) => !own.includes(address))
  expect(await ann.call('net.listen', { address: added, remove: true })).toEqual({ listening: own })

  expect(await refusal(ann.call('net.listen', { address: await squat() }))).toBe('cannot_listen')
  expect(await refusal(ann.call('net.listen', { address: '127.0.0.1:99999' }))).toBe('bad_address')
  expect(await listening(ann)).toEqual(own)
})

test('peers that both lost their ports find each other by net dial', async () => {
  const [ann, bob] = await twoPeers()
  const old = [...(await listening(ann)), ...(await listening(bob))]
  await Promise.all([ann.stop(), bob.stop()])
  const [squatted = ''] = await Promise.all(old.map((address) => squat(endpointOf(address).port)))
  const [address = ''] = await listening(ann)
  expect(await bob.findings()).toEqual(['no_majority'])
  expect(await refusal(bob.call('net.dial', { address: squatted }))).toBe('unreachable')
  const [strangers = ''] = await listening(await found(new Peer('eve')))
  expect(await refusal(bob.call('net.dial', { address: strangers }))).toBe('not_member')
  expect(await bob.call('net.dial', { address })).toEqual({ peer: 'ann' })
  await inStep(ann, bob)
})

test('a pause outlasts a restart, and the others reconnect without help after it', async () => {
  const [ann, bob] = await twoPeers()
  await pause(ann)
  await ann.stop()
  await bob.call('post', { body: 'meanwhile' })
  expect(await ann.findings()).toEqual(['paused'])
  expect(await ann.status()).toMatchObject({ paused: true, listening: [], peers: [{ connected: false }] })
  await resume(ann)
  await eventually(async () => expect(await ann.posts()).toEqual(['meanwhile']))
})

test('a joiner finds a voter that slept through its join, with the founder gone', async () => {
  const [ann, bob] = await gather(new Peer('ann'), new Peer('bob'))
  await bob.stop()
  const cy = new Peer('cy')
  await cy.call('init', { name: 'cy' })
  await cy.join(ann)
  await ann.stop()
  await bob.status()
  expect(await cy.call('post', { body: 'two of three', wait: true })).toMatchObject({ settled: true })
})
