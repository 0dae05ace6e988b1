import { once } from 'node:events'
import { connect } from 'node:net'
import type { Duplex } from 'node:stream'
import type { Connection } from '@libp2p/interface'
import { addressOf } from './address.ts'
import { GREETING_MS } from './channel.ts'
import type { Node } from './node.ts'
import { relayAddressOf, type RelayAddress } from './relay-address.ts'
import { causeOf, refusedBy, relayUnreachable } from './relay-faults.ts'
import {
  ENTER_PROTOCOL,
  entered,
  HEARTBEAT,
  RELAY_HEARTBEAT_MS,
  sharedChannel,
  WEB_SOCKET_OPTIONS,
} from './relay-protocol.ts'
import { opened, SocketConnection } from './socket-connection.ts'

const MISSED_HEARTBEATS = 3

async function openSocket({ carrier, host, port }: RelayAddress, signal: AbortSignal): Promise<Duplex> {
  if (carrier === 'tcp') {
    const socket = connect({ host, port, noDelay: true })
    return opened(socket, once(socket, 'connect', { signal }))
  }
  const { WebSocket, createWebSocketStream } = await import('ws')
  const url = `${carrier}://${host.includes(':') ? `[${host}]` : host}:${port}`
  const socket = new WebSocket(url, WEB_SOCKET_OPTIONS)
  return opened(createWebSocketStream(socket), once(socket, 'open', { signal }))
}

/** One connection to a relay, from its socket to its loss. */
export class RelaySession {
  private constructor(
    private readonly address: string,
    private readonly socket: SocketConnection,
    readonly connection: Connection,
  ) {}

  /** Gets as far as knowing who the relay is. */
  static async connect(node: Node, address: string, stopped: AbortSignal): Promise<RelaySession> {
    const relay = relayAddressOf(address)
    const patience = new AbortController()
    const giveUp = () => patience.abort()
    const timer = setTimeout(giveUp, GREETING_MS)
    stopped.addEventListener('abort', giveUp)
    const { signal } = patience
    try {
      const duplex = await openSocket(relay, signal).catch((error: Error) => {
        throw relayUnreachable(address, causeOf(error))
      })
      const socket = new SocketConnection(node, duplex, 'outbound', addressOf(relay))
      const { upgrader } = node.services.inner.components
      const connection = await socket.orAbort(upgrader.upgradeOutbound(socket, { signal })).catch(() => {
        throw relayUnreachable(address, 'what listens there does not answer as a relay does')
      })
      const session = new RelaySession(address, socket, connection)
      if (relay.id === undefined || relay.id === session.id) return session
      session.close()
      throw refusedBy(address, 'identity')
    } finally {
      clearTimeout(timer)
      stopped.removeEventListener('abort', giveUp)
    }
  }

  get id(): string {
    return this.connection.remotePeer.toString()
  }

  get isOpen(): boolean {
    return this.connection.status === 'open'
  }

  /** Shows the token. From then on the connection ends as soon as the relay falls silent. */
  async enter(): Promise<void> {
    const { address, connection, socket } = this
    const signal = AbortSignal.timeout(GREETING_MS)
    const stream = await connection.newStream(ENTER_PROTOCOL, { signal }).catch(() => {
      throw relayUnreachable(address, 'what listens there is no mesh-relay')
    })
    const channel = sharedChannel(stream, connection)
    channel.greet({ token: relayAddressOf(address).token })
    const answer = await channel.greeting(entered)
    if (!answer) throw relayUnreachable(address, 'it hung up')
    if (answer.refused) throw refusedBy(address, answer.refused)

    // Counted in ticks, so that a process that was itself held up does not blame the relay. Any bytes will do,
    // since on a slow line a heartbeat waits behind files.
    let { heardMs } = socket
    let missed = 0
    const timer = setInterval(() => {
      missed = socket.heardMs === heardMs ? missed + 1 : 0
      heardMs = socket.heardMs
      if (missed < MISSED_HEARTBEATS) channel.send(HEARTBEAT)
      else this.close()
    }, RELAY_HEARTBEAT_MS)
    channel.listen({
      onFrame() {},
      onBytes() {},
      onClose: () => {
        clearInterval(timer)
        this.close()
      },
    })
  }

  close(): void {
    this.connection.abort(new Error('session closed'))
  }
}
