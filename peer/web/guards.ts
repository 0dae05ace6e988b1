import type { IncomingMessage } from 'node:http'

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]']

export const inUrl = (host: string) => (host.includes(':') ? `[${host}]` : host)

/**
 * The origin under which a request reached us, if it is one of ours. Any other name may be one that a web site has
 * pointed at this machine. The port is not judged, since a tunnel changes it.
 */
export function originOf(
  { headers: { host = '' }, socket }: IncomingMessage,
  proxy?: string,
): string | undefined {
  if (proxy && host === new URL(proxy).host) return proxy
  const name = /^(\[[\da-f:]+\]|[^:]+)(:\d+)?$/.exec(host)?.[1]
  const arrivedAt = inUrl((socket.localAddress ?? '').replace(/^::ffff:(?=\d+\.)/, ''))
  return name && (LOOPBACK.includes(name) || name === arrivedAt) ? `http://${host}` : undefined
}

/** A proxy may put its target in place of the Host that the browser sent. */
export function isFromOurPage(request: IncomingMessage, proxy?: string): boolean {
  const ours = originOf(request, proxy)
  const { origin } = request.headers
  return ours !== undefined && origin !== undefined && (origin === ours || origin === proxy)
}

/** The nonce is for the styles that the editor makes, and WebAssembly for libsodium. */
export const safetyHeaders = (nonce: string) => ({
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self' 'wasm-unsafe-eval'",
    `style-src 'self' 'nonce-${nonce}'`,
    "img-src 'self'",
    "connect-src 'self'",
    "worker-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; '),
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
})
