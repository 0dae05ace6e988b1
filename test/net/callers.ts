import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { connect } from 'node:net'
import { onTestFinished } from 'vitest'
import { signerFromSeed } from '../../src/log/crypto.ts'
import type { Endpoint } from '../../src/net/address.ts'
import type { Channel } from '../../src/net/channel.ts'
import { Transport, type TransportOptions } from '../../src/net/transport.ts'

/** A bare libp2p node, with a key of its own unless it is given a member's. */
export async function bareNode({ seed = randomBytes(32), protocols = {} }: Partial<TransportOptions> = {}) {
  const { key } = signerFromSeed(seed)
  const transport = await Transport.start({ seed, key, listen: [], protocols })
  onTestFinished(() => transport.stop())
  return Object.assign(transport, { key })
}

export function heardUntilClosed(channel: Channel): Promise<Uint8Array[]> {
  const frames: Uint8Array[] = []
  return new Promise((resolve) =>
    channel.listen({ onFrame: (frame) => frames.push(frame), onBytes() {}, onClose: () => resolve(frames) }),
  )
}

const HANDSHAKE = Buffer.from('\x13/multistream/1.0.0\n\x07/noise\n')

/** Sends each kind of garbage on a connection of its own, and returns once the other side has closed them all. */
export async function sendGarbage({ host, port }: Endpoint, ...more: Uint8Array[]): Promise<void> {
  const garbage = [
    Buffer.from('GET / HTTP/1.1\r\n\r\n'),
    randomBytes(2 ** 20),
    Buffer.concat([HANDSHAKE, randomBytes(70_000)]),
  ]
  for (const bytes of [...garbage, ...more])
    await once(connect({ host, port }).resume().end(bytes), 'close').catch(() => undefined)
}
