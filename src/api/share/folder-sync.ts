import { statSync } from 'node:fs'
import { basename, sep } from 'node:path'
import { MeshError } from '../../errors.ts'
import { removeUnchanged } from '../../files/local-file.ts'
import { makeFolder, statOf, type LocalFolder } from '../../files/local-folder.ts'
import { baseName, below, pathFrom } from '../../files/path.ts'
import { SECOND_MS } from '../../limits.ts'
import { identityOf } from '../../store/files.ts'
import type { Call } from '../call.ts'
import { Copies } from './copies.ts'
import { download, eachFile } from './download.ts'
import { folderAt } from './lookup.ts'
import type { Mover, Transfer } from './transfer.ts'
import type { Found, Tree } from './tree.ts'
import { deleteVersions, Upload } from './upload.ts'

/** Editors save in several steps, and a folder arrives as many entries. */
const SETTLE_MS = SECOND_MS / 10
/** What failed may work later with nothing to show for it, as when a lock runs out. */
const RETRY_MS = 10 * SECOND_MS

/** Tells a folder from another that was at its path before. It is made if it is not there. */
function folderIdentity(root: string): string {
  makeFolder(root)
  return identityOf(statSync(root, { bigint: true }))
}

/** One pass that brings a local folder and a folder of the room into step. */
export async function syncOnce(
  call: Call,
  tree: Tree,
  transfer: Transfer,
  root: string,
  name: string,
): Promise<void> {
  // A folder that was removed and made anew, or a disk that is not mounted, has lost nothing that anyone deleted.
  const copies = new Copies(tree, folderIdentity(root))
  const mover: Mover = { call, tree, copies, transfer }
  const { report } = transfer
  const inRoom = () =>
    tree
      .list(tree.locate(name, 'read'))
      .filter((found) => below(found.name, name) !== '' && tree.mayRead(found))
  const fileFor = (folder: LocalFolder, found: Found) => {
    const file = folder.locate(below(found.name, name))
    return file === undefined || folder.leavesOut(file) ? undefined : file
  }
  const bring = (folder: LocalFolder, listed: readonly Found[]) =>
    eachFile(mover, listed, async (found) => {
      const file = fileFor(folder, found)
      // One that went missing since the pass began is the next pass's to delete.
      if (file && (statOf(file) || !copies.wasSynced(copies.of(file, found.path))))
        await download(mover, file, found)
    })

  const before = inRoom()
  let folder = folderAt(root)
  copies.setOrigin(folder.root, name)
  await eachFile(mover, before, (found) => passOnDeletion(mover, folder, below(found.name, name), found))
  // The room's ignore files must be here before anything is swept up.
  await bring(
    folder,
    inRoom().filter(
      (found) => baseName(found.name) === '.gitignore' && !statOf(folder.spelt(below(found.name, name))),
    ),
  )

  folder = folderAt(root)
  const upload = new Upload(mover, {
    unrelated: 'keep-both',
    onDeleted({ file, stat }, { path }, gone) {
      removeUnchanged(file, stat)
      copies.forget(file, path)
      folder.pruneAbove(file)
      report.removed.push(gone)
    },
  })
  for (const local of folder.files((path, error) => transfer.fail(path, error))) {
    await transfer.attempt(local.path, () => upload.add(local, pathFrom(name, local.path)))
  }
  await upload.finish()

  // The download sees every file again, and is the one to count them.
  Object.assign(report, {
    unchanged: -report.sent.length - report.received.length,
    behind: [],
    merged: [],
    conflicts: [],
  })
  const failed = new Set(report.failed.map(({ path }) => path))
  await bring(
    folderAt(root),
    inRoom().filter((found) => !failed.has(found.name)),
  )
  report.unchanged = Math.max(0, report.unchanged)
}

/** A synced file that is gone, or has become a folder, is deleted in the room: but only the versions that it held. */
function passOnDeletion(mover: Mover, folder: LocalFolder, path: string, found: Found): void {
  const { tree, copies } = mover
  const file = folder.spelt(path)
  const copy = copies.of(file, found.path)
  if (!copy || !copies.wasSynced(copy)) return
  try {
    const located = folder.locate(path)
    if (!located || statOf(located)) return
  } catch (error) {
    if (!(error instanceof MeshError) || error.code !== 'in_the_way') throw error
  }
  // The whole folder may have been moved away since the pass began.
  if (copy.syncedIn !== folderIdentity(folder.root)) return
  const held = copy.versions.filter((id) => found.heads.some((head) => head.id === id))
  if (held.length > 0 && !folder.leavesOut(file))
    deleteVersions(mover, tree.locate(found.name, 'write'), [[found, held]])
  copies.forget(file, found.path)
}

type Pass = () => Promise<{ hasFailed: boolean }>

/** Calls `pass` now, and again whenever the folder or the room's files change, until the call is given up. */
export async function keepSyncing(call: Call, tree: Tree, root: string, pass: Pass): Promise<void> {
  try {
    while (!call.signal?.aborted) await watchUntilReplaced(call, tree, root, pass)
  } catch (error) {
    // Being interrupted is how it ends, in the middle of a pass too.
    if (!call.signal?.aborted) throw error
  }
}

/** A watcher hears nothing of a folder that is made in the place of its own. */
async function watchUntilReplaced(
  { room, signal }: Call,
  { share }: Tree,
  root: string,
  pass: Pass,
): Promise<void> {
  const { watch } = await import('chokidar')
  const identity = folderIdentity(root)
  let wake = new AbortController()
  let folder = folderAt(root)
  const watcher = watch(folder.root, {
    ignoreInitial: true,
    followSymlinks: false,
    ignored: (file, stat) =>
      stat !== undefined &&
      file.startsWith(folder.root + sep) &&
      basename(file) !== '.meshignore' &&
      !folder.isShared(file, stat.isDirectory()),
  })
  const onChange = () => wake.abort()
  watcher.on('all', onChange).on('error', share.onFault)
  signal?.addEventListener('abort', onChange)
  try {
    await new Promise<void>((resolve) => watcher.once('ready', resolve))
    while (!signal?.aborted && folderIdentity(root) === identity) {
      wake = new AbortController()
      const seen = share.changes
      const { hasFailed } = await pass()
      if (folderIdentity(root) !== identity) return
      folder = folderAt(root)
      await room.until(() => share.changes !== seen, {
        signal: wake.signal,
        timeoutMs: hasFailed ? RETRY_MS : 6 * RETRY_MS,
      })
      await room.until(() => false, { signal, timeoutMs: SETTLE_MS })
    }
  } finally {
    signal?.removeEventListener('abort', onChange)
    await watcher.close()
  }
}
