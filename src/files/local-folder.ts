import {
  chmodSync,
  statSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  type BigIntStats,
} from 'node:fs'
import { basename, dirname, join, relative, sep } from 'node:path'
import ignore, { type Ignore } from 'ignore'
import { decodeText } from '../decoding.ts'
import { MeshError } from '../errors.ts'
import { IN_HOME } from '../store/paths.ts'
import { caseless, pathFrom } from './path.ts'

/** Downloads are written under this name first. */
export const PARTIAL = '.meshlog-part-'
/** The other sides of a conflict that cannot be shown in one file are written beside it, with this in their names. */
export const OTHER_SIDE = '.meshlog-conflict-'

/** No ignore file can let these through, since other members can write .gitignore. So .meshignore stays local too. */
export const isWithheld = (name: string) =>
  /^(\.git|\.env(\..*)?|\.meshignore|\.meshlog-part-.*|.*\.meshlog-conflict-.*)[. ]*$/.test(
    caseless(name).replace(/[\u200b-\u200f]/g, ''),
  )

/** The daemon's own umask is for its home. A new folder is as open as the one above, short of letting others write. */
export function makeFolder(path: string): void {
  if (existsSync(path)) return
  makeFolder(dirname(path))
  mkdirSync(path)
  chmodSync(path, statSync(dirname(path)).mode & 0o755)
}

export const isHome = (folder: string) =>
  existsSync(join(folder, IN_HOME.peerKey)) && existsSync(join(folder, IN_HOME.settings))

/** A pattern that was misread would match nothing, and so share what it was meant to keep back. */
function patternsIn(file: string): string[] {
  const lines = decodeText(readFileSync(file))
    .normalize('NFC')
    .split(/\r\n?|\n/)
  const garbled = lines.findIndex((line) => !line.startsWith('#') && /[\0\ufffd]/.test(line))
  if (garbled < 0) return lines
  throw new MeshError(
    'not_text',
    `line ${garbled + 1} of ${file} is not UTF-8, so what it leaves out is not known`,
    "Save that file as UTF-8. PowerShell's >> adds lines in UTF-16.",
  )
}

export function statOf(file: string): BigIntStats | undefined {
  try {
    return lstatSync(file, { bigint: true, throwIfNoEntry: false })
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOTDIR') return undefined
    throw error
  }
}

export interface LocalFile {
  /** Below the folder, as the room would spell it. */
  readonly path: string
  readonly file: string
  readonly stat: BigIntStats
}

/** A folder on this machine, seen by the room's rule for paths. It caches what it reads, so it is for one pass. */
export class LocalFolder {
  readonly root: string
  private readonly listings = new Map<string, Map<string, string[]>>()
  private readonly rules = new Map<string, Ignore | undefined>()
  private readonly homes = new Map<string, boolean>()
  /** The outermost folder whose ignore files count: the root, or the top of the git checkout that it is in. */
  private readonly top: string

  constructor(root: string) {
    this.root = realpathSync(root)
    if (!statSync(this.root).isDirectory())
      throw new MeshError(
        'in_the_way',
        `${root} is not a folder`,
        'Name a folder, or one that is not there yet.',
      )
    this.top = this.root
    for (let folder = this.root; folder !== dirname(folder); folder = dirname(folder)) {
      if (!existsSync(join(folder, '.git'))) continue
      this.top = folder
      break
    }
    // The root was named, so a checkout that ignores it has no say in it.
    if (this.top !== this.root && this.isIgnored(this.root, true)) this.top = this.root
  }

  /** Every file that may be shared. What cannot be is handed to `onFault`, and the rest goes on. */
  *files(onFault: (path: string, error: unknown) => void, folder = this.root): Generator<LocalFile> {
    if (this.isHome(folder)) return
    for (const names of this.listing(folder).values()) {
      const file = join(folder, names[0] as string)
      try {
        const stat = statOf(file)
        if (!this.isShared(file, stat?.isDirectory() ?? false)) continue
        // A name that is not UTF-8 is listed with replacement characters, and nothing is there by that name.
        if (!stat && file.includes('\ufffd'))
          throw new MeshError('bad_path', `${file} has a name that is not UTF-8`, 'Rename it.')
        if (!stat) continue
        checkDistinct(folder, names)
        const path = pathFrom(file.slice(this.root.length))
        if (stat.isDirectory()) yield* this.files(onFault, file)
        else if (stat.isFile()) yield { path, file, stat }
        else
          throw new MeshError(
            'not_a_file',
            `${file} is ${stat.isSymbolicLink() ? 'a symbolic link' : 'no regular file'}`,
            'Only files are shared. List it in .meshignore to hear no more of it.',
          )
      } catch (error) {
        onFault(relative(this.root, file), error)
      }
    }
  }

