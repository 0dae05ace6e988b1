import { isIP } from 'node:net'
import { MeshError } from '../errors.ts'

/** A TCP endpoint. As text it is a multiaddr without a peer id. */
export interface Endpoint {
  readonly host: string
  readonly port: number
}

const MULTIADDR = /^\/(?:ip[46]|dns[46]?)\/([^/%]+)\/tcp\/(\d{1,5})(?:\/p2p\/\w+)?\/?$/
const HOST_AND_PORT = /^(?:\[([\da-f:.]+)\]|([\w.-]+)):(\d{1,5})$/i
/** Its last label starts with a letter, or the resolver would read it as a number. */
const HOST_NAME = /^(?:[a-z\d][\w-]*\.)*[a-z][\w-]*$/i

export function parseEndpoint(address: string): Endpoint | undefined {
  const [host, port] = (MULTIADDR.exec(address) ?? HOST_AND_PORT.exec(address) ?? []).slice(1).filter(Boolean)
  if (!host || !(Number(port) <= 0xffff) || (!isIP(host) && !HOST_NAME.test(host))) return undefined
  return { host: host === 'localhost' ? '127.0.0.1' : host, port: Number(port) }
}

export function endpointOf(typed: string): Endpoint {
  const endpoint = parseEndpoint(typed)
  if (endpoint) return endpoint
  throw new MeshError(
    'bad_address',
    `${typed} is not an address`,
    'Give HOST:PORT, or a multiaddr such as /ip4/192.0.2.7/tcp/4780',
  )
}

export const addressOf = ({ host, port }: Endpoint) =>
  `/${isIP(host) ? `ip${isIP(host)}` : 'dns'}/${host}/tcp/${port}`

/** Peers pass on only literal addresses, so that none can make another look up a name. */
export function isLiteral(address: string): boolean {
  const endpoint = parseEndpoint(address)
  return endpoint !== undefined && isIP(endpoint.host) !== 0 && addressOf(endpoint) === address
}

export const isLoopback = (address: string) => /^\/(ip4\/127\.|ip6\/::1\/)/.test(address)
