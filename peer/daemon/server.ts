import { once } from 'node:events'
import { chmodSync, rmSync } from 'node:fs'
import { createServer, type Socket } from 'node:net'
import { join } from 'node:path'
import { atSocket, type Reply } from '../../src/api/socket.ts'
import { MAX_REQUEST_BYTES, MAX_UNSENT_BYTES } from '../../src/limits.ts'
import { LineSplitter } from '../../src/lines.ts'
import { PRIVATE_FILE } from '../../src/store/files.ts'
import { IN_HOME } from '../../src/store/paths.ts'
import { Calls, type Answer } from './calls.ts'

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
  const lines = new LineSplitter(MAX_REQUEST_BYTES)
  const send = (reply: Reply) => {
    const hasRoom = socket.write(`${JSON.stringify(reply)}\n`)
    // A client that asks without reading is not heard until it has caught up.
    if (socket.writableLength > MAX_UNSENT_BYTES) socket.pause()
    return hasRoom
  }
  const calls = new Calls(answer, {
    send,
    async sendItems(reply, signal) {
      if (!send(reply)) await once(socket, 'drain', { signal }).catch(() => undefined)
    },
  })

  socket.setMaxListeners(0)
  socket.on('error', () => socket.destroy())
  socket.on('close', () => calls.abort())
  socket.on('drain', () => socket.resume())
  socket.on('data', (chunk) => {
    for (const line of lines.push(chunk)) if (!calls.take(line?.toString())) return void socket.destroy()
  })
}
