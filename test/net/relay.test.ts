import { expect, test } from 'vitest'
import { eventually, found, inStep, Peer } from '../peer/stage.ts'
import { TestRelay } from './relay-stage.ts'

/** A peer that nobody can dial, as behind a NAT. */
async function hidden(name: string): Promise<Peer> {
  const peer = new Peer(name)
  await peer.call('init', { name })
  await peer.call('net.direct', { state: 'off' })
  return peer
}

async function throughRelay(relay: TestRelay) {
  const [ann, bob] = await Promise.all([hidden('ann'), hidden('bob')])
  await found(ann)
  await ann.call('net.relay.add', { address: relay.address })
  await bob.join(ann)
  return { ann, bob }
}

const reached = (peer: Peer, via: string | null) =>
  eventually(async () => expect((await peer.status()).peers).toMatchObject([{ via }]))

test('a link carries its relay, and join remembers it', async () => {
  const relay = await TestRelay.start()
  const { ann, bob } = await throughRelay(relay)
  await bob.stop()
  await bob.call('post', { body: 'hello', wait: true })
  await inStep(ann, bob)
  const address = `/ip4/127.0.0.1/tcp/${relay.port}`
  expect(await bob.status()).toMatchObject({
    relays: [{ address, connected: true }],
    peers: [{ via: 'relay', relay: address, addresses: [] }],
  })
  await reached(ann, 'relay')
})
