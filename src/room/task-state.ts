import type { EntryId } from '../log/ids.ts'
import { schedule, unschedule } from './deadlines.ts'
import { escalate, resolveEscalation } from './escalations.ts'
import {
  byPosition,
  dependents,
  finished,
  heldIds,
  isFinished,
  notices,
  tasks,
  type Lease,
  type Task,
} from './records.ts'
import type { Moment } from './rule.ts'
import { need, type State } from './state.ts'

export const isReady = (task: Task) => task.state === 'ANNOUNCED' && task.blockedBy.length === 0

/** The lease of a CLAIMED task, whether or not its time has run out. */
export const leaseOf = (task: Task) => (task.state === 'CLAIMED' ? task.lease : undefined)

export const tasksHeldBy = (state: State, member: EntryId) =>
  state
    .live(heldIds(member))
    .map((id) => need(state, tasks, id))
    .sort(byPosition)

/** Stores a task with the one deadline that its state calls for. If its holder may change, use `replace`. */
export function save(state: State, task: Task, timeMs: number): void {
  state.set(tasks, task.id, task)
  const atMs = leaseOf(task)?.endsMs ?? (isReady(task) ? timeMs + task.unclaimedMs : undefined)
  if (atMs === undefined) unschedule(state, task.id)
  else schedule(state, { kind: 'task', subject: task.id, atMs })
}

function replace(state: State, before: Task, after: Task, timeMs: number): void {
  const [ended, begun] = [leaseOf(before), leaseOf(after)]
  if (ended) state.set(heldIds(ended.holder), before.id, undefined)
  if (begun) state.set(heldIds(begun.holder), after.id, after.id)
  save(state, after, timeMs)
}

/** A change of state, which also ends whatever was escalated about the old one. */
export function move(
  task: Task,
  change: Partial<Task> & Pick<Task, 'state'>,
  { state, id, timeMs }: Moment,
): void {
  const moved = { ...task, lapsed: undefined, cause: id, ...change }
  replace(state, task, moved, timeMs)
  resolveEscalation(state, task.id)
  if (!isFinished(moved)) return
  finished.append(state, 'tasks', task.id)
  for (const dependent of dependents.from(state, task.id))
    follow(need(state, tasks, dependent), moved, state, timeMs)
}

export function reopen(task: Task, moment: Moment, change: Partial<Task> = {}): void {
  move(task, { state: 'ANNOUNCED', lease: undefined, delivery: undefined, ...change }, moment)
}

/** Work that depends on cancelled work stays blocked: whether it still makes sense is for a person to say. */
export function follow(task: Task, dependency: Task, state: State, timeMs: number): void {
  if (isFinished(task)) return
  if (dependency.state === 'DONE')
    save(state, { ...task, blockedBy: task.blockedBy.filter((id) => id !== dependency.id) }, timeMs)
  else escalate(state, dependency.id, { kind: 'dependency_cancelled', subject: task.id, sinceMs: timeMs })
}

export function tellLeaseEnded(state: State, task: Task, { holder, claim, endsMs }: Lease): void {
  notices.append(state, holder, { kind: 'lease_lost', entry: claim, timeMs: endsMs, task: task.id })
}

export function onTaskDeadline(state: State, task: Task, atMs: number): void {
  const lease = leaseOf(task)
  if (!lease) return escalate(state, task.cause, { kind: 'unclaimed', subject: task.id, sinceMs: atMs })
  replace(state, task, { ...task, state: 'ANNOUNCED', lease: undefined, lapsed: lease }, atMs)
  escalate(state, lease.claim, {
    kind: 'lease_expired',
    subject: task.id,
    sinceMs: atMs,
    holder: lease.holder,
  })
  tellLeaseEnded(state, task, lease)
}

/** After the room's time stepped back, no lease may run for longer than its length from now. */
export function capLeases(state: State, timeMs: number): void {
  for (const task of state.live(tasks)) {
    const lease = leaseOf(task)
    if (lease && lease.endsMs > timeMs + lease.lengthMs) {
      save(state, { ...task, lease: { ...lease, endsMs: timeMs + lease.lengthMs } }, timeMs)
    }
  }
}
