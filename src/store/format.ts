import { join } from 'node:path'
import { MeshError } from '../errors.ts'
import { readIfThere } from './files.ts'

/** Of a home and of a relay's folder. It grows with any change that an older version would misread. */
export const DISK_FORMAT = 1

function formatIn(text: string): unknown {
  try {
    return (JSON.parse(text) as { format?: unknown } | null)?.format
  } catch {
    // Whoever reads the rest of the file reports the damage.
    return undefined
  }
}

/** Comes before anything in the folder is made or opened, since even opening a Level database rewrites it. */
export function refuseNewer(folder: string, file: string): void {
  const format = formatIn(readIfThere(join(folder, file)) ?? '{}')
  if (typeof format === 'number' && format > DISK_FORMAT)
    throw new MeshError(
      'upgrade',
      `${folder} was written by a newer meshlog: it has format ${format}, and this version reads ${DISK_FORMAT}`,
      'Upgrade meshlog. Nothing in the folder was touched.',
    )
}
