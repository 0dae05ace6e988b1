import { randomUUID } from 'node:crypto'
import {
  closeSync,
  constants,
  fchmodSync,
  fstatSync,
  fsync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  writeFileSync,
  type BigIntStats,
} from 'node:fs'
import { open } from 'node:fs/promises'
import { dirname, join } from 'node:path'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { promisify } from 'node:util'
import { MeshError } from '../errors.ts'
import { CHUNK_BYTES, MAX_FILE_BYTES, SECOND_MS } from '../limits.ts'
import { tooLarge } from './content.ts'
import { PARTIAL, statOf } from './local-folder.ts'

/** Files are read and written in the peer's own thread, which is several times faster for small ones. It lets go this often. */
const SLICE_MS = 4
let sliceEndsMs = 0

export async function breathe(): Promise<void> {
  if (performance.now() < sliceEndsMs) return
  await nextTurn()
  sliceEndsMs = performance.now() + SLICE_MS
}

export const isExecutable = ({ mode }: BigIntStats) => (mode & 0o100n) !== 0n

export const markOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats) => `${ino} ${size} ${mtimeNs} ${ctimeNs}`

/**
 * A file that changed within one tick of the disk's clock before it was read could change again and keep its mark, so
 * that mark proves nothing. The caller owes that `stat` was taken after `sinceMs`.
 */
export function trustedMarkOf(stat: BigIntStats, sinceMs: number): string | undefined {
  const tickMs = stat.ctimeNs % 1_000_000_000n === 0n ? 2 * SECOND_MS : 20
  return Number(stat.ctimeMs) < sinceMs - tickMs ? markOf(stat) : undefined
}

const changedMeanwhile = (file: string) =>
  new MeshError('local_changes', `${file} changed meanwhile`, 'Run the command again.')

/** Throws unless the file is the one that `stat` describes from start to end. Each piece is good until the next. */
export async function* readPieces(file: string, stat: BigIntStats): AsyncGenerator<Uint8Array> {
  const size = Number(stat.size)
  if (size > MAX_FILE_BYTES) throw tooLarge(file)
  const buffer = Buffer.allocUnsafe(Math.min(CHUNK_BYTES, size))
  const descriptor = openSync(file, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK)
  try {
    for (let position = 0; position === 0 || position < size; position += CHUNK_BYTES) {
      const piece = buffer.subarray(0, size - position)
      if (piece.length > 0 && readSync(descriptor, piece, { position }) < piece.length)
        throw changedMeanwhile(file)
      yield piece
      await breathe()
    }
    if (markOf(fstatSync(descriptor, { bigint: true })) !== markOf(stat)) throw changedMeanwhile(file)
  } finally {
    closeSync(descriptor)
  }
}

function checkUnchanged(file: string, before: BigIntStats | undefined): void {
  const now = statOf(file)
  if ((now && markOf(now)) !== (before && markOf(before))) throw changedMeanwhile(file)
}

/** Puts a whole, synced file in place of the one that `before` describes, unless that has changed meanwhile. */
export async function writePieces(
  file: string,
  pieces: Iterable<Uint8Array>,
  executable: boolean,
  before: BigIntStats | undefined,
): Promise<void> {
  const draft = join(dirname(file), PARTIAL + randomUUID())
  const descriptor = openSync(draft, 'wx', 0o600)
  try {
    for (const piece of pieces) {
      writeFileSync(descriptor, piece)
      await breathe()
    }
    // A new file is as open as its folder, short of letting others write.
    const plain = Number((before?.mode ?? (statOf(dirname(file))?.mode ?? 0n) & 0o644n) & 0o666n)
    fchmodSync(descriptor, executable ? plain | ((plain & 0o444) >> 2) : plain)
    await promisify(fsync)(descriptor)
    checkUnchanged(file, before)
    renameSync(draft, file)
  } catch (error) {
    rmSync(draft, { force: true })
    throw error
  } finally {
    closeSync(descriptor)
  }
  // Otherwise a power cut could lose the file but keep the note of it, and the next sync would take that for a deletion.
  await folderSynced(dirname(file))
}

const comingSyncs = new Map<string, Promise<void>>()

/** Files that land in one folder together share its sync. */
function folderSynced(folder: string): Promise<void> {
  const sync = async () => {
    await nextTurn()
    comingSyncs.delete(folder)
    const handle = await open(folder)
    await handle.sync().finally(() => handle.close())
  }
  const coming = comingSyncs.get(folder) ?? sync()
  comingSyncs.set(folder, coming)
  return coming
}

export function removeUnchanged(file: string, before: BigIntStats): void {
  checkUnchanged(file, before)
  rmSync(file)
}
