import type { Scope } from '../log/crypto.ts'

export const SIGNED_ACTS = ['approve', 'decline', 'leave', 'receipt'] as const
export type SignedAct = (typeof SIGNED_ACTS)[number]

/** What a person's own key signs. A member signs only approvals and declines; a guest signs all that they do. */
export interface Statement {
  /** The plan's whole id, and that of the person's seat in it. */
  readonly plan: string
  readonly seat: string
  readonly act: SignedAct | 'answer'
  /** The proposal that it is about, in full, so that what is shown is what is signed. */
  readonly version?: number
  readonly start?: string
  readonly digest?: string
  /** The SHA-256 of the ciphertexts in each part of an answer. */
  readonly parts?: readonly string[]
}

const encoded = (text: string) => new TextEncoder().encode(text)

/** The signature is over the scope and then the message, as all others are. */
export function signedBytes({ plan, seat, act, version, start, digest, parts }: Statement) {
  return {
    scope: encoded(`meshlog/1/person/${plan}\0`) as Uint8Array as Scope,
    message: encoded(JSON.stringify([seat, act, version, start, digest, parts])),
  }
}
