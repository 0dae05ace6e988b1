import { sha256 } from '../../log/crypto.ts'
import { compareText, type EntryId } from '../../log/ids.ts'
import { finished, nameOf, tasks, texts, type Task } from '../../room/records.ts'
import { need, type State, type Table } from '../../room/state.ts'
import { isReady, leaseOf } from '../../room/task-state.ts'
import type { OpenRoom } from '../open-room.ts'
import type { TaskView } from '../results.ts'
import { entryView, loggedIn, namesOf, timeOf } from './entries.ts'

/** How many finished tasks or questions a listing shows unless asked for all. */
const RECENT = 20

/** Whether the state and holder that `task` shows are those of the settled order, and still stand. */
export function isTaskSettled(room: OpenRoom, task: Task): boolean {
  const settled = room.settled.get(tasks, task.id)
  if (settled?.state !== task.state || settled.cause !== task.cause) return false
  return room.nowMs < (leaseOf(settled)?.endsMs ?? Infinity)
}

export function taskView(room: OpenRoom, state: State, task: Task): TaskView {
  const settled = isTaskSettled(room, task)
  const refOf = (id: EntryId) => need(state, tasks, id).ref
  const entry = (id: EntryId | undefined) => (id ? entryView(state, loggedIn(room, id)) : null)
  const endsMs = leaseOf(task)?.endsMs
  const claimed = room.settled.get(tasks, task.id)?.lease
  return {
    id: task.id,
    ref: task.ref,
    state: task.state,
    holder: task.lease ? nameOf(state, task.lease.holder) : null,
    settled,
    fence:
      claimed && claimed.claim === task.lease?.claim && (settled || endsMs === undefined)
        ? claimed.fence
        : null,
    leaseEnds: endsMs === undefined ? null : timeOf(endsMs),
    announcer: nameOf(state, task.announcer),
    verdictBy: namesOf(state, task.verdictBy),
    priority: task.priority,
    dependsOn: task.dependsOn.map(refOf),
    blockedBy: task.blockedBy.map(refOf),
    body: need(state, texts, task.id),
    delivery: entry(task.delivery),
    rejection: entry(task.rejection),
  }
}

/** Highest priority first, then oldest. With a `salt`, equals are shuffled, in a way that differs for each salt. */
export function readyTasks(state: State, salt?: string): Task[] {
  const ready = state.live(tasks).filter(isReady)
  if (salt === undefined) return ready.sort((a, b) => b.priority - a.priority || a.position - b.position)
  const shuffled = ready.map((task) => ({ task, lot: sha256(salt + task.id) }))
  return shuffled
    .sort((a, b) => b.task.priority - a.task.priority || compareText(a.lot, b.lot))
    .map(({ task }) => task)
}

/** The finished records of a table: all of them, or the latest with the number left out. */
export function finishedIn<T>(state: State, table: Table<T>, list: 'tasks' | 'questions', all: boolean) {
  const omitted = all ? 0 : Math.max(0, finished.length(state, list) - RECENT)
  return { records: finished.from(state, list, omitted).map((id) => need(state, table, id)), omitted }
}
