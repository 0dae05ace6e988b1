import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { present } from '../../src/invariant.ts'
import { encodeCbor } from '../../src/log/cbor.ts'
import { commitmentTo, scopeOf, signerFromSeed } from '../../src/log/crypto.ts'
import { signEntry } from '../../src/log/entry.ts'
import type { EntryId, PublicKey, RoomId } from '../../src/log/ids.ts'
import { endpointOf } from '../../src/net/address.ts'
import { JOIN_PROTOCOL } from '../../src/net/join.ts'
import { hello, SYNC_PROTOCOL } from '../../src/net/mesh.ts'
import { Keyring, readSeed } from '../../src/store/keyring.ts'
import { Daemon, eventually, gather, inStep, Peer } from '../peer/stage.ts'
import { bareNode, heardUntilClosed, sendGarbage } from './callers.ts'

async function room() {
  const [ann, bob] = await gather(new Daemon('ann'), new Peer('bob'))
  const { id } = (await ann.call('room.use', { name: 'team' })).room
  return { ann, bob, id: id as RoomId, addresses: (await ann.status()).listening, pid: await ann.pid() }
}

test("a stranger learns nothing, even with the room's id, and garbage on the port harms nothing", async () => {
  const { ann, bob, id, addresses, pid } = await room()
  const before = await ann.log()
  const stranger = await bareNode()
  const greetings = [encodeCbor({ room: id, instance: 'x' }), randomBytes(100), randomBytes(200_000)]
  for (const protocol of [SYNC_PROTOCOL, JOIN_PROTOCOL]) {
    for (const greeting of greetings) {
      const channel = await stranger.dial(undefined, { addresses }, protocol)
      channel.send(greeting)
      expect(await heardUntilClosed(channel)).toEqual([])
    }
  }
  await expect(stranger.dial(undefined, { addresses }, '/ipfs/id/1.0.0')).rejects.toThrow(/protocol/i)

  await sendGarbage(endpointOf(addresses.join()))
  expect(await ann.log()).toEqual(before)
  expect(await bob.call('post', { body: 'still here', wait: true })).toMatchObject({ settled: true })
  expect(await ann.pid()).toBe(pid)
})

test("malformed, forged and foreign entries from a member's peer are dropped, and a good one after them is taken", async () => {
  const { ann, bob, id, addresses, pid } = await room()
  const member = await bareNode({ seed: readSeed(join(bob.home, 'peer.key')) })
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
