import { MeshError } from '../../errors.ts'
import { shown } from '../../files/path.ts'
import type { EntryId } from '../../log/ids.ts'
import { files, locks, type Lock, type Version } from '../../room/file-records.ts'
import { locksAround } from '../../room/locks.ts'
import { utteranceOf } from '../../room/performatives.ts'
import type { FileView, LockView, VersionView } from '../results.ts'
import { read } from '../share/reading.ts'
import type { Found, Tree } from '../share/tree.ts'
import { entryView, loggedIn, nameIn, timeOf } from './entries.ts'

async function stateOf(tree: Tree, found: Found): Promise<Pick<FileView, 'state' | 'size' | 'executable'>> {
  const { content, executable } = found.heads[0] as Version
  const plain = { size: content.size, executable }
  if (!found.heads.every((head) => tree.share.isHere(head.content))) return { ...plain, state: 'missing' }
  if (found.heads.length === 1) return { ...plain, state: 'clean' }
  if (!tree.mayRead(found)) return { ...plain, state: 'conflict' }
  try {
    const reading = await read(tree, found, false)
    return { state: reading.state, size: reading.content.size, executable: reading.executable }
  } catch (error) {
    if (!(error instanceof MeshError)) throw error
    return { ...plain, state: error.code === 'damaged' ? 'conflict' : 'missing' }
  }
}

export async function fileView(tree: Tree, found: Found): Promise<FileView> {
  const state = await stateOf(tree, found)
  const { view } = tree
  const { room } = tree.share
  const { name, path, heads } = found
  const [lock] = locksAround(view, path, room.nowMs, false)
  const settled = room.settled.get(files, path)?.heads ?? []
  return {
    path: name,
    ...state,
    versions: heads.map(({ id }) => id),
    authors: [...new Set(heads.map(({ author }) => nameIn(view, author)))],
    time: timeOf(Math.max(...heads.map(({ timeMs }) => timeMs))),
    lockedBy: lock ? nameIn(view, lock.holder) : null,
    private: heads.some(({ folder }) => folder),
    settled: heads.every(({ id }) => settled.some((head) => head.id === id)),
  }
}

export function versionView(tree: Tree, name: string, path: string, id: EntryId): VersionView {
  const { view } = tree
  const logged = loggedIn(tree.share.room, id)
  const { entry, author, time, settled, void: refusal } = entryView(view, logged)
  const said = utteranceOf(logged.entry)
  const current = view.get(files, path)?.heads.some((head) => head.id === id) ?? false
  return {
    entry,
    author,
    time,
    settled,
    void: refusal,
    path: name,
    size: said.kind === 'file.write' ? said.body.content.size : null,
    current,
  }
}

export function lockView(
  { share: { room }, view }: Tree,
  name: string,
  { id, path, holder, endsMs }: Lock,
): LockView {
  const held = room.settled.get(locks, path)
  const settled = held?.id === id && room.nowMs < held.endsMs
  return {
    path: shown(name),
    holder: nameIn(view, holder),
    leaseEnds: timeOf(endsMs),
    fence: settled ? held.fence : null,
    settled,
  }
}
