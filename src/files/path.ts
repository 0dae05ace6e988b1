import { MeshError } from '../errors.ts'
import { MAX_PATH_DEPTH, MAX_PATH_LENGTH, MAX_SEGMENT_BYTES } from '../limits.ts'

/** Controls, the other platform's separator, and marks that hide in a name or turn it around. */
// oxlint-disable-next-line no-control-regex
const FORBIDDEN = /[\x00-\x1f\x7f-\x9f\\\u061c\u200e\u200f\u2028-\u202e\u2066-\u206f\ufeff\p{Cs}]/u

/** Why this is not a path of the room as entries spell it: NFC, with single slashes between names and none outside. */
export function faultIn(path: string): string | undefined {
  if (FORBIDDEN.test(path)) return 'has a control character or a backslash'
  const segments = path === '' ? [] : path.split('/')
  if (segments.some((segment) => segment === '' || segment === '.' || segment === '..'))
    return 'leads out of its folder'
  if (Buffer.byteLength(path) > MAX_PATH_LENGTH || segments.length > MAX_PATH_DEPTH)
    return `is longer than ${MAX_PATH_LENGTH} bytes or ${MAX_PATH_DEPTH} folders`
  if (segments.some((segment) => Buffer.byteLength(segment) > MAX_SEGMENT_BYTES))
    return `has a name of more than ${MAX_SEGMENT_BYTES} bytes`
  return path === path.normalize('NFC') ? undefined : 'is not in Unicode form NFC'
}

/** A path as someone typed it, or as a disk has it. A leading slash is the room's root, which is the empty path. */
export function pathFrom(...typed: string[]): string {
  const path = typed
    .join('/')
    .normalize('NFC')
    .split('/')
    .filter((segment) => segment !== '' && segment !== '.')
    .join('/')
  const fault = faultIn(path)
  if (!fault) return path
  throw new MeshError(
    'bad_path',
    `${typed.filter(Boolean).join('/').slice(0, 200)} ${fault}`,
    'Paths in a room look like docs/plan.md, from its root, with no "..".',
  )
}

/** Names that differ only in case or Unicode form are one name. Through upper case, so that ß and SS are too. */
export const caseless = (path: string) => path.toLowerCase().toUpperCase().toLowerCase().normalize('NFC')

export const shown = (path: string) => path || '/'

export const depthOf = (path: string) => (path === '' ? 0 : path.split('/').length)

/** What is left of a path below a folder that it is in, however the two spell that folder. */
export const below = (path: string, folder: string) => path.split('/').slice(depthOf(folder)).join('/')

export const baseName = (path: string) => path.slice(path.lastIndexOf('/') + 1)
