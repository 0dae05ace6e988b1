import { setImmediate as nextTurn } from 'node:timers/promises'
import { Damage, intact } from '../../damage.ts'
import { Auditor } from '../../engine/audit.ts'
import type { Replica } from '../../engine/replica.ts'
import { MeshError } from '../../errors.ts'
import { present } from '../../invariant.ts'
import { PAGE_BYTES } from '../../limits.ts'
import type { Entry } from '../../log/entry.ts'
import { planIn } from '../../room/plan-records.ts'
import { roomOf } from '../../room/records.ts'
import { encodeBlock } from '../../seal/certificate.ts'
import { auditExport, readExport, writeExport, type Piece } from '../../store/export-file.ts'
import type { Handlers } from '../call.ts'
import type { OpenRoom } from '../open-room.ts'
import type { Audit } from '../results.ts'
import { shortId } from '../views/entries.ts'
import { roomView } from '../views/people.ts'

/** Checking holds up the peer for no longer than this at a time. */
const SLICE_MS = 20

function reportOf({ state, head, open }: Auditor): Audit {
  const plan = planIn(state)
  return {
    room: plan ? shortId(plan.id) : roomOf(state).name,
    entries: head.count,
    pending: open.length,
    seals: head.number + 1,
    hash: head.outcomes,
    recoveries: head.epoch,
    plan: plan && { status: plan.status, digest: plan.commitment?.digest ?? null },
  }
}

export const verifyExport = async (path: string) => reportOf(await auditExport(path))

/** The room as it is now: blocks never change, and the tail is copied. */
function* piecesOf({ ledger }: Replica, lastSeal: number, tail: readonly Entry[]): Generator<Piece[]> {
  for (let seal = 0; seal <= lastSeal; seal++) {
    const certificate = intact(ledger.block(seal), `seal ${seal}`)
    yield [...certificate.entries.map((entry) => ({ entry })), { certificate }]
  }
  for (const { bytes } of tail) yield [{ entry: bytes }]
}

export async function verifyRoom({ engine: { replica } }: OpenRoom, signal?: AbortSignal): Promise<Audit> {
  const { ledger, tail } = replica
  const auditor = new Auditor()
  let sliceEndsMs = 0
  const breathe = async () => {
    if (performance.now() < sliceEndsMs) return
    await nextTurn(undefined, { signal })
    sliceEndsMs = performance.now() + SLICE_MS
  }
  // The room may go on meanwhile, so the snapshot is compared at the moment the audit draws level with it.
  while (auditor.head.number < ledger.head.number) {
    await breathe()
    const block = intact(ledger.block(auditor.head.number + 1), `seal ${auditor.head.number + 1}`)
    for (const entry of block.entries) auditor.takeEntry(entry)
    auditor.takeSeal(block)
  }
  if (!auditor.matches(ledger)) throw new Damage('the snapshot is not what the log folds to')
  for (const { bytes } of tail.order().slice()) {
    await breathe()
    auditor.takeEntry(bytes)
  }
  return reportOf(auditor)
}

/** Feeds an export that has been audited to the engine, a page at a time, as a peer would. */
async function feed(room: OpenRoom, path: string): Promise<void> {
  const { engine } = room
  let blocks: Uint8Array[] = []
  let entries: Uint8Array[] = []
  let size = 0
  const flush = async () => {
    engine.importBlocks(blocks)
    blocks = []
    size = 0
    await room.synced()
  }
  await readExport(path, async (piece) => {
    if ('entry' in piece) return void entries.push(piece.entry)
    const block = encodeBlock(piece.certificate, entries)
    blocks.push(block)
    entries = []
    if ((size += block.length) >= PAGE_BYTES) await flush()
  })
  await flush()
  for (const [index, entry] of entries.entries()) {
    engine.takeEntry(entry)
    if (index % 1000 === 999) await room.synced()
  }
}

export const archiveHandlers: Handlers<'verify' | 'export' | 'import'> = {
  verify: ({ file }, call) => (file === undefined ? verifyRoom(call.room, call.signal) : verifyExport(file)),

  async export({ file }, { room }) {
    const { replica } = room.engine
    const { number, count } = replica.ledger.head
    const tail = replica.tail.order().slice()
    await room.synced()
    await writeExport(file, piecesOf(replica, number, tail))
    return { file, entries: count, pending: tail.length }
  },

  async import({ file }, { peer }) {
    const { home } = peer
    // Checked whole first, so that a damaged file changes nothing.
    const { founding, head } = await auditExport(file)
    const first = present(founding, 'the first entry')
    const before = peer.room(first.id)?.engine.replica.arrivals ?? 0
    const room = await peer.addRoom(first, { number: head.number, hash: head.hash, peer: home.key.key })
    if (!home.settings.current && !planIn(room.settled)) home.change({ current: room.id })
    await feed(room, file)
    await room.synced()
    const { ledger, tail, arrivals } = room.engine.replica
    if (ledger.hashAt(head.number) !== head.hash) {
      throw new MeshError(
        'history_differs',
        `the settled history in ${file} does not continue this peer's`,
        'Connect to the peer that made it, and see what to do with: mesh doctor',
      )
    }
    return {
      room: roomView(peer, room),
      added: arrivals - before,
      settled: ledger.head.count,
      pending: tail.size,
    }
  },
}
