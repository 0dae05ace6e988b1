import { expect, test } from 'vitest'
import { parseEndpoint } from '../../src/net/address.ts'
import { relayOf, shownRelay } from '../../src/net/relay-address.ts'

test('an address that names an interface is refused, since libp2p cannot dial it', () => {
  expect(parseEndpoint('/ip6/fe80::1%eth0/tcp/4780')).toBeUndefined()
})

test.each(['p2p', 'token', 'ws'])('a relay may be on a host called %s', (host) => {
  const stored = relayOf(`wss://${host}/token/secret-token`)
  expect([relayOf(stored), shownRelay(stored)]).toEqual([stored, `/dns/${host}/tcp/443/tls/ws`])
})
