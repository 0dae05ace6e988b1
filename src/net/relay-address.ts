import { MeshError } from '../errors.ts'
import { addressOf, parseEndpoint, type Endpoint } from './address.ts'

/** As text it is a multiaddr, followed by `/token/TOKEN` where the relay asks for one. */
export interface RelayAddress extends Endpoint {
  readonly carrier: 'tcp' | 'ws' | 'wss'
  /** Without it, whoever answers there is taken for the relay. */
  readonly id?: string
  readonly token?: string
}

export const TOKEN = /^[\w-]{8,128}$/

const PARTS = /^(.+?)(?<!\/)(\/ws|\/wss|\/tls\/ws)?(?:\/p2p\/(12D3KooW\w{44}))?(?:\/token\/([^/]+))?\/?$/
const WEB = /^(wss?):\/\/(.+?)(:\d+)?$/
const SUFFIXES = { tcp: '', ws: '/ws', wss: '/tls/ws' }
const LONGEST_ADDRESS = 512

export function parseRelay(typed: string): RelayAddress | undefined {
  if (typed.length > LONGEST_ADDRESS) return undefined
  const [, place = '', suffix, id, token] = PARTS.exec(typed.trim()) ?? []
  const [, scheme, host, port = scheme === 'wss' ? ':443' : ':80'] = WEB.exec(place) ?? []
  const endpoint = parseEndpoint(host ? host + port : place)
  if (!endpoint || /\/tcp\/\d+\/p2p\//.test(place) || (token !== undefined && !TOKEN.test(token)))
    return undefined
  const web = scheme ?? suffix?.slice(1)
  return { ...endpoint, carrier: web === undefined ? 'tcp' : web === 'ws' ? 'ws' : 'wss', id, token }
}

export const relayText = (relay: RelayAddress) =>
  addressOf(relay) +
  SUFFIXES[relay.carrier] +
  (relay.id ? `/p2p/${relay.id}` : '') +
  (relay.token ? `/token/${relay.token}` : '')

export function relayAddressOf(typed: string): RelayAddress {
  const relay = parseRelay(typed)
  if (relay) return relay
  throw new MeshError(
    'bad_address',
    `${typed} is not the address of a relay`,
    'Give the whole address that mesh-relay printed, or HOST:PORT, ws://HOST:PORT or wss://HOST',
  )
}

/** The one spelling that is stored and passed on. */
export const relayOf = (typed: string) => relayText(relayAddressOf(typed))

/** Where a relay is, without its identity or token. */
export const shownRelay = (address: string) => address.replace(/(?<!^\/dns)\/(p2p|token)\/.*/, '')

export const withoutToken = (address: string) => address.replace(/\/token\/.*/, '')

/** Two addresses of one place are one relay, whose identity or token has changed. */
export const isSamePlace = (one: string, other: string) => shownRelay(one) === shownRelay(other)
