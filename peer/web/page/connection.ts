import type { CallOptions, Input, Operation, Output } from '../../../src/api/operations.ts'
import type { Reply, Request } from '../../../src/api/socket.ts'
import { MeshError } from '../../../src/errors.ts'
import { CALLS_PATH, CHANGES, LINK_ENDED, offering } from '../protocol.ts'

const RETRY_MS = { first: 100, longest: 2000 }
/** A busy room changes far more often than anyone can read. */
const LOOK_AGAIN_MS = 50

export type Standing = 'connecting' | 'online' | 'lost' | 'ended'

interface Pending {
  resolve(result: unknown): void
  reject(error: MeshError): void
  onItems?(items: never): unknown
}

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms))
export const socketOrigin = location.origin.replace(/^http/, 'ws')

const lost = () =>
  new MeshError(
    'daemon',
    'the connection was lost before an answer came',
    'Once it is back, see whether this went through before you try again.',
  )

/** The page's socket to its daemon. It connects again by itself, and fires `change` when there is reason to look again. */
export class Connection extends EventTarget {
  standing: Standing = 'connecting'
  /** Grows with each `change`. */
  generation = 0
  private socket?: WebSocket
  private readonly pending = new Map<number, Pending>()
  private lastId = 0
  private retryMs = RETRY_MS.first

  constructor(readonly token: string) {
    super()
    this.open()
  }

  call<O extends Operation>(operation: O, input: Input<O>, options?: CallOptions<O>): Promise<Output<O>> {
    return this.request(operation, input, options) as Promise<Output<O>>
  }

  /** Resolves once it is online in a later generation than that one. */
  async changedSince(generation: number, signal: AbortSignal): Promise<void> {
    while (this.generation === generation || this.standing !== 'online')
      await new Promise((resolve) => this.addEventListener('change', resolve, { once: true, signal }))
  }

  private open(): void {
    const socket = (this.socket = new WebSocket(socketOrigin + CALLS_PATH, offering(this.token)))
    socket.onopen = () => void this.follow().catch(() => socket.close())
    socket.onmessage = ({ data }) => this.take(JSON.parse(data as string) as Reply)
    socket.onclose = ({ code }) => {
      for (const call of this.pending.values()) call.reject(lost())
      this.become(code === LINK_ENDED ? 'ended' : 'lost')
      if (code === LINK_ENDED) return
      setTimeout(() => this.open(), this.retryMs)
      this.retryMs = Math.min(2 * this.retryMs, RETRY_MS.longest)
    }
  }

  private async follow(): Promise<void> {
    const { socket } = this
    for (let mark: unknown; socket === this.socket; await pause(LOOK_AGAIN_MS)) {
      mark = await this.request(CHANGES, { mark })
      this.retryMs = RETRY_MS.first
      this.become('online')
    }
  }

  private become(standing: Standing): void {
    this.standing = standing
    this.generation++
    this.dispatchEvent(new Event('change'))
  }

  private request(
    op: string,
    input: unknown,
    { signal, onItems }: Pick<Pending, 'onItems'> & { signal?: AbortSignal } = {},
  ): Promise<unknown> {
    const { socket } = this
    if (socket?.readyState !== WebSocket.OPEN)
      return Promise.reject(new MeshError('daemon', 'there is no connection', 'Try again once it is back.'))
    const id = ++this.lastId
    const send = (request: Request) => socket.send(JSON.stringify(request))
    const cancel = () => send({ id, cancel: true })
    return new Promise((resolve, reject) => {
      this.pending.set(id, { resolve, reject, onItems })
      send({ id, op, input })
      signal?.addEventListener('abort', cancel)
    }).finally(() => {
      this.pending.delete(id)
      signal?.removeEventListener('abort', cancel)
    })
  }

  private take(reply: Reply): void {
    const call = this.pending.get(reply.id)
    if ('error' in reply) call?.reject(MeshError.parse(reply.error))
    else if ('result' in reply) call?.resolve(reply.result)
    else call?.onItems?.(reply.items as never)
  }
}
