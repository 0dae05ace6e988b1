import * as z from 'zod/mini'
import { bytes, bytesOf, count, entryId, hash, publicKey } from '../log/ids.ts'
import { name } from '../room/names.ts'
import { signature } from '../seal/certificate.ts'
import { SECRET_BYTES } from './invite-link.ts'

export const JOIN_PROTOCOL = '/meshlog/join/1'

/** `proof` is the new key's signature of the joiner's peer key, so that nobody enrols a key that is not theirs. */
export const joinRequest = z.strictObject({
  room: entryId,
  secret: bytesOf(SECRET_BYTES),
  name,
  key: publicKey,
  next: hash,
  proof: signature,
  /** What the joiner takes the room for. */
  isPlan: z.optional(z.boolean()),
})

/** A wrong secret and a room that is not there get the same answer, so a stranger learns nothing. */
export const joinAnswer = z.union([
  z.strictObject({
    refused: z.enum([
      'invite_unknown',
      'invite_expired',
      'invite_used',
      'not_authorized',
      'room_full',
      'is_a_plan',
      'not_a_plan',
      'plan_started',
      'plan_full',
      'plan_closed',
    ]),
  }),
  z.strictObject({ founding: bytes, member: entryId, isReturning: z.boolean(), seal: count, hash }),
])

export type JoinRequest = z.infer<typeof joinRequest>
export type JoinAnswer = z.infer<typeof joinAnswer>
