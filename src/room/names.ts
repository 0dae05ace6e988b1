import * as z from 'zod/mini'
import { MAX_NAME_LENGTH, MAX_REF_LENGTH } from '../limits.ts'
import type { EntryId } from '../log/ids.ts'
import { update, type State, type Table } from './state.ts'

/** Who has a name: a participant or task, or, without an id, a role. */
interface Named {
  readonly id?: EntryId
  /** The last suffix given to someone who came too late for this name. */
  readonly suffix?: number
}

/** Participants and roles share one table, so that a name can never stand in for a role. */
export const names: Table<Named> = { name: 'name', live: true }
export const refs: Table<Named> = { name: 'ref', live: false }

// Explicit ranges, since Unicode properties differ between Node versions and peers must agree. They leave
// out controls, spaces, direction marks and other invisible characters.
const BEYOND_ASCII =
  '\\u00c0-\\u034e\\u0350-\\u061b\\u061d-\\u115e\\u1161-\\u167f\\u1681-\\u17b3\\u17b6-\\u180a\\u1810-\\u1fff\\u3001-\\u3163\\u3165-\\ud7ff'
const word = (marks: string, maxLength: number) =>
  z
    .string()
    .check(z.maxLength(maxLength), z.regex(new RegExp(`^[\\w${BEYOND_ASCII}][\\w${BEYOND_ASCII}${marks}]*$`)))

export const name = word('.-', MAX_NAME_LENGTH)
export const ref = word('.:/#+-', MAX_REF_LENGTH)

/** Gives `id` the name it wants or, when an earlier entry took that, the same with a suffix. */
export function takeName(state: State, table: Table<Named>, wanted: string, id: EntryId): string {
  const first = state.get(table, wanted)
  let given = wanted
  if (first) {
    let suffix = first.suffix ?? 1
    do given = `${wanted}-${++suffix}`
    while (state.get(table, given))
    update(state, table, wanted, { suffix })
  }
  state.set(table, given, { id })
  return given
}
