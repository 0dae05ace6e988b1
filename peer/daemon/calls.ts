import { setMaxListeners } from 'node:events'
import type { Reply, Request } from '../../src/api/socket.ts'
import { MeshError } from '../../src/errors.ts'

export type Answer = (
  op: string,
  input: unknown,
  options: { signal: AbortSignal; onItems(items: unknown[]): Promise<void> },
) => Promise<unknown>

/** How replies reach one client. */
export interface Outlet {
  send(reply: Reply): void
  /** Resolves once the client can take more. */
  sendItems(reply: Reply, signal: AbortSignal): Promise<void>
}

/** The calls that one connection has running. */
export class Calls {
  private readonly running = new Map<number, AbortController>()

  constructor(
    private readonly answer: Answer,
    private readonly outlet: Outlet,
  ) {}

  get count(): number {
    return this.running.size
  }

  /** Gives false for a line that is no request, after which the caller owes ending the connection. */
  take(line: string | undefined): boolean {
    const request = parse(line)
    if (!request) return false
    if ('cancel' in request) this.running.get(request.id)?.abort()
    else if (this.running.has(request.id)) return false
    else void this.run(request.id, request.op, request.input ?? {})
    return true
  }

  abort(): void {
    for (const controller of this.running.values()) controller.abort()
  }

  private async run(id: number, op: string, input: unknown): Promise<void> {
    const { outlet } = this
    const controller = new AbortController()
    const { signal } = controller
    // Each waiting line of a batch listens.
    setMaxListeners(0, signal)
    this.running.set(id, controller)
    const onItems = (items: unknown[]) => outlet.sendItems({ id, items }, signal)
    try {
      outlet.send({ id, result: await this.answer(op, input, { signal, onItems }) })
    } catch (error) {
      outlet.send({ id, error: MeshError.from(error).toJSON() })
    } finally {
      this.running.delete(id)
    }
  }
}

function parse(line: string | undefined): Request | undefined {
  try {
    const request = JSON.parse(line ?? '') as Request
    return typeof request.id === 'number' ? request : undefined
  } catch {
    return undefined
  }
}
