import { randomBytes } from 'node:crypto'
import { MeshError } from '../errors.ts'
import { toHex, type RoomId } from '../log/ids.ts'
import { encodeLink, SECRET_BYTES } from '../net/invite-link.ts'
import type { Network } from '../net/network.ts'
import { reachOf } from '../net/route.ts'
import type { Member } from '../room/records.ts'
import { checkRoleName, isOwner } from '../room/roles.ts'
import { inviteKey, type Invite } from './admission.ts'
import type { LocalPeer } from './local-peer.ts'
import { checkName } from './lookup.ts'
import type { OpenRoom } from './open-room.ts'
import { refusalError } from './refusals.ts'
import type { Invitation } from './specs/invites.ts'
import { timeOf } from './views/entries.ts'

export interface Terms {
  readonly role?: string
  readonly vote: boolean
  readonly uses: number
  /** How long it works. */
  readonly expiresMs: number
  readonly withCode?: boolean
}

export const linkTo = (
  { home, connectivity }: LocalPeer,
  { addresses }: Network,
  room: RoomId,
  secret: Uint8Array,
) =>
  encodeLink({
    room,
    inviter: home.key.key,
    secret,
    addresses,
    relays: connectivity.relays.of(room),
  })

export async function makeInvite(
  peer: LocalPeer,
  room: OpenRoom,
  by: Member,
  terms: Terms,
): Promise<Invitation> {
  const { role, vote, uses } = terms
  if (!isOwner(by))
    throw refusalError({
      code: 'not_authorized',
      message: `only an owner may invite, and ${by.name} is not one`,
    })
  const refusal = role === undefined ? undefined : checkRoleName(room.engine.view(), checkName(role))
  if (refusal) throw refusalError(refusal)
  const network = await peer.connectivity.up()
  const { addresses } = network
  const relays = peer.connectivity.relays.of(room.id)
  if (addresses.length + relays.length === 0)
    throw new MeshError(
      'unreachable',
      'this peer is set to use relays only, and has none for this room',
      'Run `mesh net relay add <address>`, or `mesh net direct on`.',
    )
  const secret = randomBytes(SECRET_BYTES)
  const invite: Invite = { by: by.id, role, vote, usesLeft: uses, expiresMs: Date.now() + terms.expiresMs }
  room.remember(inviteKey(secret), invite)
  await room.synced()
  const { expiresMs } = invite
  return {
    link: linkTo(peer, network, room.id, secret),
    ...(terms.withCode && (await peer.codes.make({ room: room.id, secret: toHex(secret), expiresMs }))),
    expires: timeOf(expiresMs),
    uses,
    reach: reachOf({ addresses, relays }),
    addresses,
    relays: peer.connectivity.relays.views(room.id),
  }
}
