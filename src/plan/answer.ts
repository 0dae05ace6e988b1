import { ANSWER_PART_CANDIDATES } from '../limits.ts'
import type { Point } from './group.ts'
import { encrypt, type Origin, type Proven } from './intersection.ts'

export const partsFor = (candidates: number) => Math.ceil(candidates / ANSWER_PART_CANDIDATES)

/** An answer in as many parts as it needs entries. */
export function encryptAnswer(origin: Origin, jointKey: Point, free: readonly boolean[]): Proven[] {
  return Array.from({ length: partsFor(free.length) }, (_, part) => {
    const first = part * ANSWER_PART_CANDIDATES
    return encrypt(origin, jointKey, first, free.slice(first, first + ANSWER_PART_CANDIDATES))
  })
}
