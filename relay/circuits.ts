import { circuitRelayServer, RELAY_V2_HOP_CODEC, RELAY_V2_STOP_CODEC } from '@libp2p/circuit-relay-v2'
import { start, stop, type Connection, type Stream } from '@libp2p/interface'
import { DAY_MS, MAX_CIRCUITS, MAX_RELAY_WAITING_BYTES, MAX_UNSENT_BYTES, SECOND_MS } from '../src/limits.ts'
import type { Node } from '../src/net/node.ts'
import { withFewWindowUpdates } from '../src/net/thrift.ts'

const HALF_CLOSED_MS = SECOND_MS
/** A reservation is meant to last as long as its connection. This is about the longest that a timer can wait. */
const RESERVATION_MS = 24 * DAY_MS

/** Circuit relay v2 with no limit on a circuit's time or bytes, and one on the memory that circuits take. */
export class Circuits {
  private readonly server
  private readonly streams = new Set<Stream>()

  constructor(private readonly node: Node) {
    this.server = circuitRelayServer({
      maxInboundHopStreams: MAX_CIRCUITS,
      maxOutboundStopStreams: MAX_CIRCUITS,
      // Places are counted at the door.
      reservations: { applyDefaultLimit: false, maxReservations: Infinity, reservationTtl: RESERVATION_MS },
    })(node.services.inner.components)
  }

  get count(): number {
    return [...this.streams].filter(({ direction }) => direction === 'outbound').length
  }

  async start(isLetIn: (connection: Connection) => boolean): Promise<void> {
    for (const protocol of [RELAY_V2_HOP_CODEC, RELAY_V2_STOP_CODEC]) {
      this.node.use(protocol, (stream, connection, next) => {
        if (!isLetIn(connection)) throw new Error('not let in')
        this.bound(stream)
        return next(stream, connection)
      })
    }
    await start(this.server)
  }

  /** libp2p would keep the reservation until it expires. */
  forget({ remotePeer }: Connection): void {
    this.server.reservations.get(remotePeer)?.signal.clear()
    this.server.reservations.delete(remotePeer)
  }

  async stop(): Promise<void> {
    await stop(this.server)
  }

  /**
   * While a stream says that it is full, libp2p queues what comes for it out of sight and without end. So it never
   * says so, and the bytes wait in its own buffer, where they are counted. Peers pace themselves well below the bound.
   */
  private bound(stream: Stream): void {
    if (stream.status === 'open') this.streams.add(stream)
    stream.addEventListener('close', () => this.streams.delete(stream))
    // Once one end has closed, libp2p no longer passes on a reset of the other, and this half would stay for ever.
    stream.addEventListener('remoteCloseWrite', () => {
      setTimeout(() => stream.abort(new Error('half closed')), HALF_CLOSED_MS).unref()
    })
    stream.maxWriteBufferLength = MAX_UNSENT_BYTES
    withFewWindowUpdates(stream)
    const send = stream.send.bind(stream)
    stream.send = (data) => {
      if (!send(data)) this.shed()
      return true
    }
  }

  private shed(): void {
    let waitingBytes = 0
    let slowest: Stream | undefined
    for (const stream of this.streams) {
      waitingBytes += stream.writeBufferLength
      if (stream.writeBufferLength > (slowest?.writeBufferLength ?? 0)) slowest = stream
    }
    if (waitingBytes > MAX_RELAY_WAITING_BYTES) slowest?.abort(new Error('too slow'))
  }
}
