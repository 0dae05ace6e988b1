import type { Scope } from '../log/crypto.ts'
import { likelySignerOf } from '../log/entry.ts'
import type { EntryId, PublicKey } from '../log/ids.ts'

/** Fewer are checked sooner than another thread could start on them. */
const WORTHWHILE_ENTRIES = 128

export interface Signed {
  readonly bytes: Uint8Array
  readonly key: PublicKey
}

/** Starts checking signatures elsewhere. What it returns tells, without waiting, whether one has been found good. */
export type CheckAhead = (scope: Scope, signed: readonly Signed[]) => (index: number) => boolean

/** Lets a second core share the checks of a long run of entries. Whatever it has not vouched for is checked as usual. */
export class Lookahead {
  private readonly expected = new WeakMap<Uint8Array, { key: PublicKey; isGood: () => boolean }>()

  constructor(
    private readonly scope: Scope,
    private readonly keyOf: (signer: EntryId) => PublicKey | undefined,
    private readonly checkAhead: CheckAhead | undefined,
  ) {}

  expect(entries: readonly Uint8Array[]): void {
    if (!this.checkAhead || entries.length < WORTHWHILE_ENTRIES) return
    const keys = new Map<EntryId, PublicKey>()
    const signed: Signed[] = []
    for (const bytes of entries) {
      const signer = likelySignerOf(bytes)
      const key = keys.get(signer) ?? this.keyOf(signer)
      if (!key) break
      keys.set(signer, key)
      signed.push({ bytes, key })
    }
    const isGood = this.checkAhead(this.scope, signed)
    signed.forEach(({ bytes, key }, index) => this.expected.set(bytes, { key, isGood: () => isGood(index) }))
  }

  vouchesFor(bytes: Uint8Array, key: PublicKey): boolean {
    const expected = this.expected.get(bytes)
    return expected?.key === key && expected.isGood()
  }
}
