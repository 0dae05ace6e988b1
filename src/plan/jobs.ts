import { encryptAnswer } from './answer.ts'
import { blind, decryptionShares } from './intersection.ts'

/** The work on points that is done for a plan off the main thread. */
export const JOBS = { encryptAnswer, blind, decryptionShares }

export type Jobs = typeof JOBS

export interface Job<Name extends keyof Jobs = keyof Jobs> {
  readonly name: Name
  readonly inputs: Parameters<Jobs[Name]>
}
