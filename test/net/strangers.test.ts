import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { connect } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { present } from '../../src/invariant.ts'
import { encodeCbor } from '../../src/log/cbor.ts'
import { commitmentTo, scopeOf, signerFromSeed } from '../../src/log/crypto.ts'
import { signEntry } from '../../src/log/entry.ts'
import type { EntryId, PublicKey, RoomId } from '../../src/log/ids.ts'
import { endpointOf } from '../../src/net/address.ts'
import type { Channel } from '../../src/net/channel.ts'
import { JOIN_PROTOCOL } from '../../src/net/join.ts'
import { hello, SYNC_PROTOCOL } from '../../src/net/mesh.ts'
import { Transport } from '../../src/net/transport.ts'
import { Keyring, readSeed } from '../../src/store/keyring.ts'
import { Daemon, eventually, gather, inStep, Peer } from '../peer/stage.ts'

/** A bare libp2p node, with a key of its own unless it is given a member's. */
async function node(seed: Uint8Array = randomBytes(32)): Promise<Transport> {
  const transport = await Transport.start({ seed, key: signerFromSeed(seed).key, listen: [], protocols: {} })
  onTestFinished(() => transport.stop())
  return transport
}

function heardUntilClosed(channel: Channel): Promise<Uint8Array[]> {
  const frames: Uint8Array[] = []
  return new Promise((resolve) =>
    channel.listen({ onFrame: (frame) => frames.push(frame), onBytes() {}, onClose: () => resolve(frames) }),
  )
}

async function room() {
  const [ann, bob] = await gather(new Daemon('ann'), new Peer('bob'))
  const { id } = (await ann.call('room.use', { name: 'team' })).room
  return { ann, bob, id: id as RoomId, addresses: (await ann.status()).listening, pid: await ann.pid() }
}

test("a stranger learns nothing, even with the room's id, and garbage on the port harms nothing", async () => {
  const { ann, bob, id, addresses, pid } = await room()
  const before = await ann.log()
  const stranger = await node()
  const greetings = [encodeCbor({ room: id, instance: 'x' }), randomBytes(100), randomBytes(200_000)]
  for (const protocol of [SYNC_PROTOCOL, JOIN_PROTOCOL]) {
    for (const greeting of greetings) {
      const channel = await stranger.dial(undefined, { addresses }, protocol)
      channel.send(greeting)
      expect(await heardUntilClosed(channel)).toEqual([])
    }
  }
  await expect(stranger.dial(undefined, { addresses }, '/ipfs/id/1.0.0')).rejects.toThrow(/protocol/i)

  const handshake = Buffer.from('\x13/multistream/1.0.0\n\x07/noise\n')
  const garbage = [
    Buffer.from('GET / HTTP/1.1\r\n\r\n'),
    randomBytes(2 ** 20),
    Buffer.concat([handshake, randomBytes(70_000)]),
  ]
  for (const bytes of garbage) {
    const socket = connect(endpointOf(addresses.join()))
    await once(socket.resume().end(bytes), 'close').catch(() => undefined)
  }
  expect(await ann.log()).toEqual(before)
  expect(await bob.call('post', { body: 'still here', wait: true })).toMatchObject({ settled: true })
  expect(await ann.pid()).toBe(pid)
})

test("malformed, forged and foreign entries from a member's peer are dropped, and a good one after them is taken", async () => {
  const { ann, bob, id, addresses, pid } = await room()
  const member = await node(readSeed(join(bob.home, 'peer.key')))
  const channel = await member.dial(undefined, { addresses }, SYNC_PROTOCOL)
  channel.greet({ room: id, instance: 'other' })
  expect(await channel.greeting(hello)).toMatchObject({ room: id })

  const { key, entry: rotation } = await bob.call('key.rotate', { wait: true })
  const bobs = present(
    new Keyring(join(bob.home, 'keys')).signer(commitmentTo(key as PublicKey)),
    "bob's key",
  )
  const signer = rotation as EntryId
  const post = (text: unknown, by = bobs, room = id) =>
    signEntry(
      { signer, parents: [signer], timeMs: Date.now(), kind: 'request', body: { text } },
      by,
      scopeOf('entry', room),
    ).bytes
  const entries = [
    randomBytes(200),
    post(7),
    post('x'.repeat(64 * 1024)),
    post('forged', signerFromSeed(randomBytes(32))),
    post('foreign', bobs, '0'.repeat(64) as RoomId),
    post('good'),
  ]
  for (const tag of [0, 1, 2]) channel.send(Uint8Array.of(tag), randomBytes(100))
  for (const entry of entries)
    channel.send(Uint8Array.of(0), encodeCbor([{ type: 'entries', entries: [entry], pushed: 0 }]))
  await eventually(async () => expect(await bob.posts()).toEqual(['good']))
  await inStep(ann, bob)
  expect(await ann.pid()).toBe(pid)
})
