import * as z from 'zod/mini'
import { inWords } from '../duration.ts'
import { compareText, entryId, type EntryId } from '../log/ids.ts'
import { deadlineKey, schedule, unschedule } from './deadlines.ts'
import { GRADES, isWithin, locks, place, upwardFrom, type Lock } from './file-records.ts'
import { checkGrade } from './grants.ts'
import { fenceAt, leaseMs } from './leases.ts'
import { nameOf, notices } from './records.ts'
import { isOwner, presentMembers } from './roles.ts'
import { notify, refuse, rule, text, type Act, type Refusal } from './rule.ts'
import type { State } from './state.ts'

/** Live locks on a path, above it and, for a whole subtree, below it. */
export function locksAround(state: State, path: string, atMs: number, subtree: boolean): Lock[] {
  const above = upwardFrom(path).flatMap((folder) => state.get(locks, folder) ?? [])
  const below = subtree
    ? state.live(locks).filter((lock) => lock.path !== path && isWithin(lock.path, path))
    : []
  return [...above, ...below.sort((a, b) => compareText(a.path, b.path))].filter(
    ({ endsMs }) => atMs < endsMs,
  )
}

export function checkUnlocked(
  { state, author, timeMs }: Pick<Act, 'state' | 'author' | 'timeMs'>,
  path: string,
  subtree = false,
): Refusal | undefined {
  const lock = locksAround(state, path, timeMs, subtree).find(({ holder }) => holder !== author.id)
  if (!lock) return undefined
  const leftMs = Math.min(lock.endsMs - timeMs, lock.lengthMs)
  return refuse(
    'path_locked',
    `${nameOf(state, lock.holder)} has a lock there for another ${inWords(leftMs)}`,
  )
}

function hold(state: State, lock: Lock): void {
  state.set(locks, lock.path, lock)
  schedule(state, { kind: 'lock', subject: lock.id, path: lock.path, atMs: lock.endsMs })
}

function drop(state: State, { id, path }: Lock): void {
  state.set(locks, path, undefined)
  unschedule(state, deadlineKey(id))
}

export function expireLock(state: State, path: string): void {
  const lock = state.get(locks, path)
  if (!lock) return
  drop(state, lock)
  notices.append(state, lock.holder, { kind: 'lock_lost', entry: lock.id, timeMs: lock.endsMs })
}

export function dropLocksOf(state: State, holder: EntryId): void {
  for (const lock of state.live(locks)) if (lock.holder === holder) drop(state, lock)
}

/** After the room's time stepped back, no lock may run for longer than its length from now. */
export function capLocks(state: State, timeMs: number): void {
  for (const lock of state.live(locks))
    if (lock.endsMs > timeMs + lock.lengthMs) hold(state, { ...lock, endsMs: timeMs + lock.lengthMs })
}

/** First writer wins, as for a claim. Its holder's next lock of the same path renews it. */
export const lock = rule({ ...place, leaseMs }, ({ leaseMs, ...where }, act) => {
  const { state, author, timeMs } = act
  const refusal = checkGrade(act, where, 'write') ?? checkUnlocked(act, where.path, true)
  if (refusal) return refusal
  const own = locksAround(state, where.path, timeMs, false).find(({ path }) => path === where.path)
  if (own) return hold(state, { ...own, lengthMs: leaseMs, endsMs: timeMs + leaseMs })
  // Locks around it that have run out go now, or a backdated renewal could leave two holders.
  for (const other of locksAround(state, where.path, -Infinity, true))
    if (other.endsMs <= timeMs) expireLock(state, other.path)
  return hold(state, {
    ...where,
    id: act.id,
    holder: author.id,
    lengthMs: leaseMs,
    endsMs: timeMs + leaseMs,
    fence: fenceAt(act),
  })
})

export const unlock = rule({ ...place, lock: z.optional(entryId) }, (body, act) => {
  const held = act.state.get(locks, body.path)
  if (!held || held.id !== body.lock) return refuse('not_locked', 'that lock is not held')
  if (held.holder !== act.author.id && !isOwner(act.author)) {
    return refuse(
      'not_holder',
      `only ${nameOf(act.state, held.holder)}, who holds the lock, or an owner may end it`,
    )
  }
  notify(act, held.holder, 'lock_lost')
  return drop(act.state, held)
})

/** Changes nothing. It reaches those who could make way: the holders of locks there, and the owners. */
export const requestAccess = rule(
  { ...place, grade: z.enum(GRADES), text: z.optional(text) },
  ({ path }, act) => {
    const holders = new Set(locksAround(act.state, path, act.timeMs, true).map(({ holder }) => holder))
    for (const member of presentMembers(act.state))
      if (holders.has(member.id) || isOwner(member)) notify(act, member.id, 'request')
  },
)
