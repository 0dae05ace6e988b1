import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { rmSync, writeFileSync } from 'node:fs'
import { connect, createServer, type AddressInfo } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { rendezvous } from '../../relay/rendezvous.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { decodeLink } from '../../src/net/invite-link.ts'
import { shownRelay } from '../../src/net/relay-address.ts'
import { bytesAt } from '../api/sharer.ts'
import { eventually, found, inStep, pause, Peer, refusal, resume, scratch } from '../peer/stage.ts'
import { bareNode } from './callers.ts'
import { TestRelay } from './relay-stage.ts'

/** A peer that nobody can dial, as behind a NAT. */
async function hidden(name: string): Promise<Peer> {
  const peer = new Peer(name)
  await peer.call('init', { name })
  await peer.call('net.direct', { state: 'off' })
  return peer
}

async function throughRelays(...addresses: string[]) {
  const [ann, bob] = await Promise.all([hidden('ann'), hidden('bob')])
  await found(ann)
  for (const address of addresses) await ann.call('net.relay.add', { address })
  await bob.join(ann)
  return { ann, bob }
}

const reached = (peer: Peer, way: object) =>
  eventually(async () => expect((await peer.status()).peers).toMatchObject([way]))

test('a link carries its relay, by name, over WebSocket and with its token, and join remembers it', async () => {
  const relay = await TestRelay.start({ token: 'open-sesame' })
  // With a capital it is looked up like any other name.
  const { ann, bob } = await throughRelays(`ws://Localhost:${relay.port}/token/open-sesame`)
  await bob.stop()
  await bob.call('post', { body: 'hello', wait: true })
  await inStep(ann, bob)
  const status = await bob.status()
  const address = `/dns/Localhost/tcp/${relay.port}/ws`
  expect(status).toMatchObject({
    relays: [{ address, connected: true }],
    peers: [{ via: 'relay', relay: address, addresses: [] }],
  })
  expect(JSON.stringify(status)).not.toContain('sesame')
})

test("a relay that came with one room's link is in neither the invites nor the codes of another", async () => {
  const relay = await TestRelay.start({ token: 'open-sesame', services: [rendezvous] })
  const { ann, bob } = await throughRelays(relay.address)
  await ann.call('role', { name: 'bob', role: 'owner', wait: true })
  await inStep(ann, bob)
  const relaysInLink = async () => decodeLink((await bob.call('invite', {})).link).relays
  expect(await relaysInLink()).toEqual([relay.address])

  await bob.call('net.direct', { state: 'on' })
  await bob.call('room.create', { name: 'private' })
  const { link, code = '', codeReach } = await bob.call('invite', { code: true })
  expect(decodeLink(link).relays).toEqual([])
  expect(codeReach).toEqual(['machine'])
  expect(await refusal(ann.call('join', { link: code, relay: relay.address }))).toBe('code_unknown')
  expect(await bob.status()).toMatchObject({ relays: [], mail: [] })

  await bob.call('net.relay.add', { address: relay.address })
  expect(await relaysInLink()).toEqual([relay.address])
})

test('peers come back to a relay that was down when they started, and to one that restarts', async () => {
  const relay = await TestRelay.start()
  const { ann, bob } = await throughRelays(relay.address)
  await Promise.all([relay.stop(), ann.stop(), bob.stop()])
  for (let round = 0; round < 2; round++) {
    for (const peer of [ann, bob])
      await eventually(async () => expect(await peer.findings()).toContain('relay_unreachable'))
    await bob.call('post', { body: `round ${round}` })
    await relay.restart()
    await inStep(ann, bob)
    await relay.stop()
  }
  expect(await ann.posts()).toEqual(['round 0', 'round 1'])
})

test('a relay that sees more reconnects than it has places still has one for each peer', async () => {
  const relay = await TestRelay.start({ maxPeers: 2 })
  const { ann, bob } = await throughRelays(relay.address)
  const cy = await hidden('cy')
  expect(await refusal(cy.call('net.relay.add', { address: relay.address }))).toBe('relay_refused')
  // It would try again within seconds, and take the free place.
  await cy.stop()

  await pause(bob)
  // More than the 15 reservations that libp2p would keep for hours.
  for (let visit = 0; visit < 20; visit++) {
    await eventually(async () => expect(await relay.health()).toMatchObject({ peers: 1 }))
    const visitor = await bareNode()
    await (await visitor.withRelays()).reach(relay.address)
    await visitor.stop()
  }
  await resume(bob)
  await bob.call('post', { body: 'back', wait: true })
  await reached(ann, { via: 'relay' })
})

