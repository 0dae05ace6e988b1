import type { BigIntStats } from 'node:fs'
import { dirname, relative } from 'node:path'
import { contentFrom } from '../../files/content.ts'
import { isExecutable, markOf, readPieces, trustedMarkOf } from '../../files/local-file.ts'
import { pathFrom } from '../../files/path.ts'
import { sha256 } from '../../log/crypto.ts'
import type { EntryId, Hash } from '../../log/ids.ts'
import type { Content } from '../../room/file-records.ts'
import type { Tree } from './tree.ts'

export interface Bytes {
  readonly content: Content
  readonly secret?: Hash
  readonly executable: boolean
}

/** What a local file held when it last came from or went to the room, and which versions that was. */
export interface Copy extends Bytes {
  readonly versions: readonly EntryId[]
  readonly mark?: string
  /** The folder that `fs sync` keeps it in. Only in that very folder does its absence mean that it was deleted. */
  readonly syncedIn?: string
}

export interface OnDisk {
  readonly file: string
  readonly stat: BigIntStats
}

/** This peer's memory of local files, by which a stale copy is told from a changed one. */
export class Copies {
  private readonly startedMs = Date.now()

  constructor(
    private readonly tree: Tree,
    private readonly syncedIn?: string,
  ) {}

  of(file: string, path: string): Copy | undefined {
    return this.tree.share.room.recall<Copy>(keyOf(file, path))
  }

  keep(
    { file, stat }: OnDisk,
    path: string,
    { content, secret, executable }: Bytes,
    versions: readonly EntryId[],
  ): void {
    const before = this.of(file, path)
    const copy: Copy = {
      content,
      secret,
      executable,
      versions,
      mark: trustedMarkOf(stat, this.startedMs),
      syncedIn: this.syncedIn ?? before?.syncedIn,
    }
    if (JSON.stringify(copy) !== JSON.stringify(before))
      this.tree.share.room.remember(keyOf(file, path), copy)
  }

  forget(file: string, path: string): void {
    this.tree.share.room.remember(keyOf(file, path), undefined)
  }

  wasSynced(copy: Copy | undefined): boolean {
    return copy !== undefined && copy.syncedIn === this.syncedIn
  }

  /** The versions that a changed file came from. In a folder that was made anew it could have come from anywhere. */
  basesOf(copy: Copy | undefined): readonly EntryId[] {
    const isElsewhere = this.syncedIn && copy?.syncedIn && copy.syncedIn !== this.syncedIn
    return !copy || isElsewhere ? [] : copy.versions
  }

  async holds({ file, stat }: OnDisk, { content, secret, executable }: Bytes): Promise<boolean> {
    if (Number(stat.size) !== content.size || isExecutable(stat) !== executable) return false
    return (await contentFrom(readPieces(file, stat), this.tree.share.secret(secret))).hash === content.hash
  }

  /**
   * Whether the file has nothing that the room lacks. One whose write went void does, though nobody has touched it.
   * It is read only if its mark has changed.
   */
  async isClean(
    local: OnDisk,
    path: string,
    copy: Copy | undefined,
    heads: readonly { id: EntryId }[] = [],
  ): Promise<boolean> {
    const wentVoid = (id: EntryId) =>
      !heads.some((head) => head.id === id) && this.tree.written(id, path)?.isVoid !== false
    if (!copy || copy.versions.some(wentVoid)) return false
    if (copy.mark !== markOf(local.stat) && !(await this.holds(local, copy))) return false
    if (copy.mark !== markOf(local.stat) || (this.syncedIn && !this.wasSynced(copy)))
      this.keep(local, path, copy, copy.versions)
    return true
  }

  /** Where in the room a file or folder on this disk, or a folder above it, last came from or went to. */
  originOf(file: string): string | undefined {
    for (let place = file; place !== dirname(place); place = dirname(place)) {
      const origin = this.tree.share.room.recall<string>(`origin/${sha256(place)}`)
      if (origin !== undefined) return pathFrom(origin, relative(place, file))
    }
    return undefined
  }

  setOrigin(file: string, name: string): void {
    if (this.originOf(file) !== name) this.tree.share.room.remember(`origin/${sha256(file)}`, name)
  }
}

const keyOf = (file: string, path: string) => `copy/${sha256(`${file}\0${path}`)}`
