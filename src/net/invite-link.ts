import * as z from 'zod/mini'
import { MeshError } from '../errors.ts'
import { MAX_ADDRESSES } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import { bytesOf, fromHex, listOf, toHex, type PublicKey, type RoomId } from '../log/ids.ts'
import { isLiteral } from './address.ts'

export const SECRET_BYTES = 16
const SCHEME = 'meshlog:'

export interface InviteLink {
  readonly room: RoomId
  readonly inviter: PublicKey
  readonly secret: Uint8Array
  readonly addresses: readonly string[]
}

export const addressList = listOf(z.string().check(z.refine(isLiteral)), MAX_ADDRESSES)

const fields = z.tuple([bytesOf(32), bytesOf(32), bytesOf(SECRET_BYTES), addressList])

export const encodeLink = ({ room, inviter, secret, addresses }: InviteLink) =>
  SCHEME + Buffer.from(encodeCbor([fromHex(room), fromHex(inviter), secret, addresses])).toString('base64url')

/** White space is dropped, since mail and chat wrap long lines. */
export function decodeLink(typed: string): InviteLink {
  const encoded = new RegExp(`${SCHEME}([\\w-]+)`, 'i').exec(typed.replace(/\s/g, ''))?.[1]
  const decoded = encoded && decodeCbor(Buffer.from(encoded, 'base64url'), fields)
  if (!decoded) {
    const fault = encoded ? 'the link is cut short or garbled' : `a link starts with ${SCHEME}`
    throw new MeshError('bad_link', fault, 'Copy the whole of what `mesh invite` printed.')
  }
  return { room: toHex(decoded[0]), inviter: toHex(decoded[1]), secret: decoded[2], addresses: decoded[3] }
}