/** A line to a port that breaks whenever it has brought `everyBytes` to one caller. */
async function brittleLine(port: number, everyBytes: number) {
  const line = { port: 0, bytes: 0, breaks: 0 }
  const server = createServer((near) => {
    const far = connect(port, '127.0.0.1')
    near.pipe(far).pipe(near)
    for (const end of [near, far]) {
      end.on('error', () => undefined)
      end.on('close', () => [near, far].map((socket) => socket.destroy()))
    }
    far.on('data', ({ length }) => {
      line.bytes += length
      if (far.bytesRead > everyBytes && !far.destroyed && far.destroy()) line.breaks++
    })
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void server.close())
  return Object.assign(line, { port: (server.address() as AddressInfo).port })
}

test('a circuit has no limit of its own, and a transfer that is cut goes on from where it was', async () => {
  const relay = await TestRelay.start()
  const content = randomBytes(12e6)
  const line = await brittleLine(relay.port, content.length * 0.6)
  const { ann, bob } = await throughRelays(`127.0.0.1:${line.port}`)
  const local = join(scratch(), 'big')
  writeFileSync(local, content)
  await ann.call('fs.put', { local })
  await inStep(ann, bob)
  await bob.call('fs.status', { wait: true })
  expect(sha256(await bytesAt(bob, 'big'))).toBe(sha256(content))
  expect(line.breaks).toBe(1)
  expect(line.bytes).toBeLessThan(content.length * 1.2)
})

test('peers that met through a relay move to a direct connection, and leave the circuit', async () => {
  const relay = await TestRelay.start()
  const { ann, bob } = await throughRelays(relay.address)
  await Promise.all([ann, bob].map((peer) => peer.call('net.direct', { state: 'on' })))
  await reached(bob, { via: 'direct', relay: null })
  await eventually(async () => expect(await relay.health()).toEqual({ ok: true, peers: 2, circuits: 0 }))
  await relay.stop()
  expect(await bob.call('post', { body: 'direct', wait: true })).toMatchObject({ settled: true })
})

test('with two relays either may go, and one that is removed is left', async () => {
  const relays = await Promise.all([TestRelay.start(), TestRelay.start()])
  const { ann, bob } = await throughRelays(...relays.map(({ address }) => address))
  const used = (await bob.status()).peers[0]?.relay
  const [first, second] = shownRelay(relays[0].address) === used ? relays : [relays[1], relays[0]]
  await first.stop()
  await reached(bob, { relay: shownRelay(second.address) })

  const address = `127.0.0.1:${second.port}`
  await bob.call('net.relay.remove', { address })
  await reached(ann, { connected: false })
  await eventually(async () => expect(await second.health()).toMatchObject({ peers: 1 }))
  expect(await refusal(bob.call('net.relay.remove', { address }))).toBe('bad_address')
})

test('a failed join says at which step it failed, and remembers nothing', async () => {
  const relay = await TestRelay.start()
  const [ann, bob] = await Promise.all([hidden('ann'), hidden('bob')])
  await (await found(ann)).call('net.relay.add', { address: relay.address })
  const { link, reach } = await ann.call('invite', {})
  expect(reach).toBe('relay')
  async function fails(code: string, step: string): Promise<void> {
    const message = expect.stringContaining(step) as string
    // The first try may still find the connection from before.
    await eventually(() => expect(bob.call('join', { link })).rejects.toMatchObject({ code, message }))
  }

  await pause(ann)
  await fails('unreachable', 'answered, but the peer is not connected to it')
  await relay.restart({ token: 'since-then' })
  await fails('relay_refused', 'asks for an access token')
  await relay.stop()
  await fails('relay_unreachable', 'nothing listens there')
  rmSync(join(relay.data, 'relay.key'))
  await relay.restart()
  await fails('relay_refused', 'has another identity')
  await bob.call('room.create', { name: 'own' })
  expect((await bob.status()).relays).toEqual([])

  await resume(ann)
  await ann.call('net.relay.add', { address: relay.address })
  await bob.call('join', { link, relay: relay.address })
  expect((await bob.status()).relays).toMatchObject([{ connected: true }])
})
