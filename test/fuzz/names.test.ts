import { posix } from 'node:path'
import { multiaddr } from '@multiformats/multiaddr'
import fc from 'fast-check'
import { expect } from 'vitest'
import { caseless, faultIn, pathFrom } from '../../src/files/path.ts'
import { toHex, type PublicKey, type RoomId } from '../../src/log/ids.ts'
import { ALPHABET, parseCode } from '../../src/net/code/code.ts'
import { decodeLink, encodeLink, SECRET_BYTES, type InviteLink } from '../../src/net/invite-link.ts'
import { peerIdOf } from '../../src/net/node.ts'
import { relayAddressOf, relayOf, shownRelay } from '../../src/net/relay-address.ts'
import { holds, unlessRefused } from './holds.ts'
import { around, byteMutations } from './mutations.ts'

const bytesOf = (length: number) => fc.uint8Array({ minLength: length, maxLength: length })
const keys = bytesOf(32).map((bytes) => toHex<PublicKey>(bytes))
const ports = fc.integer({ min: 1, max: 65_535 })
const TOKEN = 'secret-Token_1'

const sixes = fc.oneof(fc.ipV6(), fc.constant('fe80::1%eth0')).map((host) => `/ip6/${host}/tcp/4780`)

const relays = fc
  .tuple(
    fc.oneof(fc.ipV4(), fc.domain(), fc.constantFrom('localhost', 'p2p', 'token', 'ws', 'tcp')),
    ports,
    fc.nat(4),
    fc.option(keys),
    fc.boolean(),
  )
  .map(([host, port, form, key, hasToken]) => {
    const whole = `/${/^[\d.]+$/.test(host) ? 'ip4' : 'dns4'}/${host}/tcp/${port}`
    const place = [`${host}:${port}`, `wss://${host}`, `[2001:db8::1]:${port}`, whole, `${whole}/tls/ws`][
      form
    ]
    return `${place}${key ? `/p2p/${peerIdOf(key)}` : ''}${hasToken ? `/token/${TOKEN}` : ''}`
  })

const links: fc.Arbitrary<InviteLink> = fc.record({
  room: bytesOf(32).map((bytes) => toHex<RoomId>(bytes)),
  inviter: keys,
  secret: bytesOf(SECRET_BYTES),
  addresses: fc.array(
    fc.tuple(fc.ipV4(), ports).map(([host, port]) => `/ip4/${host}/tcp/${port}`),
    { maxLength: 3 },
  ),
  relays: fc.array(relays.map(relayOf), { maxLength: 2 }),
})

holds(
  'a link is read back whole, however mail has wrapped it',
  fc.tuple(links, fc.integer({ min: 1, max: 80 })),
  ([link, width]) => {
    const wrapped = encodeLink(link).replace(new RegExp(`.{${width}}`, 'g'), '$&\r\n  ')
    const read = decodeLink(`mesh join <${wrapped}>`)
    expect({ ...read, secret: Uint8Array.from(read.secret) }).toEqual({ ...link })
  },
)

const garbledLinks = fc.tuple(links, byteMutations).map(([link, mutation]) => {
  const [scheme, encoded = ''] = encodeLink(link).split(':')
  return `${scheme}:${mutation.applyTo(Buffer.from(encoded, 'base64url')).toString('base64url')}`
})

holds(
  'a garbled link is refused, or has addresses that can be dialled',
  fc.oneof(garbledLinks, around(links.map(encodeLink))),
  (typed) => {
    const link = unlessRefused(['bad_link'], () => decodeLink(typed))
    if (!link) return
    expect(decodeLink(encodeLink(link))).toEqual(link)
    for (const address of [...link.addresses, ...link.relays.map(shownRelay)])
      expect(() => multiaddr(address)).not.toThrow()
  },
)

holds(
  'a relay has one spelling, which libp2p can read and which is shown without its token',
  around(fc.oneof(relays, sixes)),
  (typed) => {
    const stored = unlessRefused(['bad_address'], () => relayOf(typed))
    if (stored === undefined) return
    expect(relayOf(stored)).toBe(stored)
    expect(relayAddressOf(stored)).toEqual(relayAddressOf(typed))
    expect(() => multiaddr(stored.replace(/\/token\/[^/]+$/, ''))).not.toThrow()
    expect(shownRelay(stored)).toMatch(/\/tcp\/\d+(\/ws|\/tls\/ws)?$/)
  },
)

const codes = fc.string({ unit: fc.constantFrom(...ALPHABET.split('')), minLength: 6, maxLength: 6 })

holds(
  'a code is read in either case, with whatever chat puts into it',
  fc.tuple(codes, fc.constantFrom('', ' ', '-', '–', '\u200b')),
  ([code, gap]) => {
    expect(parseCode(`“${code.slice(0, 3).toLowerCase()}${gap}${code.slice(3)}”.`)).toBe(code)
  },
)

holds('nothing but six characters of the alphabet passes for a code', around(codes), (typed) => {
  const code = unlessRefused(['bad_code'], () => parseCode(typed))
  if (code !== undefined) expect(code).toMatch(new RegExp(`^[${ALPHABET}]{6}$`))
})

const paths = fc
  .array(
    fc.oneof(
      fc.constantFrom('docs', '.', '..', '', 'Straße', 'e\u0301', 'ΟΔΟΣ', 'ǰ', '日本'),
      fc.string({ unit: 'grapheme', maxLength: 4 }),
    ),
  )
  .map((names) => names.join('/'))

holds('a path that is taken stays inside its folder, and has one spelling', around(paths), (typed) => {
  const path = unlessRefused(['bad_path'], () => pathFrom(typed))
  if (path === undefined) return
  expect([faultIn(path), pathFrom(path), pathFrom(typed.normalize('NFD'))]).toEqual([undefined, path, path])
  expect(posix.resolve('/root', path)).toBe(path ? `/root/${path}` : '/root')
  expect(Buffer.from(path).toString()).toBe(path)
  expect(caseless(caseless(path))).toBe(caseless(path))
})
