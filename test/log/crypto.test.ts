import { expect, test } from 'vitest'
import { isSignedBy, scopeOf, sha256, signerFromSeed, type Scope } from '../../src/log/crypto.ts'
import { fromHex, toHex, type PublicKey, type RoomId } from '../../src/log/ids.ts'
import { keyFor } from '../fixtures/keys.ts'

const ann = keyFor('ann')
const room = sha256<RoomId>('room')
const scope = scopeOf('entry', room)
const message = Buffer.from('hello')
const signature = ann.sign(scope, message)

test('signing follows RFC 8032, test 1', () => {
  const signer = signerFromSeed(fromHex('9d61b19deffd5a60ba844af492ec2cc44449c5697b326919703bac031cae7f60'))
  expect(signer.key).toBe('d75a980182b10ab7d54bfed3c964073a0ee172f3daa62325af021a68f707511a')
  expect(toHex(signer.sign(new Uint8Array() as Scope, new Uint8Array()))).toBe(
    'e5564300c360ac729086e2cc806e828a84877f1eb8e5d974d873e06522490155' +
      '5fb8821590a33bacc61e39701cf9b46bd25bf5f0595bbe24655141438e7a100b',
  )
})

test('a signature holds for one key, one purpose and one room', () => {
  expect(isSignedBy(ann.key, scope, message, signature)).toBe(true)
  expect(isSignedBy(keyFor('bob').key, scope, message, signature)).toBe(false)
  const others = [
    scopeOf('vote', room),
    scopeOf('join', room),
    scopeOf('entry', null),
    scopeOf('entry', sha256<RoomId>('other')),
  ]
  expect(others.filter((other) => isSignedBy(ann.key, other, message, signature))).toEqual([])
})

test('a signature of the wrong length is refused, not thrown at', () => {
  for (const wrong of [signature.subarray(1), Buffer.concat([signature, message])]) {
    expect(isSignedBy(ann.key, scope, message, wrong)).toBe(false)
  }
})

test('nobody can make a second signature, and so a second entry id, by adding the group order', () => {
  const order = 2n ** 252n + 27742317777372353535851937790883648493n
  const scalar = BigInt(`0x${toHex(signature.subarray(32).toReversed())}`) + order
  const twin = Buffer.concat([
    signature.subarray(0, 32),
    fromHex(scalar.toString(16).padStart(64, '0')).toReversed(),
  ])
  expect(isSignedBy(ann.key, scope, message, twin)).toBe(false)
})

const IDENTITY = `01${'00'.repeat(31)}`

// A lax check accepts (R = identity, S = 0) under such a key for at least a quarter of all messages.
test.each([
  ['order 1', IDENTITY],
  ['order 2', `ec${'ff'.repeat(30)}7f`],
  ['order 4', '00'.repeat(32)],
  ['order 1, not in canonical form', `ee${'ff'.repeat(30)}7f`],
])('a key of %s signs nothing', (_, key) => {
  const forged = fromHex(IDENTITY + '00'.repeat(32))
  const messages = Array.from({ length: 64 }, (_, byte) => Uint8Array.of(byte))
  expect(messages.filter((one) => isSignedBy(key as PublicKey, scope, one, forged))).toEqual([])
})
