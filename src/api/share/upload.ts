import { MeshError } from '../../errors.ts'
import { contentFrom } from '../../files/content.ts'
import { breathe, isExecutable, readPieces } from '../../files/local-file.ts'
import type { Secret } from '../../files/secret.ts'
import { MAX_DELETIONS, MAX_ENTRY_BYTES, MAX_LIST_LENGTH } from '../../limits.ts'
import type { EntryId } from '../../log/ids.ts'
import { files, upwardFrom, type Content, type Place } from '../../room/file-records.ts'
import { submit } from '../write.ts'
import type { OnDisk } from './copies.ts'
import { checkRoomForFile } from './lookup.ts'
import { read } from './reading.ts'
import type { Share } from './share.ts'
import type { Mover, Transfer } from './transfer.ts'
import type { Found } from './tree.ts'

/** Files whose content shares one sync. */
const FILES_PER_SYNC = 512

export interface UploadPolicy {
  /** What to do when the room has another file there, and nobody knows what the local one started from. */
  readonly unrelated: 'refuse' | 'keep-both' | 'replace'
  /** Called for an unchanged copy of a file that has since been deleted. Without it, the file is put back. */
  onDeleted?(local: OnDisk, place: Place, name: string): void
}

/** Takes a file's bytes into the store. The caller owes a flush before any entry names them. */
export function ingest(
  { store }: Share,
  transfer: Transfer,
  { file, stat }: OnDisk,
  secret?: Secret,
): Promise<Content> {
  const counted = async function* () {
    for await (const piece of readPieces(file, stat)) yield transfer.count(piece)
  }
  return contentFrom(counted(), secret, store)
}

/** Writes the local files that have something new, each as a successor of the versions that it came from. */
export class Upload {
  private ready: [name: string, write: () => void][] = []
  private readonly concurrent: Place[] = []
  private folders?: Set<string>

  constructor(
    private readonly mover: Mover,
    private readonly policy: UploadPolicy,
  ) {}

  async add(local: OnDisk, name: string): Promise<void> {
    await this.mover.transfer.attempt(name, () => this.prepare(local, name))
    await (this.ready.length < FILES_PER_SYNC ? breathe() : this.commit())
  }

  async finish(): Promise<void> {
    const { tree, transfer } = this.mover
    await this.commit()
    for (const found of this.concurrent.flatMap((place) => tree.find(place) ?? [])) {
      // The write stands even if the other side has not arrived to be merged with.
      const state = await read(tree, found).then(
        ({ state }) => state,
        () => 'conflict',
      )
      if (state !== 'clean') transfer.report[state === 'merged' ? 'merged' : 'conflicts'].push(found.name)
    }
  }

  private async prepare(local: OnDisk, name: string): Promise<void> {
    const { tree, copies, transfer, call } = this.mover
    const { report } = transfer
    const place = tree.locate(name, 'read')
    const { path } = place
    const found = tree.find(place)
    const heads = found?.heads.map(({ id }) => id) ?? []
    const copy = copies.of(local.file, path)
    const isForced = this.policy.unrelated === 'replace'

    if (!isForced && (await copies.isClean(local, path, copy, found?.heads))) {
      if (heads.length > 1) this.concurrent.push(place)
      for (const id of copy?.versions ?? [])
        if (call.room.engine.replica.tail.get(id)) transfer.awaited.push([name, id])
      if (found) return transfer.leave(name, !heads.every((id) => copy?.versions.includes(id)))
      // A version whose name cannot be read yet is no deletion.
      if (tree.view.get(files, path)) return transfer.leave(name, true)
      if (this.policy.onDeleted) return this.policy.onDeleted(local, place, name)
    }
    const [only, another] = found?.heads ?? []
    if (only && !another && (await copies.holds(local, only))) {
      copies.keep(local, path, only, heads)
      return transfer.leave(name)
    }
    if (found && !copy && this.policy.unrelated === 'refuse') {
      const hint = 'Get it and make your change in that copy, or replace it with: mesh fs put --force'
      throw new MeshError(
        'unknown_base',
        `the room has another ${found.name}, and ${local.file} did not come from it`,
        hint,
      )
    }
    tree.checkNotExposed(tree.checkWritable(name))
    if (!found) checkRoomForFile(tree, path, name, this.hasFilesUnder(path))

    // A void version replaced nothing, so what it meant to replace is replaced now.
    const bases = copies
      .basesOf(copy)
      .flatMap((id) => (heads.includes(id) ? [id] : [id, ...this.meantBy(id, path)]))
    const replaces = [...new Set(isForced ? heads : bases)].slice(0, MAX_LIST_LENGTH)
    const secret = tree.secretForWriting(place)
    const bytes = {
      content: await ingest(tree.share, transfer, local, secret),
      secret: secret?.id,
      executable: isExecutable(local.stat),
    }
    const write = () => {
      if (tree.secretForWriting(place)?.id !== secret?.id)
        throw new MeshError(
          'folder_changed',
          "the folder's readers changed meanwhile",
          'Run the command again.',
        )
      transfer.entry = submit(call, {}, () => ({
        kind: 'file.write',
        body: { ...tree.named(place, name), ...bytes, replaces },
      }))
      copies.keep(local, path, bytes, [transfer.entry])
      report.sent.push(name)
      transfer.awaited.push([name, transfer.entry])
      if (tree.view.get(files, path)?.heads.length !== 1) this.concurrent.push(place)
    }
    this.ready.push([name, write])
  }

  private meantBy(id: EntryId, path: string): readonly EntryId[] {
    const version = this.mover.tree.written(id, path)
    return version?.isVoid ? version.replaces : []
  }

  /** As `Tree.isFolder`, but with one look at the room for any number of files. */
  private hasFilesUnder(path: string): boolean {
    this.folders ??= new Set(
      this.mover.tree.view.live(files).flatMap((file) => upwardFrom(file.path).slice(1)),
    )
    return this.folders.has(path)
  }

  private async commit(): Promise<void> {
    const { tree, transfer } = this.mover
    await tree.share.store.flush()
    for (const [name, write] of this.ready.splice(0)) await transfer.attempt(name, write)
  }
}

/** Deletes the given versions of files under a place, in as few entries as hold them. */
export function deleteVersions(
  { call, transfer }: Mover,
  place: Place,
  doomed: readonly (readonly [Found, readonly EntryId[]])[],
): void {
  const rest = [...doomed]
  while (rest.length > 0) {
    let size = 0
    const fitting = rest.findIndex(
      ([{ path }, ids], at) =>
        at === MAX_DELETIONS || (size += Buffer.byteLength(path) + 70 * ids.length) > MAX_ENTRY_BYTES / 2,
    )
    const part = rest.splice(0, fitting < 0 ? rest.length : fitting)
    const listed = part.map(([{ path }, ids]): [string, EntryId[]] => [path, [...ids]])
    transfer.entry = submit(call, {}, () => ({ kind: 'file.delete', body: { ...place, files: listed } }))
    for (const [{ name }] of part) {
      transfer.report.removed.push(name)
      transfer.awaited.push([name, transfer.entry])
    }
  }
}
