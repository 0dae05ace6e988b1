import fc from 'fast-check'
import { expect, test } from 'vitest'
import { MAX_ENTRY_BYTES, MAX_PARENTS, MAX_TIME_MS } from '../../src/limits.ts'
import { hasSignatureOf, scopeOf, sha256, SIGNATURE_BYTES } from '../../src/log/crypto.ts'
import { decodeEntry, signEntry, type Draft } from '../../src/log/entry.ts'
import { fromHex, type EntryId } from '../../src/log/ids.ts'
import { keyFor } from '../fixtures/keys.ts'

const key = keyFor('ann')
const id = sha256<EntryId>('room')
const scope = scopeOf('entry', id)
const draft = { signer: id, parents: [id], timeMs: 5, kind: 'request', body: { text: 'hi' } }
const signed = (change: Partial<Draft> = {}) => signEntry({ ...draft, ...change }, key, scope)

/** An envelope by hand, as CBOR in hex: [1, null, [], 5, "a", {}] unless changed. */
const FIELDS = {
  array: '86',
  version: '01',
  signer: 'f6',
  parents: '80',
  time: '05',
  kind: '6161',
  body: 'a0',
}
const envelope = (change: Partial<typeof FIELDS> = {}) =>
  fromHex('00'.repeat(SIGNATURE_BYTES) + Object.values({ ...FIELDS, ...change }).join(''))

test('an entry reads back as written, and its id is the hash of its bytes', () => {
  const { bytes } = signed()
  expect(decodeEntry(bytes)).toEqual({ ...draft, id: sha256(bytes), bytes })
  expect(decodeEntry(envelope())).toMatchObject({ signer: null, parents: [], timeMs: 5, kind: 'a', body: {} })
})

test('its writer holds the body that its readers will decode', () => {
  const entry = signed({ body: { cut: '👋'.slice(0, 1), marked: '\ufeffhi', absent: undefined } })
  expect(entry.body).toStrictEqual({ cut: '\ufffd', marked: '\ufeffhi' })
  expect(decodeEntry(entry.bytes)).toEqual(entry)
})

test('the size limit is exact', () => {
  const spare = MAX_ENTRY_BYTES - signed({ body: 'x'.repeat(1000) }).bytes.length
  const reads = (extra: number) =>
    decodeEntry(signed({ body: 'x'.repeat(1000 + spare + extra) }).bytes) !== undefined
  expect([reads(0), reads(1)]).toEqual([true, false])
})

test.each([
  ['no bytes', new Uint8Array()],
  ['a signature alone', new Uint8Array(SIGNATURE_BYTES)],
  ['a missing end', signed().bytes.subarray(0, -1)],
  ['trailing bytes', envelope({ body: 'a000' })],
  ['a field too many', envelope({ array: '87', body: 'a000' })],
  ['another format version', envelope({ version: '02' })],
  ['a short id', envelope({ signer: '4100' })],
  ['too many parents', signed({ parents: Array.from({ length: MAX_PARENTS + 1 }, () => id) }).bytes],
  ['a negative time', signed({ timeMs: -1 }).bytes],
  ['a fractional time', signed({ timeMs: 0.5 }).bytes],
  ['a time past the limit', signed({ timeMs: MAX_TIME_MS + 1 }).bytes],
  ['a non-minimal integer', envelope({ time: '1805' })],
  ['a non-minimal length', envelope({ kind: '780161' })],
  ['an indefinite length', envelope({ parents: '9fff' })],
  ['a length that the bytes do not hold', envelope({ body: '9a7fffffff' })],
  ['an unsafe integer', envelope({ body: '1b0020000000000000' })],
  ['NaN', envelope({ body: 'f97e00' })],
  ['undefined', envelope({ body: 'f7' })],
  ['a tag', envelope({ body: 'c100' })],
  ['invalid UTF-8', envelope({ kind: '61ff' })],
  ['duplicate keys', envelope({ body: 'a2616101616102' })],
  ['a key that is not text', envelope({ body: 'a10101' })],
  ['nesting deep enough to overflow the stack', envelope({ body: `${'81'.repeat(65_000)}00` })],
])('an entry with %s is refused', (_, bytes) => {
  expect(decodeEntry(bytes)).toBeUndefined()
})

test('a __proto__ key stays a key, for the check of the body to refuse', () => {
  const body = decodeEntry(signed({ body: new Map([['__proto__', { task: id }]]) }).bytes)?.body as object
  expect(Object.getPrototypeOf(body)).toBe(Object.prototype)
  expect(Object.keys(body)).toEqual(['__proto__'])
})

test('an entry with any byte changed is unreadable or unsigned', () => {
  const { bytes } = signed()
  const property = fc.property(fc.nat(bytes.length - 1), fc.integer({ min: 1, max: 255 }), (at, flip) => {
    const entry = decodeEntry(bytes.map((byte, index) => (index === at ? byte ^ flip : byte)))
    expect(entry && hasSignatureOf(entry, key.key, scope)).toBeFalsy()
  })
  fc.assert(property, { seed: 1, numRuns: 200 })
  expect(hasSignatureOf(signed(), key.key, scope)).toBe(true)
})
