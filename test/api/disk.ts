import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join, relative } from 'node:path'
import { scratch } from '../peer/stage.ts'

export type Contents = Record<string, string | Uint8Array>

/** Writes files into a folder, and gives the folder. */
export function fill(folder: string, contents: Contents): string {
  for (const [path, content] of Object.entries(contents)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true })
    writeFileSync(join(folder, path), content)
  }
  return folder
}

export const folderWith = (contents: Contents) => fill(scratch(), contents)

/** The regular files in and below a folder, as text. */
export function textsIn(folder: string, encoding: BufferEncoding = 'utf8'): Record<string, string> {
  const files = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => join(parentPath, name))
  return Object.fromEntries(files.map((file) => [relative(folder, file), readFileSync(file, encoding)]))
}
