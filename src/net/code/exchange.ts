import { randomBytes } from 'node:crypto'
import * as z from 'zod/mini'
import { bytesOf, fromHex, type PublicKey } from '../../log/ids.ts'
import type { CodeBook, MadeCode } from '../../store/code-book.ts'
import { GREETING_MS, type Channel } from '../channel.ts'
import { passwordOf, rendezvous, rendezvousOf } from './code.ts'
import { CPace, lvCat, SHARE_BYTES, TAG_BYTES, type Terms } from './cpace.ts'

export const CODE_PROTOCOL = '/meshlog/code/1'

const NONCE_BYTES = 16
/** A joiner asks its inviters in turn, and an inviter may make it wait for the guesses before its own. */
const TURN_MS = 2 * GREETING_MS

const nonce = bytesOf(NONCE_BYTES)
const share = bytesOf(SHARE_BYTES)
const tag = bytesOf(TAG_BYTES)
const refusal = z.strictObject({ refused: z.enum(['unknown', 'burnt']) })

/** The messages in their order, the joiner's first. Only the third and fourth depend on the password. */
export const knock = z.strictObject({ rendezvous, nonce })
export const opening = z.union([refusal, z.strictObject({ nonce })])
export const guess = z.strictObject({ share })
export const challenge = z.union([refusal, z.strictObject({ share, tag })])
export const confirmation = z.strictObject({ tag })
export const reward = z.strictObject({ link: z.string() })

/** `silent`: the inviter broke off. `spent`: this peer has tried the code as often as it may. */
export type Miss = 'unknown' | 'burnt' | 'wrong' | 'silent' | 'spent'
export type Handshake = () => Promise<Miss | { link: string }>

/** Noise has proved both keys, so whoever stands between the two ends up with another generator than either. */
const termsOf = (code: string, joiner: PublicKey, inviter: PublicKey, nonces: Uint8Array[]): Terms => ({
  password: passwordOf(code),
  channel: lvCat(CODE_PROTOCOL, rendezvousOf(code), fromHex(joiner), fromHex(inviter)),
  session: Buffer.concat(nonces),
})

/** The inviter's side: whoever shows that it knows a code gets the link of the same invite. */
export async function answerCode(
  channel: Channel,
  self: PublicKey,
  book: CodeBook,
  linkOf: (made: MadeCode) => string,
): Promise<void> {
  const asked = await channel.greeting(knock)
  const made = asked && book.made.find(({ code }) => rendezvousOf(code) === asked.rendezvous)
  if (!made || book.isBurnt(made)) return channel.greet({ refused: made ? 'burnt' : 'unknown' })
  const ours = randomBytes(NONCE_BYTES)
  channel.greet({ nonce: ours })
  const theirs = await channel.greeting(guess, TURN_MS)
  if (!theirs) return
  const isRight = await book.countGuess(made, async () => {
    const run = new CPace('responder', termsOf(made.code, channel.peer, self, [asked.nonce, ours]))
    const agreed = run.agree(theirs)
    if (!agreed) return false
    channel.greet({ share: run.share, tag: agreed.tag })
    const confirmed = await channel.greeting(confirmation)
    return confirmed !== undefined && agreed.isConfirmedBy(confirmed.tag)
  })
  if (isRight) channel.greet({ link: linkOf(made) })
  else if (isRight === undefined) channel.greet({ refused: 'burnt' })
}

/** Asks whether a peer has a code at the rendezvous, which costs neither side a guess. If so, gives the way to go on. */
export async function knockWith(
  channel: Channel,
  self: PublicKey,
  book: CodeBook,
  code: string,
): Promise<Miss | Handshake> {
  const ours = randomBytes(NONCE_BYTES)
  channel.greet({ rendezvous: rendezvousOf(code), nonce: ours })
  const opened = await channel.greeting(opening)
  if (!opened || 'refused' in opened) return opened?.refused ?? 'silent'
  return async () => {
    if (channel.isClosed) return 'silent'
    if (!book.countTry(code)) return 'spent'
    const run = new CPace('initiator', termsOf(code, self, channel.peer, [ours, opened.nonce]))
    channel.greet({ share: run.share })
    const theirs = await channel.greeting(challenge, TURN_MS)
    if (!theirs || 'refused' in theirs) return theirs?.refused ?? 'silent'
    const agreed = run.agree(theirs)
    if (!agreed?.isConfirmedBy(theirs.tag)) return 'wrong'
    book.refundTry(code)
    channel.greet({ tag: agreed.tag })
    return (await channel.greeting(reward)) ?? 'silent'
  }
}
