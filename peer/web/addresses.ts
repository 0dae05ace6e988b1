import type { PageLink } from '../../src/api/specs/page.ts'
import { MeshError } from '../../src/errors.ts'
import { addressOf, isLoopback, type Endpoint } from '../../src/net/address.ts'
import { outwardInterfaces } from '../../src/net/interfaces.ts'
import { inUrl } from './guards.ts'

export function proxyAt(typed: string): string {
  const url = URL.canParse(typed) ? new URL(typed) : undefined
  if (url && /^https?:$/.test(url.protocol) && url.href === `${url.origin}/`) return url.origin
  throw new MeshError(
    'bad_address',
    `${typed} is not the address of a web site`,
    'Give a scheme and a host with no path, such as https://mesh.example.org',
  )
}

function hostsOf({ host }: Endpoint): string[] {
  if (host !== '0.0.0.0' && host !== '::') return [host]
  const outward = [...outwardInterfaces('IPv4'), ...(host === '::' ? outwardInterfaces('IPv6') : [])]
  return outward.length > 0 ? outward.map(({ address }) => address) : ['127.0.0.1']
}

export function linkAt(endpoint: Endpoint, proxy: string | undefined, rest: string): PageLink {
  const { port } = endpoint
  const hosts = hostsOf(endpoint)
  const direct = hosts.map((host) => `http://${inUrl(host)}:${port}`)
  const [url = '', ...otherUrls] = [...(proxy ? [proxy] : []), ...direct].map((origin) => origin + rest)
  const isLocal = hosts.every((host) => isLoopback(addressOf({ host, port })))
  return { url, otherUrls, reach: proxy ? 'proxy' : isLocal ? 'machine' : 'network' }
}
