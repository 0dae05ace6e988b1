import { createHash } from 'node:crypto'

export const PAYLOAD_BYTES = 218

/** Text that looks random, so that no store gains by compressing it, and is the same in every process. */
export function payloadAt(index: number): string {
  return createHash('shake256', { outputLength: PAYLOAD_BYTES })
    .update(String(index))
    .digest('base64url')
    .slice(0, PAYLOAD_BYTES)
}

export function payloadsFrom(first: number, count: number): string[] {
  return Array.from({ length: count }, (_, offset) => payloadAt(first + offset))
}
