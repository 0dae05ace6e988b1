import type { ConnectionEncrypter, MessageStream, Stream } from '@libp2p/interface'

// As they come, libp2p's layers spend four TCP segments on each small frame, and that is most of what a claim costs.
// They have no settings for this, so three of their methods are wrapped. What goes over the wire is still their protocol.

/** From this size on, a copy costs more than a second write. */
export const LARGE_BYTES = 32 * 1024

interface NoiseStream extends MessageStream {
  readonly decoder: { lengthDecoder(data: { byteLength: number }): number }
}

/** After each read, noise learns that no further length has come by catching an error, stack trace and all. */
function withoutThrowing<S extends { connection: MessageStream }>(secured: S): S {
  const { decoder } = secured.connection as NoiseStream
  const decode = decoder.lengthDecoder.bind(decoder)
  decoder.lengthDecoder = (data) => (data.byteLength < 2 ? 0 : decode(data))
  return secured
}

/** Noise writes each message's length and its body apart. This makes them one write. */
export function inWholeWrites(encrypter: ConnectionEncrypter): ConnectionEncrypter {
  const joining = <S extends MessageStream>(connection: S): S => {
    const send = connection.send.bind(connection)
    connection.send = (data) => send(data.byteLength < LARGE_BYTES ? data.subarray() : data)
    return connection
  }
  return {
    protocol: encrypter.protocol,
    secureInbound: (connection, options) =>
      encrypter.secureInbound(joining(connection), options).then(withoutThrowing),
    secureOutbound: (connection, options) =>
      encrypter.secureOutbound(joining(connection), options).then(withoutThrowing),
  }
}

interface YamuxStream extends Stream {
  readonly recvWindow: number
  readonly recvWindowCapacity: number
  sendWindowUpdate(): void
}

/**
 * Yamux answers every frame with a window update. This waits until a quarter of the window is used, and for as long
 * as the reader `isBehind`. Returns what to call when it no longer is.
 */
export function withFewWindowUpdates(stream: Stream, isBehind = () => false): () => void {
  const yamux = stream as YamuxStream
  const update = yamux.sendWindowUpdate.bind(yamux)
  yamux.sendWindowUpdate = () => {
    if (!(yamux.recvWindowCapacity > 0.75 * yamux.recvWindow) && !isBehind()) update()
  }
  return () => {
    try {
      yamux.sendWindowUpdate()
    } catch (error) {
      stream.abort(error as Error)
    }
  }
}
