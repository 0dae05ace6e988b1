import * as z from 'zod/mini'
import { MeshError } from '../errors.ts'
import { MAX_ADDRESSES, MAX_RELAYS } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import { bytesOf, fromHex, listOf, toHex, type PublicKey, type RoomId } from '../log/ids.ts'
import { isLiteral } from './address.ts'
import { parseRelay, relayOf } from './relay-address.ts'

export const SECRET_BYTES = 16
const SCHEME = 'meshlog:'

export interface InviteLink {
  readonly room: RoomId
  readonly inviter: PublicKey
  readonly secret: Uint8Array
  readonly addresses: readonly string[]
  readonly relays: readonly string[]
}

export const addressList = listOf(z.string().check(z.refine(isLiteral)), MAX_ADDRESSES)

const isRelay = (text: string) => parseRelay(text) !== undefined && relayOf(text) === text
const relayList = listOf(z.string().check(z.refine(isRelay)), MAX_RELAYS)

export const fields = z.tuple([bytesOf(32), bytesOf(32), bytesOf(SECRET_BYTES), addressList, relayList])

export const encodeLink = ({ room, inviter, secret, addresses, relays }: InviteLink) =>
  SCHEME +
  Buffer.from(encodeCbor([fromHex(room), fromHex(inviter), secret, addresses, relays])).toString('base64url')

/** White space is dropped, since mail and chat wrap long lines. */
export function decodeLink(typed: string): InviteLink {
  const encoded = new RegExp(`${SCHEME}([\\w-]+)`, 'i').exec(typed.replace(/\s/g, ''))?.[1]
  const decoded = encoded && decodeCbor(Buffer.from(encoded, 'base64url'), fields)
  if (!decoded) {
    const fault = encoded
      ? 'the link is cut short or garbled'
      : `that is neither a code of six characters nor a link, which starts with ${SCHEME}`
    throw new MeshError('bad_link', fault, 'Copy the whole of what `mesh invite` printed.')
  }
  const [room, inviter, secret, addresses, relays] = decoded
  return { room: toHex(room), inviter: toHex(inviter), secret, addresses, relays }
}
