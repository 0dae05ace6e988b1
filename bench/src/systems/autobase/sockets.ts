import { once } from 'node:events'
import { type AddressInfo, connect, createServer, type Socket } from 'node:net'
import type { Duplex } from 'node:stream'

const HOST = '127.0.0.1'

/** Plain TCP in place of hyperswarm, which would reach for a public DHT. The streams encrypt themselves. */
export async function listen(replicate: (isInitiator: boolean) => Duplex) {
  const sockets = new Set<Socket>()
  const dialledPorts = new Set<number>()

  function attach(socket: Socket, isInitiator: boolean): void {
    const stream = replicate(isInitiator)
    const drop = () => {
      sockets.delete(socket)
      socket.destroy()
      stream.destroy()
    }
    sockets.add(socket.setNoDelay())
    for (const end of [socket, stream]) end.on('error', drop).on('close', drop)
    socket.pipe(stream).pipe(socket)
  }

  async function dial(port: number): Promise<void> {
    dialledPorts.add(port)
    const socket = connect(port, HOST)
    await once(socket, 'connect')
    attach(socket, true)
  }

  function hangUp(): void {
    for (const socket of sockets) socket.destroy()
  }

  const server = createServer((socket) => attach(socket, false)).listen(0, HOST)
  await once(server, 'listening')

  return {
    port: (server.address() as AddressInfo).port,
    dial,
    hangUp,
    async redial() {
      await Promise.all([...dialledPorts].map(dial))
    },
    close() {
      hangUp()
      server.close()
    },
  }
}
