import { present } from '../../src/invariant.ts'
import { scopeOf, sha256 } from '../../src/log/crypto.ts'
import type { RoomId } from '../../src/log/ids.ts'
import { digestOf, makeSeal } from '../../src/seal/seal.ts'
import { keyFor } from '../fixtures/keys.ts'

export const scope = scopeOf('vote', sha256<RoomId>('room'))

const signers = Array.from({ length: 7 }, (_, place) => keyFor(`voter/${place}`))
export const signerAt = (place: number) => present(signers[place], 'voter')
export const votersOf = (count: number) => signers.slice(0, count).map(({ key }) => key)

export const FIRST = { number: 1, previous: sha256('founding'), roster: 0 }

/** An empty seal for a slot. Rival seals differ by their time. */
export const sealAt = (timeMs: number, { number, previous, roster } = FIRST) =>
  makeSeal({ epoch: 0, number, previous, roster, heads: [], digest: digestOf([]), timeMs })
