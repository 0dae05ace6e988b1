import type { Duplex } from 'node:stream'
import type { MessageStreamDirection } from '@libp2p/interface'
import { AbstractMultiaddrConnection, type SendResult } from '@libp2p/utils'
import { multiaddr } from '@multiformats/multiaddr'
import { MAX_UNSENT_BYTES } from '../limits.ts'
import type { Node } from './node.ts'

/** The socket once it is open. One that fails to open is not left behind. */
export async function opened<S extends Duplex>(socket: S, opening: Promise<unknown>): Promise<S> {
  socket.on('error', () => undefined)
  await opening.catch((error: unknown) => {
    socket.destroy()
    throw error
  })
  return socket
}

/** Hands libp2p a TCP socket or a WebSocket that is already open. Its own transports keep the socket to themselves. */
export class SocketConnection extends AbstractMultiaddrConnection {
  heardMs = performance.now()

  constructor(
    node: Node,
    private readonly socket: Duplex,
    direction: MessageStreamDirection,
    address: string,
  ) {
    super({
      direction,
      remoteAddr: multiaddr(address),
      maxWriteBufferLength: MAX_UNSENT_BYTES,
      log: node.logger.forComponent('meshlog:socket'),
    })
    socket.on('data', (data: Buffer) => {
      this.heardMs = performance.now()
      this.onData(data)
    })
    socket.on('drain', () => this.safeDispatchEvent('drain'))
    socket.on('error', (error) => this.abort(error))
    socket.on('end', () => socket.destroy())
    socket.on('close', () => this.onTransportClosed())
    socket.resume()
  }

  /** A handshake that fails leaves its socket open. */
  orAbort<T>(handshake: Promise<T>): Promise<T> {
    handshake.catch((error: Error) => this.abort(error))
    return handshake
  }

  sendData(data: Parameters<AbstractMultiaddrConnection['sendData']>[0]): SendResult {
    this.socket.cork()
    for (const part of data) this.socket.write(part)
    this.socket.uncork()
    // `write` says no to every large piece, even one that the kernel then takes whole.
    const canSendMore = this.socket.writableLength < this.socket.writableHighWaterMark
    return { sentBytes: data.byteLength, canSendMore }
  }

  sendClose(): Promise<void> {
    this.socket.end(() => this.socket.destroy())
    return Promise.resolve()
  }

  sendReset(): void {
    this.socket.destroy()
  }

  sendPause(): void {
    this.socket.pause()
  }

  sendResume(): void {
    this.socket.resume()
  }
}
