import { isDamage, parseStored } from '../../damage.ts'
import { keys } from '../../engine/layout.ts'
import { MeshError } from '../../errors.ts'
import { CHUNKS_END } from '../../files/chunk-store.ts'
import { PAGE_BYTES, SECOND_MS } from '../../limits.ts'
import { sha256 } from '../../log/crypto.ts'
import type { EntryId, RoomId } from '../../log/ids.ts'
import { decodeBlock } from '../../seal/certificate.ts'
import type { RoomStore } from '../../store/room-store.ts'
import { patchUp, rowsIn, wrecksOf } from '../../store/wreck.ts'
import type { Handlers } from '../call.ts'
import type { LocalPeer } from '../local-peer.ts'
import type { OpenRoom } from '../open-room.ts'
import { roomView } from '../views/people.ts'
import { furthestInReach } from '../views/status.ts'
import { verifyRoom } from './archive.ts'

/** Longer than the others take to dial this peer again. */
const FIRST_CALL_MS = 6 * SECOND_MS
const STALLED_MS = 20 * SECOND_MS

function isRecord(text: string): boolean {
  try {
    parseStored(text)
    return true
  } catch {
    return false
  }
}

/** What only this peer knew: addresses, invites, retry keys, where its chunks lie. No other peer has that. */
async function keepLocalRows(wreck: string, store: RoomStore): Promise<void> {
  const rows: [string, string][] = []
  for await (const [key, bytes] of rowsIn(wreck, keys.local(''))) {
    const text = new TextDecoder().decode(bytes)
    if (isRecord(text) && key !== keys.local(CHUNKS_END)) rows.push([key, text])
  }
  await store.put(rows)
}

/** Settles the wreck's history as far as its certificates prove it. */
async function takeBlocks(wreck: string, room: OpenRoom): Promise<void> {
  const { engine } = room
  let page: Uint8Array[] = []
  let size = 0
  const flush = () => {
    // One at a time where the page fails, so that the blocks before a damaged one are kept.
    for (const blocks of [page, ...page.map((block) => [block])]) engine.importBlocks(blocks, true)
    page = []
    size = 0
    return room.synced()
  }
  for await (const [, stored] of rowsIn(wreck, keys.blocks)) {
    page.push(stored.subarray(1))
    if ((size += stored.length) >= PAGE_BYTES) await flush()
  }
  await flush()
}

/** Offers every entry that the room still lacks. Returns how many follow one that is missing. */
async function takeEntries(wreck: string, room: OpenRoom): Promise<number> {
  const { engine } = room
  let stranded = 0
  const offer = (bytes: Uint8Array) => {
    if (!engine.replica.has(sha256<EntryId>(bytes)) && engine.takeEntry(bytes) === 'early') stranded++
  }
  for await (const [, stored] of rowsIn(wreck, keys.blocks))
    decodeBlock(stored.subarray(1))?.entries.forEach(offer)
  for await (const [, bytes] of rowsIn(wreck, keys.tail())) offer(bytes)
  return stranded
}

async function takeFromPeers(room: OpenRoom): Promise<void> {
  const { engine } = room
  await room.until(() => [...engine.links].some(({ isUp }) => isUp), { timeoutMs: FIRST_CALL_MS })
  for (let held = -1; held < engine.replica.arrivals;) {
    held = engine.replica.arrivals
    const isLevel = () => engine.replica.arrivals >= furthestInReach(room)
    if (await room.until(isLevel, { timeoutMs: STALLED_MS })) return
  }
}

async function isSound(peer: LocalPeer, id: RoomId): Promise<boolean> {
  const room = peer.room(id)
  if (!room || peer.outages.faultOf(id)) return false
  try {
    await verifyRoom(room)
    return true
  } catch (error) {
    if (!isDamage(error)) throw error
    // A fresh snapshot may be all that it needs, and costs no vote.
    room.engine.fail(error)
    await peer.outages.retrying
    return isSound(peer, id)
  }
}

export const repairHandlers: Handlers<'room.repair'> = {
  async 'room.repair'(_, call) {
    const { peer } = call
    const id = call.roomIdOf(call.where.room)
    // What keeps others' answers secret is in the store too, and must not come back in part.
    if (peer.home.settings.rooms.some((room) => room.id === id && room.plan))
      throw new MeshError(
        'unknown_room',
        'a plan cannot be repaired',
        'Make a new one with: mesh plan create',
      )
    const fault = peer.outages.faultOf(id)
    if (fault && fault.code !== 'damaged') throw fault
    const wasDamaged = !(await isSound(peer, id))
    const path = peer.home.roomPath(id)
    if (wasDamaged) {
      await peer.replant(id, async (store) => {
        for (const wreck of wrecksOf(path)) await patchUp(wreck).then(() => keepLocalRows(wreck, store))
      })
    }
    const { room } = call
    const wrecks = wrecksOf(path)
    const takeHistory = async () => {
      // An older store may hold a history that this peer has since given up.
      for (const wreck of [...wrecks].reverse()) await takeBlocks(wreck, room)
    }
    await takeHistory()
    if (wrecks.length > 0) await takeFromPeers(room)
    // The others may have filled a gap, behind which are seals that only this peer had.
    await takeHistory()
    let stranded = 0
    for (const wreck of wrecks) stranded += await takeEntries(wreck, room)
    const { ledger, tail } = room.engine.replica
    return {
      room: roomView(peer, room),
      wasDamaged,
      settled: ledger.head.count,
      pending: tail.size,
      stranded,
      setAside: wrecks,
    }
  },
}
