import { once } from 'node:events'
import { createServer as createWebServer, type IncomingMessage, type ServerResponse } from 'node:http'
import { createServer, type AddressInfo, type Server, type Socket } from 'node:net'
import type { Duplex } from 'node:stream'
import { createWebSocketStream, WebSocketServer } from 'ws'
import { MAX_STRANGERS, STRANGER_BYTES, STRANGER_MS } from '../src/limits.ts'
import { addressOf, type Endpoint } from '../src/net/address.ts'
import { cannotListen } from '../src/net/ports.ts'
import { WEB_SOCKET_OPTIONS, WHERE_AM_I } from '../src/net/relay-protocol.ts'

/** libp2p opens with the length of "/multistream/1.0.0\n". */
const MULTISTREAM = 19

export interface Caller extends Endpoint {
  readonly socket: Duplex
  /** Lifts the bounds on a stranger. */
  readonly trust: () => void
}

const endpointOf = ({ remoteAddress = '', remotePort = 0 }: Socket): Endpoint => ({
  host: remoteAddress.replace(/^::ffff:|%.*/g, ''),
  port: remotePort,
})

/** The relay's ports. Each takes libp2p over TCP, libp2p over WebSocket and the health check, told apart by the first byte. */
export class Ports {
  private readonly servers: Server[] = []
  private readonly sockets = new Set<Socket>()
  /** Oldest first. */
  private readonly strangers = new Map<Socket, { host: string; timer: NodeJS.Timeout }>()
  private readonly web = createWebServer((request, response) => this.answer(request, response))

  constructor(
    private readonly onCaller: (caller: Caller) => void,
    private readonly health: () => object,
  ) {
    const upgrades = new WebSocketServer({ ...WEB_SOCKET_OPTIONS, noServer: true, clientTracking: false })
    this.web.maxRequestsPerSocket = 1
    this.web.on('upgrade', (request, socket, head) =>
      upgrades.handleUpgrade(request, socket, head, (upgraded) =>
        this.hand(request.socket, createWebSocketStream(upgraded)),
      ),
    )
  }

  /** Returns the endpoint with the port that it got. */
  async listen(endpoint: Endpoint): Promise<Endpoint> {
    const isSame = ({ address, port }: AddressInfo) => address === endpoint.host && port === endpoint.port
    if (this.servers.some((server) => isSame(server.address() as AddressInfo))) return endpoint
    const server = createServer({ noDelay: true }, (socket) => this.meet(socket))
    const { host, port } = endpoint
    await once(server.listen({ host, port, ipv6Only: true }), 'listening').catch((error: unknown) => {
      throw cannotListen(endpoint, error, 'Choose another with --listen.')
    })
    // Such as running out of file descriptors: the caller is lost, and the relay goes on.
    server.on('error', () => undefined)
    this.servers.push(server)
    return { host, port: (server.address() as AddressInfo).port }
  }

  async close(): Promise<void> {
    const closed = this.servers.map((server) => once(server.close(), 'close'))
    for (const socket of this.sockets) socket.destroy()
    await Promise.all(closed)
  }

  private meet(socket: Socket): void {
    if (this.strangers.size >= MAX_STRANGERS) this.dropStranger()
    this.sockets.add(socket)
    const timer = setTimeout(() => socket.destroy(), STRANGER_MS)
    this.strangers.set(socket, { host: endpointOf(socket).host, timer })
    socket.on('error', () => undefined)
    socket.on('close', () => {
      this.forget(socket)
      this.sockets.delete(socket)
    })
    socket.once('data', (first) => {
      socket.pause().unshift(first)
      socket.on(
        'data',
        () => socket.bytesRead > STRANGER_BYTES && this.strangers.has(socket) && socket.destroy(),
      )
      if (first[0] === MULTISTREAM) return this.hand(socket, socket)
      if (first[0] === WHERE_AM_I) return void socket.resume().write(addressOf(endpointOf(socket)))
      this.web.emit('connection', socket)
      socket.resume()
    })
  }

  private hand(socket: Socket, carried: Duplex): void {
    this.onCaller({ ...endpointOf(socket), socket: carried, trust: () => this.forget(socket) })
  }

  /** The oldest of the host that has the most, so that one host cannot keep the others out. */
  private dropStranger(): void {
    const byHost = new Map<string, Socket[]>()
    for (const [socket, { host }] of this.strangers)
      if (!byHost.get(host)?.push(socket)) byHost.set(host, [socket])
    const [oldest] = [...byHost.values()].reduce((most, next) => (next.length > most.length ? next : most))
    if (oldest) this.forget(oldest.destroy())
  }

  private forget(socket: Socket): void {
    clearTimeout(this.strangers.get(socket)?.timer)
    this.strangers.delete(socket)
  }

  private answer({ url }: IncomingMessage, response: ServerResponse): void {
    const body = url === '/health' ? { ok: true, ...this.health() } : { ok: false }
    response.writeHead(body.ok ? 200 : 404, { 'content-type': 'application/json', connection: 'close' })
    response.end(`${JSON.stringify(body)}\n`)
  }
}
