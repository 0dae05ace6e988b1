import { existsSync } from 'node:fs'
import { setTimeout as pause } from 'node:timers/promises'
import { MeshError } from '../errors.ts'
import { SECOND_MS } from '../limits.ts'
import { notInitialised } from '../store/paths.ts'
import type { SocketClient } from './client.ts'
import { connectOrLaunch } from './launch.ts'
import type { CallOptions, Client, Input, Operation, Output } from './operations.ts'

const MAX_TRIES = 8
const FIRST_PAUSE_MS = 50
/** A call that lasted this long had a working daemon, so the count of tries starts again. */
const HEALTHY_MS = 5 * SECOND_MS

export const closedClient = () =>
  new MeshError('usage', 'this client has been closed', 'Make another with connect() or openPeer().')

/** A client that outlives its daemon: calls in flight fail with `daemon`, and the next one starts another. */
export class ReconnectingClient implements Client {
  private shared?: Promise<SocketClient>
  private readonly connections = new Set<SocketClient>()
  private isClosed = false

  /** `program` is the daemon's script. */
  constructor(
    private readonly home: string,
    private readonly program: string,
  ) {}

  async call<O extends Operation>(op: O, input: Input<O>, options: CallOptions<O> = {}): Promise<Output<O>> {
    if (!options.onItems) return (await this.connected()).call(op, input, options)
    // A slow reader stalls its connection, and with it any call that the reader itself waits for.
    const own = await this.open()
    return own.call(op, input, options).finally(() => own.close())
  }

  connected(): Promise<SocketClient> {
    if (this.shared) return this.shared
    const forget = () => void (this.shared = undefined)
    this.shared = this.open()
    this.shared.then(({ closed }) => closed).then(forget, forget)
    return this.shared
  }

  async close(): Promise<void> {
    this.isClosed = true
    await Promise.all(Array.from(this.connections, (connection) => connection.close()))
  }

  private async open(): Promise<SocketClient> {
    if (this.isClosed) throw closedClient()
    // A home that was deleted or moved must not come back empty.
    if (!existsSync(this.home)) throw notInitialised(this.home)
    const connection = await connectOrLaunch(this.home, this.program)
    this.connections.add(connection)
    void connection.closed.then(() => this.connections.delete(connection))
    if (this.isClosed) await connection.close()
    return connection
  }
}

/** Tries again when the daemon went away. The caller owes that this is safe, as it is for a write with a key. */
export async function despiteRestarts<T>(attempt: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  for (let tries = 1; ; tries++) {
    const startMs = performance.now()
    try {
      return await attempt()
    } catch (error) {
      if (performance.now() - startMs > HEALTHY_MS) tries = 1
      if (MeshError.from(error).code !== 'daemon' || tries === MAX_TRIES || signal?.aborted) throw error
      await pause(FIRST_PAUSE_MS * 2 ** (tries - 1))
    }
  }
}
