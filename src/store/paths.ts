import { chmodSync, mkdirSync, readdirSync } from 'node:fs'
import { homedir } from 'node:os'
import { join, resolve } from 'node:path'
import { MeshError } from '../errors.ts'
import { PRIVATE_FOLDER } from './files.ts'
import { refuseNewer } from './format.ts'

export const homeFolder = (given?: string) =>
  resolve(given || process.env.MESH_HOME || join(homedir(), '.meshlog'))

/** What a home folder holds. */
export const IN_HOME = {
  settings: 'home.json',
  peerKey: 'peer.key',
  personKey: 'person.key',
  stamp: 'stamp',
  codes: 'codes.json',
  keys: 'keys',
  rooms: 'rooms',
  edits: 'edits',
  pageLinks: 'page.json',
  guestLinks: 'guests.json',
  lock: 'lock',
  socket: 'meshl.sock',
  log: 'meshl.log',
} as const

/** A folder with other things in it keeps its mode; all that meshlog puts there is private by itself. */
export function makeHomeFolder(home: string): void {
  refuseNewer(home, IN_HOME.settings)
  mkdirSync(home, { recursive: true, mode: PRIVATE_FOLDER })
  if (readdirSync(home).length === 0) chmodSync(home, PRIVATE_FOLDER)
}

export const notInitialised = (home: string) =>
  new MeshError(
    'not_initialised',
    `there is no meshlog home at ${home}`,
    'Make one with: mesh init <your name>',
  )
