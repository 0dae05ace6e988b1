import { bytesToNumberLE } from '@noble/curves/utils.js'
import { expect, test } from 'vitest'
import { fromHex, toHex } from '../../src/log/ids.ts'
import { CPace, generator, lvCat, sharedPoint, type Terms } from '../../src/net/code/cpace.ts'

/** Appendix B.3 of draft-irtf-cfrg-cpace-21, published by the IRTF's Crypto Forum Research Group. */
const VECTOR = {
  CI: '0b415f696e69746961746f720b425f726573706f6e646572',
  sid: '7e4b4791d6a8ef019b936c79fb7f2c57',
  g: '222b6b195fe84b1652badb6f6a3ae3d24341e7306967f0b8115b40d5698c7e56',
  ya: 'da3d23700a9e5699258aef94dc060dfda5ebb61f02a5ea77fad53f4ff0976d08',
  Ya: 'd6bac480f2c386c394efc7c47adb9925dcd2630b64f240c50f8d0eec482b9157',
  yb: 'd2316b454718c35362d83d69df6320f38578ed5984651435e2949762d900b80d',
  Yb: '3ea7e0b19560d7c0b0f5734f63b955286dfa8232b5ebe63324e2d9e7433f7258',
  K: '80b69a8a76457ab6a4d7f887a4bf6b55a2f80ac19c333f917a05fc9887c8b40f',
  ISK: 'b69effbf61b51d56401c0f65601abe428de8206feaaf0e32198896dcae7b35cd2b38950a39dfd5d4a79164614c2984f7daa460b588c1e80c3fa2068af7900447',
  s: '7cd0e075fa7955ba52c02759a6c90dbbfc10e6d40aea8d283e407d88cf538a05',
  X: '2c3c6b8c4f3800e7aef6864025b4ed79bd599117e427c41bd47d93d654b4a51c',
  sX: '7c13645fe790a468f62c39beb7388e541d8405d1ade69d1778c5fe3e7f6b600e',
  invalid: ['2b3c6b8c4f3800e7aef6864025b4ed79bd599117e427c41bd47d93d654b4a51c', '00'.repeat(32)],
}

const terms: Terms = { password: 'Password', channel: fromHex(VECTOR.CI), session: fromHex(VECTOR.sid) }
const scalar = (hex: string) => bytesToNumberLE(fromHex(hex))
const hexOf = (bytes: Uint8Array | undefined) => bytes && toHex(bytes)

test('CPace gives the published generator, shares, point and key', () => {
  const a = new CPace('initiator', terms, 'ADa', scalar(VECTOR.ya))
  const b = new CPace('responder', terms, 'ADb', scalar(VECTOR.yb))
  expect(hexOf(lvCat('A_initiator', 'B_responder'))).toBe(VECTOR.CI)
  expect(hexOf(generator(terms).toBytes())).toBe(VECTOR.g)
  expect([a.share, b.share].map(hexOf)).toEqual([VECTOR.Ya, VECTOR.Yb])
  expect(hexOf(sharedPoint(scalar(VECTOR.ya), b.share))).toBe(VECTOR.K)
  expect([a.agree(b)?.key, b.agree(a)?.key].map(hexOf)).toEqual([VECTOR.ISK, VECTOR.ISK])
  expect(hexOf(sharedPoint(scalar(VECTOR.s), fromHex(VECTOR.X)))).toBe(VECTOR.sX)
})

test('a length of 128 or more takes two bytes', () => {
  expect(toHex(lvCat(new Uint8Array(127)))).toMatch(/^7f(00){127}$/)
  expect(toHex(lvCat(new Uint8Array(128)))).toMatch(/^8001(00){128}$/)
})

test.each(['initiator', 'responder'] as const)(
  'the %s aborts on the published invalid points, and on its own',
  (role) => {
    const side = new CPace(role, terms)
    for (const share of [...VECTOR.invalid.map(fromHex), side.share])
      expect(side.agree({ share })).toBeUndefined()
  },
)

test('a tag confirms only the same password, channel and session, and only from the other side', () => {
  const confirms = (other: Partial<Terms>) => {
    const [a, b] = [new CPace('initiator', terms), new CPace('responder', { ...terms, ...other })]
    const [ours, theirs] = [a.agree(b), b.agree(a)]
    if (!ours || !theirs) throw new Error('a valid share was refused')
    return [ours.isConfirmedBy(theirs.tag), theirs.isConfirmedBy(ours.tag), ours.isConfirmedBy(ours.tag)]
  }
  expect(confirms({})).toEqual([true, true, false])
  for (const other of [
    { password: 'password' },
    { channel: lvCat('A', 'M') },
    { session: new Uint8Array(16) },
  ])
    expect(confirms(other)).toEqual([false, false, false])
})
