import { dirname, extname } from 'node:path'
import { MeshError } from '../../errors.ts'
import { concurrently } from '../../files/concurrently.ts'
import { breathe, writePieces } from '../../files/local-file.ts'
import { makeFolder, OTHER_SIDE, statOf } from '../../files/local-folder.ts'
import { present } from '../../invariant.ts'
import { read, readingOf, type Reading } from './reading.ts'
import type { Found } from './tree.ts'
import type { Mover } from './transfer.ts'

/** Enough for the disk to sync many small files together. */
const FILES_AT_ONCE = 32

export const eachFile = <T extends { name: string }>(
  { transfer }: Mover,
  items: readonly T[],
  work: (item: T) => Promise<void> | void,
) =>
  concurrently(items, FILES_AT_ONCE, async (item) => {
    await transfer.attempt(item.name, () => work(item))
    transfer.tell()
    await breathe()
  })

/** Writes a file, unless it has that content already. Only a file that `isClean` is ever replaced. */
export async function place(
  { copies, transfer }: Mover,
  file: string,
  reading: Omit<Reading, 'state' | 'others'>,
  before = statOf(file),
  isClean = false,
): Promise<boolean> {
  if (before && (await copies.holds({ file, stat: before }, reading))) return false
  if (before && !isClean) {
    throw new MeshError(
      'local_changes',
      `${file} has changes that the room lacks, so it was left as it is`,
      'Move it away and try again. Changes to a file of the room can instead be merged with: mesh fs put',
    )
  }
  const pieces = await reading.open()
  const counted = function* () {
    for (const piece of pieces) yield transfer.count(piece)
  }
  makeFolder(dirname(file))
  await writePieces(file, counted(), reading.executable, before)
  return true
}

/** Brings a local file up to date with the room. */
export async function download(mover: Mover, file: string, found: Found): Promise<void> {
  const { tree, copies, transfer } = mover
  const { report } = transfer
  const { name, path, heads } = found
  tree.locate(name, 'read')
  const stat = statOf(file)
  const copy = copies.of(file, path)
  const versions = heads.map(({ id }) => id)
  const isClean = stat !== undefined && (await copies.isClean({ file, stat }, path, copy, heads))
  const isCurrent = stat !== undefined && copy?.versions.join() === versions.join()
  if (isCurrent && heads.length === 1) return transfer.leave(name)

  const reading = await read(tree, found)
  if (reading.state !== 'clean') report[reading.state === 'merged' ? 'merged' : 'conflicts'].push(name)
  if (isCurrent) return transfer.leave(name)
  // The other sides come first: once the copy is noted, an edit of it counts as having weighed them all.
  for (const other of reading.others) {
    const ending = extname(file)
    await place(
      mover,
      `${file.slice(0, file.length - ending.length)}${OTHER_SIDE}${other.id.slice(0, 8)}${ending}`,
      readingOf(tree, other),
    )
  }
  const isWritten = await place(mover, file, reading, stat, isClean)
  copies.keep(
    {
      file,
      stat: isWritten ? present(statOf(file), 'a file just written') : present(stat, 'a file just read'),
    },
    path,
    reading,
    versions,
  )
  if (isWritten) report.received.push(name)
  else transfer.leave(name)
}
