import * as z from 'zod/mini'
import { MAX_DELETIONS, MAX_LIST_LENGTH } from '../limits.ts'
import { entryId, hash, listOf, type EntryId } from '../log/ids.ts'
import { accesses, content, files, isWithin, place, ROOT } from './file-records.ts'
import { checkGrade, privateFolderOver } from './grants.ts'
import { checkUnlocked } from './locks.ts'
import { refuse, rule } from './rule.ts'
import type { State } from './state.ts'

const versions = listOf(entryId, MAX_LIST_LENGTH)

/** Only what the author had seen is replaced. Whatever was written meanwhile stays. */
const headsBeside = (state: State, path: string, replaced: readonly EntryId[]) =>
  state.get(files, path)?.heads.filter(({ id }) => !replaced.includes(id)) ?? []

export const writeFile = rule(
  {
    ...place,
    replaces: versions,
    content,
    executable: z.boolean(),
    document: z.optional(content),
    secret: z.optional(hash),
  },
  ({ replaces, ...version }, act) => {
    const { state, id, author, timeMs } = act
    const { path } = version
    const refusal = checkGrade(act, version, 'write') ?? checkUnlocked(act, path)
    if (refusal) return refusal
    if (path === ROOT || state.get(accesses, path)?.private)
      return refuse('folder_changed', 'that is a folder')
    const others = headsBeside(state, path, replaces)
    if (others.length >= MAX_LIST_LENGTH)
      return refuse('room_full', `the file has ${MAX_LIST_LENGTH} versions in conflict, which is the most`)
    return state.set(files, path, { path, heads: [...others, { ...version, id, author: author.id, timeMs }] })
  },
)

/** Removes versions of the files at or under a path, so an edit made meanwhile survives. */
export const deleteFiles = rule(
  { ...place, files: listOf(z.tuple([place.path, versions]), MAX_DELETIONS) },
  (body, act) => {
    const { state } = act
    for (const [path] of body.files) {
      const where = { path, name: body.name, folder: privateFolderOver(state, path)?.private?.id }
      const refusal = isWithin(path, body.path)
        ? (checkGrade(act, where, 'write') ?? checkUnlocked(act, path))
        : refuse('folder_changed', 'it lists a file outside its folder')
      if (refusal) return refusal
    }
    for (const [path, replaced] of body.files) {
      const heads = headsBeside(state, path, replaced)
      if (state.get(files, path)) state.set(files, path, heads.length > 0 ? { path, heads } : undefined)
    }
    return undefined
  },
)
