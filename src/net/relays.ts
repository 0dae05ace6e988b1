import { circuitRelayTransport, RELAY_V2_HOP_CODEC, RELAY_V2_STOP_CODEC } from '@libp2p/circuit-relay-v2'
import { start, stop, type Connection, type PeerId, type Transport } from '@libp2p/interface'
import { multiaddr } from '@multiformats/multiaddr'
import { MINUTE_MS } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'
import { GREETING_MS, type Channel } from './channel.ts'
import { peerIdOf, type Node } from './node.ts'
import { relayUnreachable } from './relay-faults.ts'
import { RelayLink, type RelayState } from './relay-link.ts'
import { MAX_RELAY_CHANNELS, sharedChannel } from './relay-protocol.ts'
import { RelaySession } from './relay-session.ts'
import { withFewWindowUpdates } from './thrift.ts'

/** How long a relay that is not the home's own is kept after its last use. */
const VISIT_MS = MINUTE_MS

interface Circuits extends Transport {
  readonly reservationStore: { addRelay(relay: PeerId, type: 'configured'): Promise<unknown> }
}

/**
 * A peer's relays. libp2p's circuit transport is driven from here and never told where a relay is: left to
 * itself it neither shows a token nor comes back to a relay that was down. Imported only once a relay is named.
 */
export class Relays {
  private readonly links = new Map<string, RelayLink>()
  private readonly visits = new Map<string, NodeJS.Timeout>()
  /** By identity: a relay takes one connection from a peer, under however many addresses it is known. */
  private readonly sessions = new Map<string, { session: RelaySession; ready: Promise<unknown> }>()
  private readonly letIn = new Set<string>()
  private readonly circuits: Circuits
  private kept: readonly string[] = []

  constructor(
    private readonly node: Node,
    private readonly onUp: (relay: string) => void,
  ) {
    // A reservation that waits its turn is dropped unanswered when the one before it succeeds.
    const transport = circuitRelayTransport({ reservationConcurrency: Infinity })
    this.circuits = transport(node.services.inner.components) as Circuits
  }

  async start(): Promise<void> {
    for (const protocol of [RELAY_V2_HOP_CODEC, RELAY_V2_STOP_CODEC]) {
      this.node.use(protocol, (stream, connection, next) => {
        if (!this.sessions.has(connection.remotePeer.toString())) throw new Error('not from a relay')
        withFewWindowUpdates(stream)
        return next(stream, connection)
      })
    }
    await start(this.circuits)
  }

  get states(): RelayState[] {
    return this.kept.map((address) => this.linkTo(address))
  }

  /** Stays connected to these, and leaves those that it kept before. */
  keep(addresses: readonly string[]): void {
    const before = this.kept
    this.kept = addresses
    for (const address of before) if (!addresses.includes(address)) this.leave(address)
    // One that was kept before may now serve more rooms.
    for (const address of addresses) if (this.linkTo(address).isUp) this.onUp(address)
  }

  /** The address of the relay with that identity. */
  addressOf(id: string): string | undefined {
    return [...this.links.values()].find(({ session }) => session?.id === id)?.address
  }

  async reach(address: string): Promise<RelaySession> {
    if (!this.kept.includes(address)) this.visit(address)
    return this.linkTo(address).ready()
  }

  async open(address: string, protocol: string): Promise<Channel> {
    const { connection } = await this.reach(address)
    const options = { signal: AbortSignal.timeout(GREETING_MS), maxOutboundStreams: MAX_RELAY_CHANNELS }
    const stream = await connection.newStream(protocol, options).catch(() => {
      throw relayUnreachable(address, `it does not answer to ${protocol}`)
    })
    return sharedChannel(stream, connection)
  }

  async dial(address: string, peer: PublicKey): Promise<Connection> {
    const { id } = await this.reach(address)
    const signal = AbortSignal.timeout(GREETING_MS)
    const { upgrader } = this.node.services.inner.components
    return this.circuits.dial(multiaddr(`/p2p/${id}/p2p-circuit/p2p/${peerIdOf(peer)}`), { upgrader, signal })
  }

  async stop(): Promise<void> {
    this.kept = []
    for (const address of this.links.keys()) this.leave(address)
    await stop(this.circuits)
  }

  private linkTo(address: string): RelayLink {
    const link =
      this.links.get(address) ??
      new RelayLink(
        address,
        (stopped) => this.sessionWith(address, stopped),
        () => this.kept.includes(address) && this.onUp(address),
      )
    this.links.set(address, link)
    return link
  }

  private async sessionWith(address: string, stopped: AbortSignal): Promise<RelaySession> {
    const session = await RelaySession.connect(this.node, address, stopped)
    const { id } = session
    const first = this.sessions.get(id)
    // An address whose token has not been tried yet must show it, and takes the other's place if it is good.
    if (first?.session.isOpen && this.letIn.has(address)) {
      session.close()
      await first.ready
      return first.session
    }
    try {
      await session.enter()
      this.letIn.add(address)
      const ready = this.reserve(session)
      this.sessions.set(id, { session, ready })
      await ready
      stopped.throwIfAborted()
      return session
    } catch (error) {
      session.close()
      throw error
    }
  }

  private async reserve(session: RelaySession): Promise<void> {
    const { id, connection } = session
    connection.addEventListener('close', () => {
      if (this.sessions.get(id)?.session === session) this.sessions.delete(id)
    })
    await this.circuits.reservationStore.addRelay(connection.remotePeer, 'configured')
  }

  private visit(address: string): void {
    clearTimeout(this.visits.get(address))
    const end = () => {
      if (this.kept.includes(address)) return
      // One stream carries the heartbeats.
      const isInUse = (this.links.get(address)?.session?.connection.streams.length ?? 0) > 1
      if (isInUse) this.visit(address)
      else this.leave(address)
    }
    this.visits.set(address, setTimeout(end, VISIT_MS))
  }

  private leave(address: string): void {
    const link = this.links.get(address)
    clearTimeout(this.visits.get(address))
    this.visits.delete(address)
    this.links.delete(address)
    link?.stop()
    if (link?.session) this.closeIfUnused(link.session)
  }

  private closeIfUnused(session: RelaySession): void {
    if (![...this.links.values()].some((link) => link.session === session)) session.close()
  }
}
