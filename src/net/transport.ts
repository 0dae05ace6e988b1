import type { Connection } from '@libp2p/interface'
import { tcp } from '@libp2p/tcp'
import { multiaddr } from '@multiformats/multiaddr'
import { MAX_ADDRESSES, MAX_PEERS, SECOND_MS } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'
import { isLiteral } from './address.ts'
import { Channel, GREETING_MS } from './channel.ts'
import { createNode, peerIdOf, type Identity, type Node } from './node.ts'
import type { Relays } from './relays.ts'
import { unreached, type Route } from './route.ts'

/** Longer than any gap between heartbeats, so it only ever ends a stranger's idle connection. */
export const IDLE_MS = 15 * SECOND_MS

export type Handler = (channel: Channel) => Promise<void>

export interface TransportOptions extends Identity {
  readonly listen: readonly string[]
  readonly protocols: Readonly<Record<string, Handler>>
  onRelayUp?(relay: string): void
}

/** Authenticated, encrypted channels over libp2p. It finds nobody by itself and tells nobody about itself. */
export class Transport {
  /** Set once a relay has been named. */
  relays?: Relays
  private loading?: Promise<Relays>

  private constructor(
    readonly node: Node,
    private readonly options: TransportOptions,
  ) {}

  static async start(options: TransportOptions): Promise<Transport> {
    const node = await createNode(options, 2 * MAX_PEERS, {
      addresses: { listen: [...options.listen] },
      transports: [tcp({ inboundSocketInactivityTimeout: IDLE_MS })],
    })
    node.addEventListener('connection:open', ({ detail }) => endIfUnused(detail))
    const transport = new Transport(node, options)
    for (const [protocol, handler] of Object.entries(options.protocols))
      await transport.handle(protocol, handler)
    await node.start()
    return transport
  }

  /** With an address that stands for all interfaces spelt out for each. */
  get addresses(): string[] {
    // libp2p's own list leaves out a public address until some other node has vouched for it.
    const addresses = this.node.services.inner.components.transportManager.getAddrs().map(String)
    return addresses.filter(isLiteral).slice(0, MAX_ADDRESSES)
  }

  async handle(protocol: string, handler: Handler): Promise<void> {
    await this.node.handle(protocol, (stream, connection) => handler(new Channel(stream, connection)), {
      maxInboundStreams: 1,
    })
  }

  withRelays(): Promise<Relays> {
    return (this.loading ??= import('./relays.ts').then(async ({ Relays }) => {
      const relays = new Relays(this.node, (relay) => this.options.onRelayUp?.(relay))
      await relays.start()
      return (this.relays = relays)
    }))
  }

  /**
   * Tries all the ways at once, so that a dead one does not use up the time of the rest. Each channel has a
   * connection of its own: one that went silent is never used again.
   */
  async dial(peer: PublicKey | undefined, route: Route, protocol: string): Promise<Channel> {
    const { addresses = [], relays = [] } = route
    const suffix = peer ? `/p2p/${peerIdOf(peer)}` : ''
    const signal = AbortSignal.timeout(GREETING_MS)
    const dials = [
      ...addresses.map(async (address) =>
        this.node.dial(multiaddr(address + suffix), { force: true, signal }),
      ),
      ...(peer ? relays.map(async (relay) => (await this.withRelays()).dial(relay, peer)) : []),
    ]
    const connection = await Promise.any(dials).catch(({ errors }: AggregateError) => {
      throw unreached(route, errors.slice(addresses.length))
    })
    for (const dial of dials)
      dial.then(
        (other) => other !== connection && other.abort(new Error('too slow')),
        () => undefined,
      )
    return channelOn(connection, protocol)
  }

  async stop(): Promise<void> {
    await (await this.loading)?.stop()
    await this.node.stop()
  }
}

/** A circuit has no socket to time out, and pings would keep one that has. */
function endIfUnused(connection: Connection): void {
  const end = () =>
    connection.streams.some(({ protocol }) => protocol) || connection.abort(new Error('unused'))
  const timer = setTimeout(end, IDLE_MS).unref()
  connection.addEventListener('close', () => clearTimeout(timer))
}

export async function channelOn(connection: Connection, protocol: string): Promise<Channel> {
  try {
    const signal = AbortSignal.timeout(GREETING_MS)
    return new Channel(await connection.newStream(protocol, { signal }), connection)
  } catch (error) {
    connection.abort(new Error('no stream'))
    throw error
  }
}
