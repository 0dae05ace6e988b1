import { once } from 'node:events'
import { connect } from 'node:net'
import { createInterface } from 'node:readline'
import { RELAY_V2_HOP_CODEC } from '@libp2p/circuit-relay-v2'
import { multiaddr } from '@multiformats/multiaddr'
import { expect, onTestFinished, test } from 'vitest'
import { present } from '../../src/invariant.ts'
import { MAX_UNSENT_BYTES } from '../../src/limits.ts'
import type { Channel } from '../../src/net/channel.ts'
import { parseRelay, relayAddressOf, relayOf, shownRelay } from '../../src/net/relay-address.ts'
import { built, eventually, launch, run, scratch } from '../peer/stage.ts'
import { bareNode, heardUntilClosed, sendGarbage } from './callers.ts'
import { TestRelay } from './relay-stage.ts'

const ID = '12D3KooWD3eckifWpRn9wQpMG9R9hX3sD158z7EqHWmweQAJU5SA'
/** Circuit relay v2's request for a reservation. */
const RESERVE = Uint8Array.of(2, 8, 0)

test('an address of a relay has one spelling, however it is typed', () => {
  const spellings = {
    'relay1:4790': '/dns/relay1/tcp/4790',
    ' [2001:db8::1]:4790 ': '/ip6/2001:db8::1/tcp/4790',
    'wss://relay.example.org/': '/dns/relay.example.org/tcp/443/tls/ws',
    'ws://192.0.2.7:8080': '/ip4/192.0.2.7/tcp/8080/ws',
    [`/dns4/example.org/tcp/443/wss/p2p/${ID}/token/abcd-1234`]: `/dns/example.org/tcp/443/tls/ws/p2p/${ID}/token/abcd-1234`,
  }
  for (const [typed, stored] of Object.entries(spellings))
    expect([relayOf(typed), relayOf(stored)]).toEqual([stored, stored])
  const cutShort = `/ip4/192.0.2.7/tcp/1/p2p/${ID.slice(0, -1)}`
  for (const typed of ['example.org', '300.1.1.1:1', 'a:1/token/short', 'http://a:1', 'a;b:1', cutShort])
    expect(parseRelay(typed)).toBeUndefined()
})

test('mesh-relay prints a ready line, keeps its identity, and stops cleanly with peers connected', async () => {
  const data = scratch()
  async function start(...flags: string[]) {
    const child = launch([built('mesh-relay.js'), '--listen', '127.0.0.1:0', '--data', data, ...flags])
    const [line] = (await once(createInterface(child.stdout), 'line')) as [string]
    return { child, address: line.replace(/^mesh net relay add /, '') }
  }
  const { child, address } = await start()
  const { id, port } = relayAddressOf(address)
  await (await (await bareNode()).withRelays()).reach(address)
  expect(
    await run([built('mesh-relay.js'), '--listen', `127.0.0.1:${port}`, '--data', scratch()]),
  ).toMatchObject({
    exit: 4,
    err: expect.stringContaining('another program listens there') as string,
  })
  child.kill('SIGTERM')
  expect(await once(child, 'exit')).toEqual([0, null])

  const again = await start('--announce', 'wss://relay.example.org', '--token', 'open-sesame')
  expect(again.address).toBe(`/dns/relay.example.org/tcp/443/tls/ws/p2p/${id}/token/open-sesame`)
})

test('without the token there is no circuit and no service', async () => {
  let served = 0
  const service = () => ({
    protocols: { '/test': (channel: Channel) => channel.greet(++served) },
    close() {},
  })
  const relay = await TestRelay.start({ token: 'open-sesame', services: [service] })
  const stranger = await bareNode()
  for (const token of ['', '/token/wrong-token'])
    await expect(
      (await stranger.withRelays()).reach(`127.0.0.1:${relay.port}${token}`),
    ).rejects.toMatchObject({
      code: 'relay_refused',
    })

  const { node } = await bareNode()
  const connection = await node.dial(multiaddr(shownRelay(relay.address)))
  async function answerTo(protocol: string): Promise<unknown> {
    const stream = await connection.newStream(protocol)
    stream.send(RESERVE)
    for await (const answer of stream) return answer
    throw new Error('closed without an answer')
  }
  await expect(answerTo(RELAY_V2_HOP_CODEC)).rejects.toThrow(/reset|closed/)
  await expect(answerTo('/test')).rejects.toThrow(/reset|closed/)
  expect(served).toBe(0)

  await (await stranger.withRelays()).open(relay.address, '/test')
  await eventually(() => expect(served).toBe(1))
})

test("garbage and idle callers on the relay's port keep no peer out", async () => {
  const relay = await TestRelay.start()
  const upgrade = `GET / HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ${'A'.repeat(22)}==\r\n\r\n`
  const hugeFrame = Uint8Array.of(0x82, 0xff, 0, 0, 0, 1, 0, 0, 0, 0, 1, 2, 3, 4)
  await sendGarbage(relayAddressOf(relay.address), Buffer.concat([Buffer.from(upgrade), hugeFrame]))

  let dropped = 0
  for (let caller = 0; caller < 300; caller++) {
    const socket = connect(relay.port, '127.0.0.1').on('error', () => undefined)
    onTestFinished(() => void socket.destroy())
    await once(
      socket.resume().on('close', () => dropped++),
      'connect',
    )
  }
  await (await (await bareNode()).withRelays()).reach(relay.address)
  await eventually(() => expect(dropped).toBe(300 + 1 - 256))
  expect(await relay.health()).toEqual({ ok: true, peers: 1, circuits: 0 })
})

/** A circuit, with the stream that carries it at each end. */
async function circuit() {
  const relay = await TestRelay.start()
  const [caller, called] = [
    await bareNode(),
    await bareNode({ protocols: { '/test': () => Promise.resolve() } }),
  ]
  const sessions = await Promise.all(
    [caller, called].map(async (node) => (await node.withRelays()).reach(relay.address)),
  )
  const channel = await caller.dial(called.key, { relays: [relay.address] }, '/test')
  const [hop, stop] = sessions.map(({ connection }) => connection.streams.at(-1))
  return { relay, channel, hop: present(hop, 'a hop stream'), stop: present(stop, 'a stop stream') }
}

test('a circuit whose reader takes nothing is cut, and not buffered without end', async () => {
  const { relay, channel, hop, stop } = await circuit()
  stop.pause()
  let sentBytes = 0
  const piece = new Uint8Array(2 ** 20)
  for (; hop.status === 'open' && sentBytes < 4 * MAX_UNSENT_BYTES; sentBytes += piece.length)
    if (!hop.send(piece)) await hop.onDrain().catch(() => undefined)
  expect(sentBytes).toBeGreaterThan(MAX_UNSENT_BYTES)
  expect(sentBytes).toBeLessThan(2 * MAX_UNSENT_BYTES)
  await heardUntilClosed(channel)
  expect(await relay.health()).toMatchObject({ peers: 2, circuits: 0 })
})

test('a circuit that one end closes and the other then resets gives up its place', async () => {
  const { relay, hop, stop } = await circuit()
  hop.close = async () => hop.abort(new Error('gone'))
  await stop.close()
  await eventually(async () => expect(await relay.health()).toMatchObject({ peers: 2, circuits: 0 }))
})
