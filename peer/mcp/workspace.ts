import { existsSync, realpathSync } from 'node:fs'
import { homedir } from 'node:os'
import { basename, dirname, join, relative, resolve, sep } from 'node:path'
import { MeshError } from '../../src/errors.ts'
import { isHome, LocalFolder, statOf } from '../../src/files/local-folder.ts'
import { blamingPath } from '../../src/store/files.ts'

export type Use = 'read' | 'share' | 'download'

const isWithin = (path: string, folder: string) => relative(folder, path).split(sep)[0] !== '..'

/** Some clients start their servers in / or in the user's home, which nobody meant as a workspace. */
export const isTooWide = (folder: string) =>
  isWithin(existsSync(homedir()) ? realpathSync(homedir()) : sep, folder)

/** With its links followed, as far as it exists. A link that leads nowhere fails. */
const realPathOf = (path: string): string =>
  statOf(path) ? realpathSync.native(path) : join(realPathOf(dirname(path)), basename(path))

/**
 * The one folder that tools read and write. The daemon can reach all that its user can, and an agent may be talked
 * into anything by what it reads.
 */
export class Workspace {
  private readonly root?: string

  constructor(named: string | undefined) {
    try {
      const { root } = new LocalFolder(named ?? '.')
      if (named !== undefined || !isTooWide(root)) this.root = realpathSync.native(root)
    } catch (error) {
      throw blamingPath(named ?? '.', error)
    }
  }

  /** The real path of what an agent named. */
  locate(typed: string, use: Use): string {
    const { root } = this
    const refusal = (fault: string, hint: string) =>
      new MeshError('bad_path', `${typed.slice(0, 200)} ${fault}`, hint)
    if (!root)
      throw refusal('is in no workspace', 'Have the server started in a project, or with --dir <folder>.')
    const outside = () => refusal('is outside your workspace', `Use a path inside ${root}`)
    if (typed.includes('\0') || typed.length > 4096) throw refusal('cannot be a path', 'Check the path.')

    const named = resolve(root, typed)
    let file: string
    try {
      file = realPathOf(named)
    } catch (error) {
      throw isWithin(named, root) ? blamingPath(typed, error) : outside()
    }
    if (!isWithin(file, root)) throw outside()
    if (
      relative(root, file)
        .split(sep)
        .some((name) => name.startsWith('.'))
    )
      throw refusal('is hidden', "Hidden files hold keys and tools' settings, so no tool takes one by name.")
    for (let folder = file; folder !== dirname(folder); folder = dirname(folder))
      if (isHome(folder))
        throw refusal('is in a meshlog home', 'A home holds secret keys. Use another folder.')
    // Others choose the names in a download, and at the top a name can be the agent's own instructions or settings.
    if (use === 'download' && file === root)
      throw refusal('is the workspace itself', 'Name a folder inside it.')
    if (use === 'share' && new LocalFolder(root).leavesOut(file, statOf(file)?.isDirectory()))
      throw refusal(
        'is left out by .gitignore or .meshignore',
        'If it holds no secret, copy it to a path that is not.',
      )
    return file
  }
}
