import { breathe } from '../../files/local-file.ts'
import { pathFrom } from '../../files/path.ts'
import { MAX_LISTED_FILES } from '../../limits.ts'
import { ROOT } from '../../room/file-records.ts'
import type { Call } from '../call.ts'
import type { Checked, Output } from '../operations.ts'
import type { FileView } from '../results.ts'
import { filesAt } from '../share/lookup.ts'
import type { Found, Tree } from '../share/tree.ts'
import type { FolderView } from '../specs/page.ts'
import { fileView } from './files.ts'

async function folderView(tree: Tree, path: string, inside: readonly Found[]): Promise<FolderView> {
  const states = new Set<FileView['state']>()
  const folder: Omit<FolderView, 'states'> = {
    path,
    files: inside.length,
    lockedBy: null,
    private: true,
    settled: true,
  }
  for (const found of inside) {
    const file = await fileView(tree, found)
    states.add(file.state)
    folder.lockedBy ??= file.lockedBy
    folder.private &&= file.private
    folder.settled &&= file.settled
    await breathe()
  }
  return { ...folder, states: [...states] }
}

/** What is directly in a folder, or with a search, the files anywhere under it. */
export async function listingOf(
  { path = '', search = '' }: Checked<'page.files'>,
  { tree }: Call,
): Promise<Output<'page.files'>> {
  const name = pathFrom(path)
  const all = name === ROOT ? tree.list({ path: ROOT }) : filesAt(tree, name, 'see')
  const depth = name === ROOT ? 0 : name.split('/').length
  const wanted = search.trim().toLowerCase()
  const inFolders = new Map<string, Found[]>()
  const here: Found[] = []
  for (const found of all) {
    const parts = found.name.split('/')
    if (parts.length === depth) return { file: await fileView(tree, found), folders: [], files: [], total: 0 }
    const folder = parts.slice(0, depth + 1).join('/')
    if (wanted ? parts.slice(depth).join('/').toLowerCase().includes(wanted) : folder === found.name)
      here.push(found)
    else if (!wanted && !inFolders.get(folder)?.push(found)) inFolders.set(folder, [found])
  }
  const folders: FolderView[] = []
  for (const [folder, inside] of [...inFolders].slice(0, MAX_LISTED_FILES))
    folders.push(await folderView(tree, folder, inside))
  const shown = here.slice(0, MAX_LISTED_FILES - folders.length)
  const files = await Promise.all(shown.map((found) => fileView(tree, found)))
  return { file: null, folders, files, total: inFolders.size + here.length }
}
