import { randomBytes } from 'node:crypto'
import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { present } from '../../src/invariant.ts'
import { MAX_ENTRY_BYTES, MAX_FRAME_ITEMS, MAX_FRAME_MESSAGES } from '../../src/limits.ts'
import { encodeCbor } from '../../src/log/cbor.ts'
import { commitmentTo, scopeOf } from '../../src/log/crypto.ts'
import { signEntry } from '../../src/log/entry.ts'
import type { EntryId, PublicKey, RoomId } from '../../src/log/ids.ts'
import type { Channel } from '../../src/net/channel.ts'
import { hello, SYNC_PROTOCOL } from '../../src/net/mesh.ts'
import { Keyring, readSeed } from '../../src/store/keyring.ts'
import { bareNode } from '../net/callers.ts'
import type { Peer } from '../peer/stage.ts'

const UNSENT_BYTES = 2 ** 20
const BURST_BYTES = 2000

const frame = (lane: number, content: unknown) => Buffer.concat([Uint8Array.of(lane), encodeCbor(content)])
const times = <T>(length: number, make: () => T) => Array.from({ length }, make)
const push = (entries: Uint8Array[]) => ({ type: 'entries', entries, pushed: 0 })

/** A member's keys, in a program that keeps no bounds of its own. */
export async function flooderFor(member: Peer, chunk: string) {
  const room = (await member.call('room.use', { name: 'team' })).room.id as RoomId
  const rotated = await member.call('key.rotate', { wait: true })
  await member.stop()
  const signer = rotated.entry as EntryId
  const keyring = new Keyring(join(member.home, 'keys'))
  const key = present(keyring.signer(commitmentTo(rotated.key as PublicKey)), 'its key')
  const node = await bareNode({ seed: readSeed(join(member.home, 'peer.key')) })
  const scope = scopeOf('entry', room)

  let written = 0
  const post = (length: number, timeMs = Date.now()) => {
    const body = { text: `${written++}`.padEnd(length, 'x') }
    return signEntry({ signer, parents: [signer], timeMs, kind: 'request', body }, key, scope).bytes
  }
  const forgery = Buffer.concat([key.sign(scope, randomBytes(8)), post(1).subarray(64)])
  const same = (bytes: Uint8Array) => () => bytes
  const floods = {
    'small entries': () => frame(0, [push(times(2000, () => post(1)))]),
    'the largest entries': () => frame(0, [push(times(16, () => post(MAX_ENTRY_BYTES - 200)))]),
    'backdated entries': () => frame(0, [push(times(2000, () => post(1, 0)))]),
    forgeries: same(
      frame(
        0,
        times(MAX_FRAME_MESSAGES, () => push([forgery])),
      ),
    ),
    'too many forgeries': same(
      frame(
        0,
        times(10_000, () => push([forgery])),
      ),
    ),
    'garbage of many items': same(
      frame(
        0,
        times(MAX_FRAME_ITEMS - 1, () => ({})),
      ),
    ),
    'tiny frames': same(Buffer.from([0, 0x80])),
    'requests for chunks': same(frame(2, { type: 'want', hashes: times(256, () => chunk) })),
  }

  async function dial(addresses: string[]): Promise<Channel> {
    const channel = await node.dial(undefined, { addresses }, SYNC_PROTOCOL)
    channel.greet({ room, instance: 'flood' })
    await channel.greeting(hello)
    channel.listen({ onFrame() {}, onBytes() {}, onClose() {} })
    return channel
  }

  /** Sends to each of the peers as fast as any of them reads, and dials again when it is cut off. */
  async function start(kind: keyof typeof floods, victims: string[][]) {
    const channels = await Promise.all(victims.map(dial))
    let [sent, isStopped] = [0, false]
    const run = async () => {
      for (; !isStopped; await pause(1)) {
        for (const [at, addresses] of victims.entries())
          if (channels[at]?.isClosed)
            channels[at] = await dial(addresses).catch(() => channels[at] as Channel)
        const ready = channels.filter((channel) => channel['stream'].writeBufferLength < UNSENT_BYTES)
        if (ready.length === 0) continue
        const next = floods[kind]()
        for (const channel of ready)
          for (let size = 0; size < BURST_BYTES; size += next.length) channel.send(next)
        sent++
      }
      for (const channel of channels) channel.abort()
    }
    const running = run()
    return { sent: () => sent, stop: () => ((isStopped = true), running) }
  }

  return { kinds: Object.keys(floods) as (keyof typeof floods)[], start }
}
