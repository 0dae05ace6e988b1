import { MAX_PARENTS } from '../limits.ts'
import { sha256 } from '../log/crypto.ts'
import type { Entry } from '../log/entry.ts'
import type { EntryId, Hash } from '../log/ids.ts'
import { closeSeal, foldEntry } from '../room/fold.ts'
import type { Refusal } from '../room/rule.ts'
import type { State } from '../room/state.ts'
import { digestOf, makeSeal, type Seal } from '../seal/seal.ts'

/** Where settled history has got to. */
export interface Head {
  readonly epoch: number
  readonly number: number
  readonly hash: Hash
  readonly timeMs: number
  /** How many entries are settled, and a hash over their positions and outcomes. */
  readonly count: number
  readonly outcomes: Hash
  /** The newest settled entries that no settled entry names as a parent. */
  readonly heads: readonly EntryId[]
  /** The numbers of the seals that opened epochs 1, 2 and so on. */
  readonly recoveries: readonly number[]
}

export const BEFORE_FOUNDING: Head = {
  epoch: 0,
  number: -1,
  hash: sha256(''),
  timeMs: 0,
  count: 0,
  outcomes: sha256(''),
  heads: [],
  recoveries: [],
}

/** Seal 0 holds the first entry alone. It needs no votes, since the room's id proves it. */
export const foundingSeal = ({ id, timeMs }: Entry): Seal =>
  makeSeal({
    epoch: 0,
    number: 0,
    previous: BEFORE_FOUNDING.hash,
    roster: 0,
    heads: [id],
    digest: digestOf([id]),
    timeMs,
  })

/** The void entries of a seal, by their index in it. */
export type Voids = [index: number, refusal: Refusal][]

/** Folds one seal into the settled state. */
export function foldSeal(
  state: State,
  head: Head,
  seal: Seal,
  entries: readonly Entry[],
): { head: Head; voids: Voids } {
  const { epoch, number, hash, timeMs } = seal
  const voids: Voids = []
  const heads = new Set(head.heads)
  for (const [index, entry] of entries.entries()) {
    const refusal = foldEntry(state, entry, { epoch, position: head.count + index + 1, sealTimeMs: timeMs })
    if (refusal) voids.push([index, refusal])
    for (const parent of entry.parents) heads.delete(parent)
  }
  closeSeal(state, timeMs, head.timeMs, seal.recovery)

  // A seal without entries leaves the hash alone, so that equal counts mean equal hashes.
  const codes = voids.map(([index, { code }]) => `/${index}:${code}`).join('')
  const outcomes = entries.length === 0 ? head.outcomes : sha256(head.outcomes + seal.digest + codes)
  return {
    voids,
    head: {
      epoch,
      number,
      hash,
      timeMs,
      count: head.count + entries.length,
      outcomes,
      heads: [...heads, ...seal.heads].slice(-MAX_PARENTS),
      recoveries: seal.recovery ? [...head.recoveries, number] : head.recoveries,
    },
  }
}
