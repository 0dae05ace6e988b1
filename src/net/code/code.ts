import { randomInt } from 'node:crypto'
import * as z from 'zod/mini'
import { MeshError } from '../../errors.ts'

/** Without 0, O, 1, I and L, which are taken for each other. */
export const ALPHABET = '23456789ABCDEFGHJKMNPQRSTUVWXYZ'
const CODE_LENGTH = 6
const RENDEZVOUS_LENGTH = 2
/** What is longer than this, or has other characters, was meant as a link. */
const MEANT_AS_CODE = /^[\p{L}\p{N}]{1,12}$/u

/** Where a joiner looks for the inviter of a code. The local network comes last, as everyone on it hears the question. */
export const PLACES = ['machine', 'relay', 'lan'] as const
export type Place = (typeof PLACES)[number]

/** The public part of a code. The rest is its password. */
export const rendezvousOf = (code: string) => code.slice(0, RENDEZVOUS_LENGTH)
export const passwordOf = (code: string) => code.slice(RENDEZVOUS_LENGTH)
export const rendezvous = z.string().check(z.regex(new RegExp(`^[${ALPHABET}]{${RENDEZVOUS_LENGTH}}$`)))

export const drawCode = () =>
  Array.from({ length: CODE_LENGTH }, () => ALPHABET.charAt(randomInt(ALPHABET.length))).join('')

/** Gives `undefined` for what is no attempt at a code. Chat adds dashes, quotes and invisible marks of its own. */
export function parseCode(typed: string): string | undefined {
  const code = typed
    .normalize('NFKC')
    .replace(/^\s*mesh\s+(plan\s+)?join\s/i, '')
    .replace(/[\s\p{Pd}\p{Cf}\p{Quotation_Mark}`−.]/gu, '')
    .toUpperCase()
  if (!MEANT_AS_CODE.test(code)) return undefined
  const stranger = Array.from(code).find((character) => !ALPHABET.includes(character))
  if (code.length === CODE_LENGTH && !stranger) return code
  throw new MeshError(
    'bad_code',
    code.length === CODE_LENGTH
      ? `no code has the character ${stranger}`
      : `a code has ${CODE_LENGTH} characters, not ${code.length}`,
    'Check it with the inviter. A code has the digits 2 to 9 and the Latin letters but I, L and O; a link starts with meshlog:',
  )
}
