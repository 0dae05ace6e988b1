import type { Connection, Stream } from '@libp2p/interface'
import * as z from 'zod/mini'
import { SECOND_MS } from '../limits.ts'
import { Channel } from './channel.ts'

/** The first stream of a connection to a relay. Until it is answered the relay serves nothing; then it carries heartbeats. */
export const ENTER_PROTOCOL = '/meshlog/relay/1'

export const entering = z.strictObject({ token: z.optional(z.string()) })
export const entered = z.strictObject({ refused: z.optional(z.enum(['token', 'full'])) })
export type Refusal = NonNullable<z.infer<typeof entered>['refused']>

/** As the first byte on a relay's port, it asks for the address that the caller appears to have. */
export const WHERE_AM_I = 0

export const RELAY_HEARTBEAT_MS = 2 * SECOND_MS
export const HEARTBEAT = Uint8Array.of(0)
/** Of one protocol, on one connection. */
export const MAX_RELAY_CHANNELS = 64
/** Noise's messages, which are all that a WebSocket carries, take at most 64 KiB. */
export const WEB_SOCKET_OPTIONS = { maxPayload: 128 * 1024, perMessageDeflate: false }

/** A channel whose end leaves the connection to the others that share it. */
export const sharedChannel = (stream: Stream, { remotePeer, remoteAddr, direction }: Connection) =>
  new Channel(stream, {
    remotePeer,
    remoteAddr,
    direction,
    close: () => Promise.resolve(),
    abort: (error) => stream.abort(error),
  })
