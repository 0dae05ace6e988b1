import type { Pin } from '../engine/chain.ts'
import { decodeFounding } from '../engine/setup.ts'
import { MeshError } from '../errors.ts'
import { SECOND_MS } from '../limits.ts'
import { scopeOf } from '../log/crypto.ts'
import type { Entry } from '../log/entry.ts'
import { fromHex, type EntryId } from '../log/ids.ts'
import { parseCode } from '../net/code/code.ts'
import { decodeLink, type InviteLink } from '../net/invite-link.ts'
import type { JoinAnswer } from '../net/join.ts'
import { relayOf } from '../net/relay-address.ts'
import { foundsPlan } from '../room/performatives.ts'
import { members, peers, type Member } from '../room/records.ts'
import type { Call } from './call.ts'
import type { OpenRoom } from './open-room.ts'
import type { Progress } from './results.ts'
import { furthestInReach } from './views/status.ts'

export interface JoinOptions {
  readonly relay?: string
  readonly isPlan?: boolean
  /** If a code is found on the local network, listen there too, so that the room's other peers find this one. */
  readonly mayOpenLan?: boolean
  /** Called before the log is fetched, which goes on by itself even if the join then fails. */
  readonly onAdmitted?: (room: OpenRoom) => void
  readonly emit?: (progress: Progress[]) => unknown
}

const STALLED_MS = 20 * SECOND_MS
const PROGRESS_MS = SECOND_MS / 4
/** A join is done without it, but people expect the others to count on the new peer once it returns. */
const COURTESY_MS = 3 * SECOND_MS

const ASK_AGAIN = 'Ask an owner for a new invite from: mesh invite'
const refusalsOf = (given: string) => ({
  invite_unknown: `the inviter does not know that ${given}`,
  invite_expired: `the ${given} has expired`,
  invite_used: `the ${given} has been used as often as it allows`,
  not_authorized: `whoever made the ${given} can no longer admit anyone with it`,
  room_full: 'the room is full',
  is_a_plan: 'that invite is to a plan, not to a room',
  not_a_plan: 'that invite is to a room, not to a plan',
  plan_started: 'the plan has started, and admits nobody more',
  plan_full: 'the plan is full',
  plan_closed: 'the plan has ended',
})

async function askToJoin(
  call: Call,
  link: InviteLink,
  given: 'link' | 'code',
  isPlan: boolean | undefined,
): Promise<Exclude<JoinAnswer, { refused: string }>> {
  const { home, connectivity } = call.peer
  const network = await connectivity.up()
  const { room, secret, inviter } = link
  const { name } = call
  const { signer, next } = home.keyring.addPair()
  const proof = signer.sign(scopeOf('join', room), fromHex(home.key.key))
  const answer = await network
    .askToJoin(inviter, link, { room, secret, name, key: signer.key, next, proof, isPlan })
    .catch((error: unknown) => {
      if (!(error instanceof MeshError)) return undefined
      throw new MeshError(error.code, `the inviter was not reached: ${error.message}`, error.hint)
    })
  if (!answer)
    throw new MeshError('unreachable', 'the inviter was reached, but hung up without an answer', 'Try again.')
  if (!('refused' in answer)) return answer
  const { refused } = answer
  const otherKind = refused.endsWith('_a_plan') && `Use it with: mesh ${isPlan ? '' : 'plan '}join`
  throw new MeshError(
    refused,
    refusalsOf(given)[refused],
    otherKind || (isPlan ? 'Ask the organizer.' : ASK_AGAIN),
  )
}

/** A copy from before leaving, or from a file, may know neither the inviter nor a recovery since, so it takes the pin too. */
async function roomAt({ peer }: Call, founding: Entry, pin: Pin): Promise<OpenRoom> {
  const room = await peer.addRoom(founding, pin)
  const { engine } = room
  const { number } = engine.replica.ledger.head
  const isOutside = room.hosted(room.settled).length === 0 || !engine.door.admits(pin.peer)
  const isPinned = engine.chain.pin?.peer === pin.peer
  return isOutside && !isPinned && number < pin.number ? peer.follow(room, number, pin) : room
}

/** Waits for as long as entries keep coming. */
async function catchUp(
  call: Call,
  room: OpenRoom,
  admission: EntryId,
  emit: JoinOptions['emit'],
): Promise<void> {
  const { replica, chain } = room.engine
  const isIn = () => !chain.pin && replica.has(admission)
  let held = 0
  let heldSinceMs = performance.now()
  while (!(await room.until(isIn, { timeoutMs: PROGRESS_MS }))) {
    if (replica.arrivals > held) [held, heldSinceMs] = [replica.arrivals, performance.now()]
    if (call.signal?.aborted || performance.now() - heldSinceMs > STALLED_MS) {
      throw new MeshError(
        'unreachable',
        'this peer was admitted, but the inviter stopped sending the log',
        'It goes on by itself once the inviter is back. Watch it with: mesh status',
      )
    }
    await emit?.([{ held, total: Math.max(held, furthestInReach(room)) }])
  }
}

/** Turns a link or a code into a room that this peer is in, and has caught up with. */
export async function joinRoom(
  call: Call,
  typed: string,
  options: JoinOptions = {},
): Promise<{ room: OpenRoom; member: Member; settled: boolean }> {
  const { peer } = call
  const { home, connectivity } = peer
  const relay = options.relay && relayOf(options.relay)
  const code = parseCode(typed)
  const redeemed = code === undefined ? undefined : await peer.codes.redeem(code, relay)
  const decoded = redeemed?.link ?? decodeLink(typed)
  const relays = connectivity.relays.completed([...decoded.relays, ...(relay ? [relay] : [])])
  const link = { ...decoded, relays }
  const { inviter, addresses } = link
  if (inviter === home.key.key)
    throw new MeshError(
      'bad_link',
      'this peer made that link itself',
      'Use it in another home, or add a participant here with: mesh agent add <name>',
    )
  const answer = await askToJoin(call, link, redeemed ? 'code' : 'link', options.isPlan)
  const founding = decodeFounding(answer.founding)
  if (founding?.id !== link.room || foundsPlan(founding) !== (options.isPlan ?? false))
    throw new MeshError('bad_link', 'the inviter answered for another room than the link names', ASK_AGAIN)

  const hasLostStore = answer.isReturning && !peer.room(founding.id)
  const room = await roomAt(call, founding, { number: answer.seal, hash: answer.hash, peer: inviter })
  const { engine } = room
  // Its votes were in that store.
  if (hasLostStore) room.setSuspect(true)
  options.onAdmitted?.(room)
  room.book.learn(inviter, 'named', addresses)
  await connectivity.relays.learn(room.id, relays)
  if (redeemed?.place === 'lan' && options.mayOpenLan && home.settings.direct) await connectivity.setLan(true)
  const network = await connectivity.up()
  // If this fails, the room's own dialling goes on trying.
  await network.link(room.id, link, inviter).catch(() => undefined)
  await catchUp(call, room, answer.member, options.emit)

  const isReady = () => room.settled.get(peers, home.key.key)?.ready === true
  peer.presenceIn(room).active(answer.member)
  await network.dialAll(room.id)
  await room.until(() => (isReady() && engine.replica.tail.size === 0) || !engine.canSettle, {
    timeoutMs: COURTESY_MS,
  })
  const member = engine.view().get(members, answer.member)
  if (!member || member.removed) throw new MeshError('not_member', 'the admission did not stand', ASK_AGAIN)
  const settled = room.settled.get(members, member.id) !== undefined
  await room.synced()
  return { room, member, settled }
}