  /** A path of the room as a file in here, under the spelling that this disk already has for any part of it. */
  spelt(path: string): string {
    return path
      .split('/')
      .reduce((folder, segment) => join(folder, this.namesFor(folder, segment)[0] as string), this.root)
  }

  /** The same, but nothing for what never comes with a folder, and it throws rather than go through a symbolic link. */
  locate(path: string, isNamed = false): string | undefined {
    let file = this.root
    const segments = path.split('/')
    for (const [at, segment] of segments.entries()) {
      if (!isNamed && (isWithheld(segment) || this.isHome(file))) return undefined
      const names = this.namesFor(file, segment)
      checkDistinct(file, names)
      file = join(file, names[0] as string)
      const stat = statOf(file)
      const isLast = at === segments.length - 1
      if (stat?.isSymbolicLink())
        throw new MeshError(
          'bad_path',
          `${file} is a symbolic link`,
          'Nothing is written or deleted through one. Move it out of the way.',
        )
      if (stat && !(isLast ? stat.isFile() : stat.isDirectory())) {
        throw new MeshError(
          'in_the_way',
          `${file} is in the way: the room has a ${isLast ? 'file' : 'folder'} there`,
          'Rename one of the two.',
        )
      }
    }
    return file
  }

  /** The caller owes that the folder above it is shared. */
  isShared(file: string, isFolder: boolean): boolean {
    if (file === this.root) return true
    return !isWithheld(basename(file)) && !this.isIgnored(file, isFolder) && !(isFolder && this.isHome(file))
  }

  /** Whether the ignore files leave out a file, or a folder above it. */
  leavesOut(file: string, isFolder = false): boolean {
    for (let path = file; path !== this.root; path = dirname(path))
      if (this.isIgnored(path, isFolder || path !== file)) return true
    return false
  }

  /** Removes the folders that a deleted file has left empty. */
  pruneAbove(file: string): void {
    for (
      let folder = dirname(file);
      folder !== this.root && readdirSync(folder).length === 0;
      folder = dirname(folder)
    )
      rmdirSync(folder)
  }

  /** The deepest file that has a say decides, as in git, but any .meshignore goes before every .gitignore. */
  private isIgnored(file: string, isFolder: boolean): boolean {
    for (const name of ['.meshignore', '.gitignore']) {
      for (let folder = dirname(file); ; folder = dirname(folder)) {
        const verdict = this.rulesIn(`${folder}${sep}${name}`)?.test(
          relative(folder, file).normalize('NFC') + (isFolder ? '/' : ''),
        )
        if (verdict?.ignored || verdict?.unignored) return verdict.ignored
        if (folder === this.top) break
      }
    }
    return false
  }

  private rulesIn(file: string): Ignore | undefined {
    if (!this.rules.has(file)) {
      const isThere = existsSync(file) && statSync(file).isFile()
      this.rules.set(file, isThere ? ignore({ allowRelativePaths: true }).add(patternsIn(file)) : undefined)
    }
    return this.rules.get(file)
  }

  private isHome(folder: string): boolean {
    if (!this.homes.has(folder)) this.homes.set(folder, isHome(folder))
    return this.homes.get(folder) === true
  }

  /** The first spelling that is asked for stands, so that two spellings of one new folder do not make two. */
  private namesFor(folder: string, segment: string): string[] {
    const listing = this.listing(folder)
    const names = listing.get(caseless(segment)) ?? [segment]
    listing.set(caseless(segment), names)
    return names
  }

  private listing(folder: string): Map<string, string[]> {
    let listing = this.listings.get(folder)
    if (listing) return listing
    listing = new Map()
    for (const name of statOf(folder)?.isDirectory() ? readdirSync(folder).sort() : []) {
      if (!listing.get(caseless(name))?.push(name)) listing.set(caseless(name), [name])
    }
    this.listings.set(folder, listing)
    return listing
  }
}

function checkDistinct(folder: string, names: readonly string[]): void {
  if (names.length === 1) return
  const both = names.map((name) => join(folder, name)).join(' and ')
  throw new MeshError(
    'name_collision',
    `${both} are one name in a room, which ignores case and Unicode form`,
    'Rename one of them.',
  )
}
