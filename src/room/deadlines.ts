import { compareText, type EntryId } from '../log/ids.ts'
import { deadlines, type Deadline } from './records.ts'
import type { State } from './state.ts'

/** A task or question has one deadline at a time, and a participant one for each role. */
export const deadlineKey = (subject: EntryId, role?: string) =>
  role === undefined ? subject : `${subject}/${role}`
export const keyOf = (deadline: Deadline) =>
  deadlineKey(deadline.subject, deadline.kind === 'role' ? deadline.role : undefined)

export function schedule(state: State, deadline: Deadline): void {
  state.set(deadlines, keyOf(deadline), deadline)
  state.quietUntilMs = Math.min(state.quietUntilMs, deadline.atMs)
}

export function unschedule(state: State, key: string): void {
  if (state.get(deadlines, key)) state.set(deadlines, key, undefined)
}

/** Earliest first. */
export function dueBy(state: State, timeMs: number): Deadline[] {
  if (timeMs < state.quietUntilMs) return []
  const all = state.live(deadlines)
  state.quietUntilMs = all.reduce((earliest, { atMs }) => Math.min(earliest, atMs), Infinity)
  return all
    .filter(({ atMs }) => atMs <= timeMs)
    .sort((a, b) => a.atMs - b.atMs || compareText(keyOf(a), keyOf(b)))
}
