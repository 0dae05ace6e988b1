import { existsSync, readdirSync, renameSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { Level } from 'level'
import { isDamage } from '../damage.ts'
import { syncFolder } from './files.ts'
import { under } from './room-store.ts'

const MARK = '.damaged-'

/** Moves a room's store out of the way. Nothing of it is deleted. */
export function setAside(path: string): void {
  if (!existsSync(path)) return
  renameSync(path, `${path}${MARK}${Date.now()}`)
  syncFolder(dirname(path))
}

/** The stores that were set aside from this path, oldest first. */
export const wrecksOf = (path: string) =>
  readdirSync(dirname(path))
    .filter((name) => name.startsWith(basename(path) + MARK))
    .sort()
    .map((name) => join(dirname(path), name))

/** LevelDB's own repair keeps what it can read, and moves the files that it cannot into `lost/`. */
export const patchUp = (wreck: string) =>
  (Level as unknown as { repair(path: string): Promise<void> }).repair(wreck)

/** The rows under a prefix that can still be read, as they are: the caller owes checking them. */
export async function* rowsIn(wreck: string, prefix: string): AsyncGenerator<[string, Uint8Array]> {
  const db = new Level<string, Uint8Array>(wreck, { valueEncoding: 'buffer', createIfMissing: false })
  try {
    yield* db.iterator(under(prefix))
  } catch (error) {
    // LevelDB skips what it cannot read, and says so at the end.
    if (!isDamage(error)) throw error
  } finally {
    await db.close()
  }
}
