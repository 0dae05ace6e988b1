import { encodeCbor } from '../../src/log/cbor.ts'
import { sha256 } from '../../src/log/crypto.ts'
import type { Overlay } from '../../src/room/state.ts'

/** Over the records of a state with no base, as a restart would read them. CBOR sorts the keys. */
export function stateHash({ changes }: Overlay) {
  const rows = [...changes.tables].flatMap(([table, records]) =>
    Array.from(records, ([key, record]) => [`${table}/${key}`, record] as const),
  )
  return sha256(encodeCbor(JSON.parse(JSON.stringify(Object.fromEntries(rows)))))
}
