import type { networkSpecs, RelayView } from '../../../src/api/specs/network.ts'
import { isLoopback } from '../../../src/net/address.ts'
import { green, red, safe } from '../terminal.ts'
import type { Renderers } from './renderer.ts'

export const relayLine = ({ address, connected }: RelayView) =>
  `${address} ${connected ? green('connected') : red('not connected')}`

export const networkRenderers: Renderers<keyof typeof networkSpecs> = {
  'net.lan': ({ lan, listening }) => {
    if (!lan) return ['No longer announced on the local network']
    const outward = listening.filter((address) => !isLoopback(address))
    return outward.length > 0
      ? [`Looking for peers on the local network, and listening on ${outward.join(' ')}`]
      : ['On, though this peer is on no network now. It starts looking when it is.']
  },
  'net.relay.add': ({ relay, fault }) =>
    relay.connected
      ? [
          `Connected to the relay at ${relay.address}`,
          'Invites made from now on work wherever it can be reached.',
        ]
      : [`Added, but ${safe(fault ?? '')}`, 'This peer keeps trying. See how it stands with: mesh status'],
  'net.relay.remove': ({ relays }) => [
    'Removed',
    ...relays.map((relay) => `Still using ${relayLine(relay)}`),
  ],
  'net.direct': ({ direct }) => [
    direct ? 'Peers are reached directly where that is possible' : 'Peers are reached through relays only',
  ],
}
