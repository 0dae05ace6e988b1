import { createHash } from 'node:crypto'

export interface Content {
  count: number
  /** Ignores order, so it can be worked out from what was written. */
  setDigest: string
  /** Depends on how the system ordered concurrent writes, so it compares only between peers. */
  orderDigest: string
}

export function contentOf(payloads: string[]): Content {
  return { count: payloads.length, setDigest: digest(payloads.toSorted()), orderDigest: digest(payloads) }
}

function digest(payloads: string[]): string {
  const hash = createHash('sha256')
  for (const payload of payloads) hash.update(`${payload}\n`)
  return hash.digest('hex')
}
