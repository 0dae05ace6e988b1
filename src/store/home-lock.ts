import { realpathSync } from 'node:fs'
import { join } from 'node:path'
import { Level } from 'level'
import { MeshError } from '../errors.ts'
import { IN_HOME } from './paths.ts'

/** LevelDB refuses a second open in one process by closing the lock's file, which ends the first one's lock too. */
const heldHere = new Set<string>()

const inUse = (holder: string, home: string, hint: string) =>
  new MeshError('home_in_use', `${holder} has the home at ${home} open`, hint)

/** Gives what unlocks it. The kernel drops Level's lock when its process dies, so unlike a pid file it is never stale. */
export async function lockHome(home: string): Promise<() => Promise<void>> {
  const path = join(realpathSync.native(home), IN_HOME.lock)
  if (heldHere.has(path)) throw inUse('this process', home, 'Use that peer, or close() it first.')
  heldHere.add(path)
  const lock = new Level(path)
  await lock.open().catch((error: Error) => {
    heldHere.delete(path)
    if ((error.cause as { code?: string } | undefined)?.code !== 'LEVEL_LOCKED') throw error
    throw inUse('another process', home, 'Stop its daemon with: meshl stop')
  })
  lock.once('closed', () => heldHere.delete(path))
  return () => lock.close()
}
