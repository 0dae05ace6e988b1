import * as z from 'zod/mini'
import { MAX_FILE_BYTES, MAX_PATH_DEPTH, MAX_PATH_LENGTH } from '../limits.ts'
import { count, entryId, hash, type EntryId, type Hash } from '../log/ids.ts'
import { Lists, type Table } from './state.ts'

/** Bytes that live outside the log. */
export const content = z.strictObject({ hash, size: count.check(z.maximum(MAX_FILE_BYTES)) })
export type Content = z.infer<typeof content>

/** Folding the case of a name may triple its length, and encrypting it adds to that. */
const pathText = z.string().check(z.maxLength(4 * MAX_PATH_LENGTH))

/**
 * Where in the tree an entry acts. The fold compares only `path`, as opaque segments between slashes: the name with
 * its case folded or, inside a private folder, tokens. So it needs neither Unicode tables nor secrets. Whoever shows
 * `name` checks that it gives that `path`.
 */
export const place = {
  path: pathText.check(z.refine((path) => path.split('/').length <= MAX_PATH_DEPTH)),
  name: pathText,
  /** The grant that made the enclosing folder private. `name` is then encrypted. */
  folder: z.optional(entryId),
}

export interface Place {
  readonly path: string
  readonly name: string
  readonly folder?: EntryId
}

export interface Version extends Place {
  readonly id: EntryId
  readonly author: EntryId
  readonly timeMs: number
  readonly content: Content
  readonly executable: boolean
  /** The whole Yjs state, when it was saved from a live document. */
  readonly document?: Content
  /** The key that encrypts both, in a private folder. */
  readonly secret?: Hash
}

export interface SharedFile {
  readonly path: string
  /** The versions that nothing has replaced. There are several when they were written apart. */
  readonly heads: readonly Version[]
}

export interface Lock extends Place {
  readonly id: EntryId
  readonly holder: EntryId
  readonly lengthMs: number
  readonly endsMs: number
  readonly fence: number
}

export const GRADES = ['none', 'see', 'read', 'write'] as const
export type Grade = (typeof GRADES)[number]

export const subject = z.union([z.strictObject({ member: entryId }), z.strictObject({ role: z.string() })])
export type Subject = z.infer<typeof subject>

/** The grants on one path. */
export interface Access extends Place {
  readonly grants: readonly { readonly subject: Subject; readonly grade: Grade }[]
  /** Set for good once the folder is private: the entry that made it so, and the hash of the key to its tokens. */
  readonly private?: { readonly id: EntryId; readonly nameKey: Hash }
}

/** What a key is for: one private folder, and either its names or its content. */
export interface Purpose {
  readonly folder: string
  readonly needs: 'see' | 'read'
}

/** A key of a private folder, known by its hash, and the signing keys that it has been sealed to. */
export interface FolderSecret extends Purpose {
  readonly id: Hash
  readonly sentTo: readonly EntryId[]
}

/** With its purpose, so that naming someone else's key for another takes nothing from them. */
export const secretKey = ({ id, needs, folder }: Omit<FolderSecret, 'sentTo'>) => `${id}:${needs}:${folder}`

export const files: Table<SharedFile> = { name: 'file', live: true }
export const locks: Table<Lock> = { name: 'lock', live: true }
export const accesses: Table<Access> = { name: 'access', live: true }
export const folderSecrets: Table<FolderSecret> = { name: 'secret', live: true }

/** Every write and deletion of a path, applied or void. */
export const fileHistories = new Lists<EntryId>('versions')
/** By `<signing key>:<secretKey>`. There may be several, since only its recipient can tell whether a box is good. */
export const boxes = new Lists<string>('box')

export const ROOT = ''

export const isWithin = (path: string, folder: string) =>
  folder === ROOT || path === folder || path.startsWith(`${folder}/`)

/** A path and the folders above it, nearest first. */
export function upwardFrom(path: string): string[] {
  const paths = [path]
  for (let rest = path; rest !== ROOT;) paths.push((rest = rest.slice(0, Math.max(0, rest.lastIndexOf('/')))))
  return paths
}
