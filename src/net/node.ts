import { privateKeyFromRaw, publicKeyFromRaw } from '@libp2p/crypto/keys'
import {
  FaultTolerance,
  type Connection,
  type ConnectionEncrypter,
  type Libp2p,
  type MessageStream,
} from '@libp2p/interface'
import { noise } from '@libp2p/noise'
import { peerIdFromPublicKey } from '@libp2p/peer-id'
import { yamux } from '@libp2p/yamux'
import { createLibp2p, type Libp2pOptions } from 'libp2p'
import { MAX_UNSENT_BYTES, PUSH_WINDOW_BYTES } from '../limits.ts'
import { fromHex, type PublicKey } from '../log/ids.ts'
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

/** A node's inner parts, with which a module can be added after it has started. */
export type Components = Parameters<NonNullable<Libp2pOptions['transports']>[number]>[0]
export type Node = Libp2p<{ inner: { components: Components } }>

export interface Identity {
  readonly seed: Uint8Array
  readonly key: PublicKey
}

export const peerIdOf = (key: PublicKey) => peerIdFromPublicKey(publicKeyFromRaw(fromHex(key))).toString()

/** Yamux says goodbye first, and throws if the line has gone meanwhile. A second call goes straight to the socket. */
function withSureAbort(connection: Connection): void {
  const abort = connection.abort.bind(connection)
  connection.abort = (error) => {
    try {
      abort(error)
    } catch {
      abort(error)
    }
  }
}

/** Yamux answers every ping, and the answers to a caller that never reads would pile up without end. */
function bounded(encrypter: ConnectionEncrypter): ConnectionEncrypter {
  const bound = <S extends { connection: MessageStream }>(secured: S): S => {
    secured.connection.maxWriteBufferLength = MAX_UNSENT_BYTES
    return secured
  }
  return {
    protocol: encrypter.protocol,
    secureInbound: (connection, options) => encrypter.secureInbound(connection, options).then(bound),
    secureOutbound: (connection, options) => encrypter.secureOutbound(connection, options).then(bound),
  }
}

/** Noise and yamux as peers and relays both speak them. It is not started, finds nobody and announces nothing. */
export async function createNode(
  { seed, key }: Identity,
  maxConnections: number,
  options: Pick<Libp2pOptions, 'addresses' | 'transports' | 'connectionGater'>,
): Promise<Node> {
  const node = await createLibp2p({
    ...options,
    start: false,
    privateKey: privateKeyFromRaw(Buffer.concat([seed, fromHex(key)])),
    connectionEncrypters: [(components) => inWholeWrites(bounded(noise()(components)))],
    streamMuxers: [
      yamux({ enableKeepAlive: false, streamOptions: { initialStreamWindowSize: 2 * PUSH_WINDOW_BYTES } }),
    ],
    services: { inner: (components: Components) => ({ components }) },
    transportManager: { faultTolerance: FaultTolerance.NO_FATAL },
    connectionMonitor: { enabled: false },
    // The defaults let in five connections a second from one address, and all peers of a machine share one.
    connectionManager: {
      inboundConnectionThreshold: 256,
      maxIncomingPendingConnections: 256,
      maxConnections,
      reconnectRetries: 0,
    },
  })
  node.addEventListener('connection:open', ({ detail }) => withSureAbort(detail))
  // Keys cost nothing to make, and libp2p would keep a record of each for hours.
  node.addEventListener('peer:disconnect', ({ detail }) => {
    node.peerStore.delete(detail).catch(() => undefined)
  })
  return node
}
