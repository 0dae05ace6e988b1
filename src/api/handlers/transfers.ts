import { basename } from 'node:path'
import { MeshError } from '../../errors.ts'
import { LocalFolder } from '../../files/local-folder.ts'
import { baseName, below, pathFrom, shown } from '../../files/path.ts'
import type { Call, Handlers } from '../call.ts'
import type { TransferReceipt } from '../results.ts'
import { Copies } from '../share/copies.ts'
import { download, eachFile, place } from '../share/download.ts'
import { keepSyncing, syncOnce } from '../share/folder-sync.ts'
import { readingOf } from '../share/reading.ts'
import { moverFor, Transfer, type Mover } from '../share/transfer.ts'
import { deleteVersions, Upload } from '../share/upload.ts'
import type { WriteOptions } from '../spec.ts'
import { refusalError } from '../refusals.ts'
import { loggedIn } from '../views/entries.ts'
import { onceForKey } from '../write.ts'
import { filesAt, folderAt, namedOnDisk, nothingAt, versionAt } from '../share/lookup.ts'

/** Runs a command that writes any number of entries, once for its key, and tells what has become of them by now. */
async function writing(
  call: Call,
  input: WriteOptions,
  run: () => Promise<Pick<Mover, 'transfer'>>,
): Promise<TransferReceipt> {
  const { report, entry, awaited } = await onceForKey(call, input, async () => {
    const { transfer } = await run()
    return { report: transfer.report, entry: transfer.entry, awaited: transfer.awaited }
  })
  const { room, signal } = call
  const isSettled = () => !awaited.findLast(([, id]) => room.engine.replica.tail.get(id))
  call.onWritten?.()
  if (input.wait) await room.until(isSettled, { timeoutMs: input.timeout, signal })
  await room.synced()
  const settled = isSettled()
  const voids = awaited.flatMap(([path, id]) => {
    const { refusal, seal } = loggedIn(room, id)
    const error =
      refusal &&
      refusalError({ ...refusal, message: `${path}: ${refusal.message}` }, undefined, {
        entry: id,
        settled: seal !== undefined,
      })
    return error ? [{ path, error: error.toJSON() }] : []
  })
  if (voids[0] && awaited.length === 1 && report.failed.length === 0) throw MeshError.parse(voids[0].error)
  const lost = new Set(voids.map(({ path }) => path))
  const stands = (path: string) => !lost.has(path)
  return {
    entry: entry ?? null,
    settled,
    ...report,
    sent: report.sent.filter(stands),
    removed: report.removed.filter(stands),
    failed: [...report.failed, ...voids],
  }
}

export const transferHandlers: Handlers<`fs.${'put' | 'get' | 'rm' | 'sync'}`> = {
  'fs.put': (input, call, emit) =>
    writing(call, input, async () => {
      const mover = moverFor(call, emit)
      const { tree, copies, transfer } = mover
      const local = namedOnDisk(input.local)
      const unrelated = input.force ? 'replace' : 'refuse'
      let name =
        input.to === undefined
          ? (copies.originOf(local.file) ?? pathFrom(basename(input.local)))
          : pathFrom(input.to)

      if (local.stat.isFile()) {
        if (input.to?.endsWith('/') || tree.isFolder(tree.locate(name, 'read')))
          name = pathFrom(name, basename(input.local))
        const upload = new Upload(mover, { unrelated })
        await upload.add(local, name)
        await upload.finish()
        transfer.throwIfFailed()
      } else {
        // A stale copy does not bring back what others have deleted.
        const upload = new Upload(mover, {
          unrelated,
          onDeleted: (_file, _place, gone) => transfer.leave(gone, true),
        })
        for (const file of new LocalFolder(local.file).files((path, error) => transfer.fail(path, error))) {
          await transfer.attempt(file.path, () => upload.add(file, pathFrom(name, file.path)))
        }
        await upload.finish()
      }
      copies.setOrigin(local.file, name)
      return mover
    }),

  async 'fs.get'({ path, into = '.', at }, call, emit) {
    const mover = moverFor(call, emit)
    const { tree, copies, transfer } = mover
    const name = pathFrom(path)
    await call.peer.connectivity.triedFor(call.room)
    const version = at === undefined ? undefined : await versionAt(call, name, at)
    const listed = version ? [] : filesAt(tree, name, 'read').filter((found) => tree.mayRead(found))
    const folder = folderAt(into)
    const own = baseName(name)
    const top = own === '' ? folder.root : folder.spelt(own)

    if (version) {
      const file = folder.locate(own, true) ?? top
      if (await place(mover, file, readingOf(tree, version))) {
        // It is no copy, so that a put of it never passes for a successor of newer work.
        copies.forget(file, version.path)
        transfer.report.received.push(name)
      } else transfer.leave(name)
      return transfer.report
    }
    await eachFile(mover, listed, async (found) => {
      const rest = below(found.name, name)
      const file = folder.locate(pathFrom(own, rest), rest === '')
      if (file) await download(mover, file, found)
      else
        throw new MeshError(
          'not_a_file',
          `${found.name} never comes with a folder`,
          'Get it by its own name, if you trust it.',
        )
    })
    if (listed.every((found) => below(found.name, name) === '')) transfer.throwIfFailed()
    copies.setOrigin(top, name)
    return transfer.report
  },

  'fs.rm': (input, call) =>
    writing(call, input, async () => {
      const mover = moverFor(call)
      const { tree } = mover
      const name = pathFrom(input.path)
      const listed = filesAt(tree, name, 'write')
      if (listed.length === 0) throw nothingAt(name, 'no files')
      const doomed = input.recursive ? listed : listed.filter((found) => below(found.name, name) === '')
      if (doomed.length === 0)
        throw new MeshError(
          'usage',
          `${shown(name)} is a folder`,
          'Delete it with all that is in it by adding -r.',
        )
      // A large folder takes several entries, so all of it is checked before the first.
      for (const found of doomed) tree.locate(found.name, 'write')
      const where = tree.checkWritable(name, input.recursive)
      deleteVersions(
        mover,
        where,
        doomed.map((found) => [found, found.heads.map(({ id }) => id)]),
      )
      return mover
    }),

  'fs.sync': (input, call, emit) =>
    writing(call, input, async () => {
      const { dir, to, watch } = input
      const { tree, room } = call
      const name = to === undefined ? (new Copies(tree).originOf(folderAt(dir).root) ?? '') : pathFrom(to)
      await call.peer.connectivity.triedFor(room)
      let last = new Transfer(call.signal, emit)
      let told = ''
      const pass = async () => {
        await syncOnce(call, tree, (last = new Transfer(call.signal, emit)), dir, name)
        await room.synced()
        const { sent, received, removed, conflicts, failed } = last.report
        const standing = JSON.stringify([conflicts, failed.map(({ path, error }) => [path, error.code])])
        if (watch && (standing !== told || sent.length + received.length + removed.length > 0))
          await emit([last.report])
        told = standing
        return { hasFailed: failed.length > 0 }
      }
      await (watch ? keepSyncing(call, tree, dir, pass) : pass())
      return { transfer: last }
    }),
}
