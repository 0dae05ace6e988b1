import fc from 'fast-check'
import { sha256 } from '../../src/log/crypto.ts'
import type { Entry } from '../../src/log/entry.ts'
import type { EntryId } from '../../src/log/ids.ts'

const idOf = (index: number) => sha256<EntryId>(`${index}`)

/** An unsigned entry, which is all that ordering looks at. Others are named by their index. */
export const node = (index: number, timeMs: number, parents: number[] = [], signer?: number): Entry => ({
  id: idOf(index),
  signer: signer === undefined ? null : idOf(signer),
  parents: parents.map(idOf),
  timeMs,
  kind: 'request',
  body: {},
  bytes: new Uint8Array(),
})

const back = fc.integer({ min: 1, max: 8 })

/** Parents first, with tied times, children older than parents, repeated parents and parents outside the set. */
export const graphs = fc
  .array(fc.tuple(fc.nat(6), fc.array(back, { maxLength: 3 }), back), { maxLength: 40, size: 'max' })
  .map((nodes) =>
    nodes.map(([timeMs, parents, signer], at) =>
      node(
        at,
        timeMs,
        parents.map((distance) => at - distance),
        at - 3 * signer,
      ),
    ),
  )
