import { realpathSync, statSync } from 'node:fs'
import { MeshError } from '../../errors.ts'
import { LocalFolder, makeFolder } from '../../files/local-folder.ts'
import { shown } from '../../files/path.ts'
import { accesses, files, ROOT, upwardFrom, type Grade, type Version } from '../../room/file-records.ts'
import type { Call } from '../call.ts'
import type { OnDisk } from './copies.ts'
import type { Found, Tree } from './tree.ts'

export const nothingAt = (name: string, what = 'nothing') =>
  new MeshError(
    'unknown_path',
    `the room has ${what} at ${shown(name)}`,
    'List its files with `mesh fs ls`, or the versions of a deleted one with `mesh fs log <path>`.',
  )

export function filesAt(tree: Tree, name: string, needed: Grade): Found[] {
  const place = tree.locate(name, needed)
  const listed = tree.list(place)
  // An empty private folder exists, and one whose key has not come must not pass for empty.
  const isPrivate = tree.share.secret(tree.view.get(accesses, place.path)?.private?.nameKey) !== undefined
  if (listed.length > 0 || name === ROOT || isPrivate) return listed
  throw nothingAt(name)
}

export function fileAt(tree: Tree, name: string): Found {
  const found = tree.find(tree.locate(name, 'read'))
  if (found) return found
  throw nothingAt(name, 'no file')
}

/** No disk can hold a file and a folder of one name. */
export function checkRoomForFile({ view }: Tree, path: string, name: string, isFolder: boolean): void {
  const [, ...above] = upwardFrom(path)
  if (!isFolder && !above.some((folder) => view.get(files, folder))) return
  throw new MeshError(
    'in_the_way',
    `the room has a ${isFolder ? `folder at ${shown(name)}` : `file where ${name} needs a folder`}`,
    'Choose another path, or remove that with: mesh fs rm',
  )
}

export async function versionAt(call: Call, name: string, typed: string): Promise<Version> {
  const { tree } = call
  const { path } = tree.locate(name, 'read')
  const hint = 'List its versions with: mesh fs log <path>'
  const version = tree.written(await call.entryId(typed, 'unknown_entry', hint), path)
  if (version) return version
  throw new MeshError('unknown_entry', `${typed} is not a version of ${name}`, hint)
}

/** A file or folder that the user named. A symbolic link is followed, since they named it. */
export function namedOnDisk(typed: string): OnDisk {
  const stat = statSync(typed, { bigint: true, throwIfNoEntry: false })
  if (stat?.isFile() || stat?.isDirectory()) return { file: realpathSync(typed), stat }
  throw new MeshError(
    'not_a_file',
    `${typed} is ${stat ? 'neither a file nor a folder' : 'not there'}`,
    'Check the path.',
  )
}

export function folderAt(path: string): LocalFolder {
  makeFolder(path)
  return new LocalFolder(path)
}
