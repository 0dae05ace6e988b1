import { once } from 'node:events'
import { createServer, type AddressInfo } from 'node:net'
import { MeshError } from '../errors.ts'
import { addressOf, type Endpoint } from './address.ts'

const CAUSES: Record<string, string> = {
  EADDRINUSE: 'another program listens there',
  EADDRNOTAVAIL: 'that is not an address of this machine',
  EACCES: 'that port needs more rights',
}

export function cannotListen(endpoint: Endpoint, error: unknown, hint: string): MeshError {
  const { code = '', message } = error as NodeJS.ErrnoException
  const fault = `cannot listen on ${addressOf(endpoint)}: ${CAUSES[code] ?? message}`
  return new MeshError('cannot_listen', fault, hint)
}

/** Checks that an endpoint can be listened on, and picks a port for port 0. libp2p reports neither. */
export async function freeEndpoint(endpoint: Endpoint): Promise<Endpoint> {
  const server = createServer()
  try {
    await once(server.listen(endpoint), 'listening')
  } catch (error) {
    throw cannotListen(endpoint, error, 'Choose another, or any free port with: mesh net listen 0.0.0.0:0')
  }
  const { address, port } = server.address() as AddressInfo
  await once(server.close(), 'close')
  return { host: address, port }
}

/** The port that was used before if it is free, and otherwise any. */
export function freeOn(host: string, port: number): Promise<Endpoint> {
  return freeEndpoint({ host, port }).catch(() => freeEndpoint({ host, port: 0 }))
}
