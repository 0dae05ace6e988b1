import { timingSafeEqual } from 'node:crypto'
import { setMaxListeners } from 'node:events'
import type { Connection, Stream } from '@libp2p/interface'
import { RELAY_SILENCE_MS } from '../src/limits.ts'
import { sha256 } from '../src/log/crypto.ts'
import { addressOf } from '../src/net/address.ts'
import type { Channel } from '../src/net/channel.ts'
import type { Node } from '../src/net/node.ts'
import {
  entering,
  HEARTBEAT,
  RELAY_HEARTBEAT_MS,
  sharedChannel,
  type Refusal,
} from '../src/net/relay-protocol.ts'
import { SocketConnection } from '../src/net/socket-connection.ts'
import type { Caller } from './port.ts'

interface Guest {
  readonly connection: Connection
  readonly channel: Channel
  readonly socket: SocketConnection
  readonly host: string
}

export interface Terms {
  readonly token?: string
  readonly maxPeers: number
}

const digestOf = (token = '') => Buffer.from(sha256(token))

/** The peers that have been let in, each with one connection. */
export class Guests {
  private readonly guests = new Map<string, Guest>()
  /** By address and port, which is all that a connection tells of its socket. */
  private readonly callers = new Map<string, { caller: Caller; socket: SocketConnection }>()
  private readonly timer = setInterval(() => this.beat(), RELAY_HEARTBEAT_MS)
  private readonly stopping = new AbortController()

  constructor(
    private readonly node: Node,
    private readonly terms: Terms,
    private readonly onGone: (connection: Connection) => void,
  ) {
    setMaxListeners(0, this.stopping.signal)
  }

  get count(): number {
    return this.guests.size
  }

  /** Where a connection comes from, if it has been let in. */
  hostOf(connection: Connection): string | undefined {
    const guest = this.guests.get(connection.remotePeer.toString())
    return guest?.connection === connection ? guest.host : undefined
  }

  meet(caller: Caller): void {
    const socket = new SocketConnection(this.node, caller.socket, 'inbound', addressOf(caller))
    const address = socket.remoteAddr.toString()
    this.callers.set(address, { caller, socket })
    socket.addEventListener('close', () => {
      if (this.callers.get(address)?.socket === socket) this.callers.delete(address)
    })
    const { upgrader } = this.node.services.inner.components
    void socket.orAbort(upgrader.upgradeInbound(socket, { signal: this.stopping.signal }))
  }

  async enter(stream: Stream, connection: Connection): Promise<void> {
    const channel = sharedChannel(stream, connection)
    const request = await channel.greeting(entering)
    const known = this.callers.get(connection.remoteAddr.toString().replace(/\/p2p\/.*/, ''))
    if (!request || !known || channel.isClosed) return connection.abort(new Error('no greeting'))
    const id = connection.remotePeer.toString()
    const refused = this.refusalOf(id, request.token)
    channel.greet({ refused })
    if (refused) return connection.close()

    // Circuits go to a peer's oldest connection, which after a change of network is a dead one.
    this.guests.get(id)?.channel.abort()
    for (const other of [...this.node.getConnections(connection.remotePeer)])
      if (other !== connection) other.abort(new Error('replaced'))
    this.guests.set(id, { connection, channel, socket: known.socket, host: known.caller.host })
    known.caller.trust()
    channel.listen({
      onFrame() {},
      onBytes() {},
      onClose: () => {
        this.guests.delete(id)
        this.onGone(connection)
        connection.abort(new Error('gone'))
      },
    })
  }

  stop(): void {
    clearInterval(this.timer)
    this.stopping.abort()
  }

  private refusalOf(id: string, shown?: string): Refusal | undefined {
    const { token, maxPeers } = this.terms
    if (token !== undefined && !timingSafeEqual(digestOf(token), digestOf(shown))) return 'token'
    return this.guests.size >= maxPeers && !this.guests.has(id) ? 'full' : undefined
  }

  private beat(): void {
    for (const { channel, socket } of this.guests.values()) {
      if (performance.now() - socket.heardMs > RELAY_SILENCE_MS) channel.abort()
      else channel.send(HEARTBEAT)
    }
  }
}
