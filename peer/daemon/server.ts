import { once, setMaxListeners } from 'node:events'
import { chmodSync, rmSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { atSocket, type Reply, type Request } from '../../src/api/socket.ts'
import { MeshError } from '../../src/errors.ts'
import { MAX_REQUEST_BYTES } from '../../src/limits.ts'
import { LineSplitter } from '../../src/lines.ts'
import { PRIVATE_FILE } from '../../src/store/files.ts'
import { IN_HOME } from '../../src/store/paths.ts'

export type Answer = (
  op: string,
  input: unknown,
  options: { signal: AbortSignal; onItems(items: unknown[]): Promise<void> },
) => Promise<unknown>

/** Serves the local API on the home's socket. The caller owes that it holds the home's lock. Returns how to stop listening. */
export async function serve(home: string, answer: Answer): Promise<() => void> {
  const path = join(home, IN_HOME.socket)
  rmSync(path, { force: true })
  const server = createServer((socket) => attend(socket, answer))
  await atSocket(home, (short) => once(server.listen({ path: short, backlog: 4096 }), 'listening'))
  chmodSync(path, PRIVATE_FILE)
  return () => {
    server.close()
    rmSync(path, { force: true })
  }
}

function attend(socket: Socket, answer: Answer): void {
  const running = new Map<number, AbortController>()
  const lines = new LineSplitter(MAX_REQUEST_BYTES)
  const reply = (reply: Reply) => socket.write(`${JSON.stringify(reply)}\n`)

  async function run(request: Request): Promise<void> {
    const { id } = request
    if ('cancel' in request) return running.get(id)?.abort()
    const controller = new AbortController()
    const { signal } = controller
    // Each waiting line of a batch listens.
    setMaxListeners(0, signal)
    running.set(id, controller)
    const onItems = async (items: unknown[]) => {
      if (!reply({ id, items })) await once(socket, 'drain', { signal }).catch(() => undefined)
    }
    try {
      reply({ id, result: await answer(request.op, request.input ?? {}, { signal, onItems }) })
    } catch (error) {
      reply({ id, error: MeshError.from(error).toJSON() })
    } finally {
      running.delete(id)
    }
  }

  socket.setMaxListeners(0)
  socket.on('error', () => socket.destroy())
  socket.on('close', () => running.forEach((controller) => controller.abort()))
  socket.on('data', (chunk) => {
    for (const line of lines.push(chunk)) {
      const request = parse(line)
      if (!request) return void socket.destroy()
      void run(request)
    }
  })
}

function parse(line: string | undefined): Request | undefined {
  try {
    const request = JSON.parse(line ?? '') as Request
    return typeof request.id === 'number' ? request : undefined
  } catch {
    return undefined
  }
}
