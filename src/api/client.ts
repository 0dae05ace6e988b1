import { connect, type Socket } from 'node:net'
import { resolve } from 'node:path'
import { MeshError } from '../errors.ts'
import { MAX_REQUEST_BYTES } from '../limits.ts'
import { LineSplitter } from '../lines.ts'
import { localZone } from '../plan/zone.ts'
import {
  isOperation,
  operationIn,
  specOf,
  type CallOptions,
  type Client,
  type Input,
  type Operation,
  type Output,
} from './operations.ts'
import { atSocket, type DaemonStatus, type Reply, type Request } from './socket.ts'

interface Pending {
  resolve(result: unknown): void
  reject(error: Error): void
  onItems?(items: never): Promise<void> | void
}

/** A client of a home's daemon. Calls may overlap. */
export class SocketClient implements Client {
  readonly closed: Promise<void>
  private readonly pending = new Map<number, Pending>()
  private lastId = 0
  private slowReaders = 0

  private constructor(private readonly socket: Socket) {
    const lines = new LineSplitter(Infinity)
    socket.on('data', (chunk) =>
      lines.push(chunk).forEach((line) => line && this.take(JSON.parse(line.toString()) as Reply)),
    )
    socket.on('error', () => socket.destroy())
    this.closed = new Promise((resolve) => socket.once('close', () => resolve()))
    socket.once('close', () => this.pending.forEach((call) => call.reject(gone())))
  }

  /** Gives `undefined` if no daemon answers. One that was just killed may still take the connection, so it is asked. */
  static async connect(home: string): Promise<SocketClient | undefined> {
    const open = (path: string) =>
      new Promise<SocketClient | undefined>((resolve, reject) => {
        const socket = connect(path, () => resolve(new SocketClient(socket)))
        socket.once('error', (error: NodeJS.ErrnoException) =>
          ['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EAGAIN'].includes(error.code ?? '')
            ? resolve(undefined)
            : reject(error),
        )
      })
    const client = await atSocket(home, open)
    return client?.daemonStatus().then(
      () => client,
      () => undefined,
    )
  }

  call<O extends Operation>(operation: O, input: Input<O>, options: CallOptions<O> = {}): Promise<Output<O>> {
    return this.request(operation, withWholePaths(operation, input), options) as Promise<Output<O>>
  }

  daemonStatus(): Promise<DaemonStatus> {
    return this.request('daemon.status', {}, {}) as Promise<DaemonStatus>
  }

  /** Resolves once the daemon has let go of its home: it keeps this connection until it exits. */
  async stopDaemon(): Promise<void> {
    this.send({ id: ++this.lastId, op: 'daemon.stop' })
    await this.closed
  }

  async close(): Promise<void> {
    this.socket.destroy()
    await this.closed
  }

  private request(
    op: string,
    input: unknown,
    { signal, onItems }: Pick<Pending, 'onItems'> & { signal?: AbortSignal },
  ): Promise<unknown> {
    const id = ++this.lastId
    const cancel = () => this.send({ id, cancel: true })
    return new Promise((resolve, reject) => {
      if (this.socket.destroyed) throw gone()
      this.send({ id, op, input })
      this.pending.set(id, { resolve, reject, onItems })
      if (signal?.aborted) cancel()
      signal?.addEventListener('abort', cancel)
    }).finally(() => {
      this.pending.delete(id)
      signal?.removeEventListener('abort', cancel)
    })
  }

  private send(request: Request): void {
    const line = JSON.stringify(request)
    if (Buffer.byteLength(line) > MAX_REQUEST_BYTES) {
      throw new MeshError(
        'too_large',
        `a request holds at most ${MAX_REQUEST_BYTES / 2 ** 20} MiB`,
        'Send it in parts.',
      )
    }
    // Calls that are made together arrive together, and so share a sync.
    this.socket.cork()
    this.socket.write(`${line}\n`)
    process.nextTick(() => this.socket.uncork())
  }

  private take(reply: Reply): void {
    const call = this.pending.get(reply.id)
    if ('error' in reply) return call?.reject(MeshError.parse(reply.error))
    if ('result' in reply) return call?.resolve(reply.result)
    const taking = call && handOver(call, reply.items)
    if (!taking) return
    // A slow reader slows the daemon's writing, instead of filling a buffer.
    if (this.slowReaders++ === 0) this.socket.pause()
    void taking
      .catch((error: Error) => call.reject(error))
      .finally(() => --this.slowReaders === 0 && this.socket.resume())
  }
}

/** A reader that throws fails its own call, and not the process. */
function handOver(call: Pending, items: unknown[]): Promise<void> | void {
  try {
    const taking = call.onItems?.(items as never)
    if (taking instanceof Promise) return taking
  } catch (error) {
    call.reject(error as Error)
  }
}

const gone = () =>
  new MeshError(
    'daemon',
    'the daemon went away before it answered',
    'Run the command again. With --key, a write is never made twice.',
  )

/** The daemon has another working directory, and may have another time zone. */
function withWholePaths(operation: unknown, input: unknown): unknown {
  if (typeof input !== 'object' || input === null) return input
  const whole: Record<string, unknown> = { ...input }
  if (operation === 'batch' && Array.isArray(whole.operations)) {
    whole.operations = whole.operations.map((line: { op?: unknown } | null) =>
      withWholePaths(operationIn(line?.op), line),
    )
  }
  const wholePath = (path: unknown) => (typeof path === 'string' && path !== '' ? resolve(path) : path)
  for (const [name, { type, here, localZone: isZone }] of Object.entries(
    isOperation(operation) ? specOf(operation).input : {},
  )) {
    if (isZone) whole[name] ??= localZone()
    if (type === 'path') whole[name] = wholePath(whole[name] ?? (here && '.'))
    if (type === 'paths' && whole[name] !== undefined) whole[name] = [whole[name]].flat().map(wholePath)
  }
  return whole
}
