import {
  closeSync,
  fsyncSync,
  openSync,
  readFileSync,
  renameSync,
  writeFileSync,
  type BigIntStats,
} from 'node:fs'
import { dirname } from 'node:path'
import { decodeText } from '../decoding.ts'
import { MeshError } from '../errors.ts'

export const PRIVATE_FILE = 0o600
export const PRIVATE_FOLDER = 0o700

export function syncFolder(path: string): void {
  const folder = openSync(path, 'r')
  try {
    fsyncSync(folder)
  } finally {
    closeSync(folder)
  }
}

/** After a crash the file is either as it was or whole. `content` gets the new file's descriptor. */
export function replaceFile(path: string, content: string | ((descriptor: number) => string)): void {
  const draft = `${path}.new`
  const descriptor = openSync(draft, 'w', PRIVATE_FILE)
  try {
    writeFileSync(descriptor, typeof content === 'string' ? content : content(descriptor))
    fsyncSync(descriptor)
  } finally {
    closeSync(descriptor)
  }
  renameSync(draft, path)
  syncFolder(dirname(path))
}

export function readIfThere(path: string): string | undefined {
  try {
    return decodeText(readFileSync(path))
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined
    throw error
  }
}

const PATH_FAULTS: Record<string, string> = {
  ENOENT: 'there is no such file or folder',
  ENOTDIR: 'there is no such file or folder',
  EISDIR: 'that is a folder, not a file',
}

/** For a failure on a path that the user typed: a wrong one is bad input, not a fault of the disk. */
export function blamingPath(path: string, error: unknown): unknown {
  const fault = PATH_FAULTS[(error as NodeJS.ErrnoException).code ?? '']
  return fault ? new MeshError('bad_path', `${path}: ${fault}`, 'Check the path, and try again.') : error
}

/** What neither a copy of a file or folder nor one made anew in its place has. */
export const identityOf = ({ ino, birthtimeNs }: BigIntStats) => `${ino} ${birthtimeNs}`
