import { parseStored } from '../damage.ts'

const padded = (number: number) => number.toString(16).padStart(12, '0')

/** Everything under this prefix follows from the blocks. It can be deleted, and is then folded again. */
export const DERIVED = 'd/'

const KEPT = 'k/'
const LIVE = `${DERIVED}k/`

/** Rows under these prefixes are read at start-up and kept in memory. The rest is read when asked for. */
export const RESIDENT = [KEPT, LIVE]
export type ResidentRows = ReadonlyMap<string, Uint8Array>

/** The keys of a room's store. */
export const keys = {
  blocks: 'b/',
  block: (seal: number) => `b/${padded(seal)}`,
  tail: (arrival?: number) => `${KEPT}tail/${arrival === undefined ? '' : padded(arrival)}`,
  /** Content that an entry refers to, and that has not all arrived. */
  wanted: (entry: string) => `${KEPT}wanted/${entry}`,
  pledge: `${KEPT}pledge`,
  pin: `${KEPT}pin`,
  halt: `${KEPT}halt`,
  head: `${LIVE}head`,
  refolding: `${LIVE}refolding`,
  liveRecords: `${LIVE}s/`,
  archivedRecords: `${DERIVED}s/`,
  place: (entry: string) => `${DERIVED}i/${entry}`,
  voids: (seal: number) => `${DERIVED}v/${padded(seal)}`,
  /** What only this peer knows: invites, addresses, retry keys, read marks. */
  local: (key: string) => `l/${key}`,
  /** Set while this peer may have forgotten votes. */
  doubt: 'l/doubt',
}

export const parseRecord = (bytes: Uint8Array): unknown => parseStored(Buffer.from(bytes).toString())

export function residentRecord(rows: ResidentRows, key: string): unknown {
  const bytes = rows.get(key)
  return bytes && parseRecord(bytes)
}
