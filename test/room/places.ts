import { sha256 } from '../../src/log/crypto.ts'
import type { EntryId } from '../../src/log/ids.ts'
import type { Grade } from '../../src/room/file-records.ts'
import type { Body } from '../../src/room/performatives.ts'
import { LEASE_MS, type Person } from './story.ts'

export const at = (path: string) => ({ path, name: path })

export const version = (path: string, ...replaces: EntryId[]): Body<'file.write'> => ({
  ...at(path),
  replaces,
  content: { hash: sha256(path), size: 1 },
  executable: false,
})

export const deletion = (path: string, ...versions: EntryId[]): Body<'file.delete'> => ({
  ...at(path),
  files: [[path, versions]],
})

export const lease = (path: string, leaseMs = LEASE_MS): Body<'file.lock'> => ({ ...at(path), leaseMs })

/** A person by id, or a role by name. */
export const subjectOf = (who: Person | string) =>
  typeof who === 'string' ? { role: who } : { member: who.id }

export const nameKeyOf = (path: string) => sha256(`names in ${path}`)

export const grant = (who: Person | string, path: string, grade: Grade): Body<'file.grant'> => ({
  ...at(path),
  subject: subjectOf(who),
  grade,
  nameKey: nameKeyOf(path),
})
