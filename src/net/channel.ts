import type { Connection, Stream } from '@libp2p/interface'
import type * as z from 'zod/mini'
import { MAX_UNSENT_BYTES, SECOND_MS } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import { toHex, type PublicKey } from '../log/ids.ts'
import { Intake, LENGTH_BYTES } from './intake.ts'
import { LARGE_BYTES, withFewWindowUpdates } from './thrift.ts'

/** All that a stranger may send before we know what it wants. */
const GREETING_BYTES = 128 * 1024
export const GREETING_MS = 5 * SECOND_MS

export interface Listener {
  onFrame(frame: Uint8Array): void
  onBytes(): void
  onClose(): void
}

/** As much of a connection as a channel needs. */
type Carrier = Pick<Connection, 'remotePeer' | 'remoteAddr' | 'direction' | 'close' | 'abort'>

/** Frames over the one stream of a connection. Any fault closes both, and nothing here throws. */
export class Channel {
  readonly peer: PublicKey
  /** The identity of the relay that it goes through. */
  readonly relay?: string
  isClosed = false
  private readonly intake: Intake
  private listener?: Listener
  private early: Uint8Array[] = []
  private earlyBytes = 0
  private onEarly?: () => void

  constructor(
    private readonly stream: Stream,
    private readonly connection: Carrier,
  ) {
    this.peer = toHex(connection.remotePeer.publicKey?.raw ?? new Uint8Array())
    this.relay = /(\w+)\/p2p-circuit/.exec(connection.remoteAddr.toString())?.[1]
    stream.maxWriteBufferLength = MAX_UNSENT_BYTES
    let hasEnded = false
    const invite = withFewWindowUpdates(stream, () => this.intake.isBehind)
    this.intake = new Intake({
      onFrame: (frame) => this.take(frame),
      onCaughtUp: () => (hasEnded ? this.close() : invite()),
      onFault: () => this.abort(),
    })
    stream.addEventListener('message', ({ data }) => {
      this.listener?.onBytes()
      if (!this.listener && (this.earlyBytes += data.byteLength) > GREETING_BYTES) this.abort()
      else if (!this.isClosed) this.intake.push(data)
    })
    const onEnd = () => {
      hasEnded = true
      if (!this.intake.isBehind) this.close()
    }
    stream.addEventListener('remoteCloseWrite', onEnd)
    stream.addEventListener('close', onEnd)
  }

  get isOutbound(): boolean {
    return this.connection.direction === 'outbound'
  }

  /** What it keeps in memory: frames that have only partly come, and those that wait for the reader. */
  get heldBytes(): number {
    return this.isClosed ? 0 : this.intake.heldBytes + this.stream.writeBufferLength
  }

  /** The parts make one frame. A reader too slow for the bound on unsent bytes is cut off. */
  send(...parts: Uint8Array[]): void {
    const length = Buffer.allocUnsafe(LENGTH_BYTES)
    length.writeUInt32BE(parts.reduce((size, part) => size + part.length, 0))
    const body = (parts.at(-1)?.length ?? 0) < LARGE_BYTES ? undefined : parts.pop()
    try {
      this.stream.send(Buffer.concat([length, ...parts]))
      if (body) this.stream.send(body)
    } catch {
      this.abort()
    }
  }

  greet(greeting: unknown): void {
    this.send(encodeCbor(greeting))
  }

  /** The other side's first frame, unless it is late, malformed or never comes. */
  async greeting<T>(shape: z.ZodMiniType<T, T>, withinMs = GREETING_MS): Promise<T | undefined> {
    const timer = setTimeout(() => this.abort(), withinMs)
    while (this.early.length === 0 && !this.isClosed)
      await new Promise<void>((resolve) => (this.onEarly = resolve))
    clearTimeout(timer)
    const frame = this.early.shift()
    return frame && decodeCbor(frame, shape)
  }

  listen(listener: Listener): void {
    this.listener = listener
    for (const frame of this.early.splice(0)) listener.onFrame(frame)
    if (this.isClosed) listener.onClose()
  }

  /** What was sent is still delivered, if that takes no more than a second. */
  close(): void {
    if (!this.markClosed()) return
    const signal = AbortSignal.timeout(SECOND_MS)
    this.stream
      .close({ signal })
      .then(() => this.connection.close({ signal }))
      .catch(() => this.abort())
  }

  abort(): void {
    this.markClosed()
    this.connection.abort(new Error('channel closed'))
  }

  private take(frame: Uint8Array): void {
    if (this.listener) return this.listener.onFrame(frame)
    this.early.push(frame)
    this.onEarly?.()
  }

  private markClosed(): boolean {
    if (this.isClosed) return false
    this.isClosed = true
    this.intake.stop()
    this.onEarly?.()
    this.listener?.onClose()
    return true
  }
}
