import { privateKeyFromRaw, publicKeyFromRaw } from '@libp2p/crypto/keys'
import { FaultTolerance, type Libp2p } from '@libp2p/interface'
import { noise } from '@libp2p/noise'
import { peerIdFromPublicKey } from '@libp2p/peer-id'
import { tcp } from '@libp2p/tcp'
import { yamux } from '@libp2p/yamux'
import { multiaddr } from '@multiformats/multiaddr'
import { createLibp2p } from 'libp2p'
import { MAX_ADDRESSES, MAX_PEERS, PUSH_WINDOW_BYTES, SECOND_MS } from '../limits.ts'
import { fromHex, type PublicKey } from '../log/ids.ts'
import { isLiteral } from './address.ts'
import { Channel, GREETING_MS } from './channel.ts'
import { inWholeWrites } from './thrift.ts'

// libp2p calls this, and Node has it only from version 22.
if (!('withResolvers' in Promise)) {
  Object.defineProperty(Promise, 'withResolvers', {
    value() {
      const resolvers: Record<string, unknown> = {}
      resolvers.promise = new Promise((resolve, reject) => Object.assign(resolvers, { resolve, reject }))
      return resolvers
    },
  })
}

/** Longer than any gap between heartbeats, so it only ever ends a stranger's idle connection. */
const IDLE_MS = 15 * SECOND_MS

export interface TransportOptions {
  readonly seed: Uint8Array
  readonly key: PublicKey
  readonly listen: readonly string[]
  readonly protocols: Readonly<Record<string, (channel: Channel) => Promise<void>>>
}

/** Authenticated, encrypted channels over libp2p. It finds nobody by itself and tells nobody about itself. */
export class Transport {
  private constructor(private readonly node: Libp2p) {}

  static async start({ seed, key, listen, protocols }: TransportOptions): Promise<Transport> {
    const node = await createLibp2p({
      start: false,
      privateKey: privateKeyFromRaw(Buffer.concat([seed, fromHex(key)])),
      addresses: { listen: [...listen] },
      transports: [tcp({ inboundSocketInactivityTimeout: IDLE_MS })],
      connectionEncrypters: [(components) => inWholeWrites(noise()(components))],
      streamMuxers: [
        yamux({ enableKeepAlive: false, streamOptions: { initialStreamWindowSize: 2 * PUSH_WINDOW_BYTES } }),
      ],
      transportManager: { faultTolerance: FaultTolerance.NO_FATAL },
      connectionMonitor: { enabled: false },
      // The defaults let in five connections a second from one address, and all peers of a machine share one.
      connectionManager: {
        inboundConnectionThreshold: 256,
        maxIncomingPendingConnections: 256,
        maxConnections: 2 * MAX_PEERS,
      },
    })
    for (const [protocol, handle] of Object.entries(protocols)) {
      await node.handle(protocol, (stream, connection) => handle(new Channel(stream, connection)), {
        maxInboundStreams: 1,
      })
    }
    await node.start()
    return new Transport(node)
  }

  /** With an address that stands for all interfaces spelt out for each. */
  get addresses(): string[] {
    const addresses = this.node.getMultiaddrs().map((address) => address.toString().replace(/\/p2p\/.*/, ''))
    return addresses.filter(isLiteral).slice(0, MAX_ADDRESSES)
  }

  /**
   * Tries all the addresses at once, so that a dead one does not use up the time of the rest. Each channel has a
   * connection of its own: one that went silent is never used again.
   */
  async dial(peer: PublicKey | undefined, addresses: readonly string[], protocol: string): Promise<Channel> {
    const suffix = peer ? `/p2p/${peerIdFromPublicKey(publicKeyFromRaw(fromHex(peer))).toString()}` : ''
    const signal = AbortSignal.timeout(GREETING_MS)
    const dials = addresses.map(async (address) =>
      this.node.dial(multiaddr(address + suffix), { force: true, signal }),
    )
    const connection = await Promise.any(dials)
    for (const dial of dials)
      dial.then(
        (other) => other !== connection && other.abort(new Error('too slow')),
        () => undefined,
      )
    try {
      return new Channel(await connection.newStream(protocol, { signal }), connection)
    } catch (error) {
      connection.abort(new Error('no stream'))
      throw error
    }
  }

  async stop(): Promise<void> {
    await this.node.stop()
  }
}
