import { breathe } from '../../files/local-file.ts'
import type { EntryId } from '../../log/ids.ts'
import { finished, nameOf, tasks, texts, type Task } from '../../room/records.ts'
import { need, type State } from '../../room/state.ts'
import { isReady } from '../../room/task-state.ts'
import type { Call } from '../call.ts'
import type { Checked, Output } from '../operations.ts'
import type { TaskView } from '../results.ts'
import { CARDS_AT_ONCE, type Column } from '../specs/page.ts'
import { taskView } from './tasks.ts'

const CARD_TEXT_LENGTH = 240
const TASKS_PER_TURN = 1000

const searchable = (text: string) => text.normalize('NFKC').toLowerCase()

function openColumns(view: State): Record<Exclude<Column, 'finished'>, EntryId[]> {
  const live = view.live(tasks)
  const column = (state: Task['state'], compare: (a: Task, b: Task) => number) =>
    live
      .filter((task) => task.state === state)
      .sort((a, b) => compare(a, b) || a.position - b.position)
      .map(({ id }) => id)
  const byPriority = (a: Task, b: Task) => b.priority - a.priority
  return {
    open: column('ANNOUNCED', (a, b) => Number(isReady(b)) - Number(isReady(a)) || byPriority(a, b)),
    claimed: column('CLAIMED', byPriority),
    delivered: column('DELIVERED', byPriority),
  }
}

/** Bodies are read from disk, so others get their turns meanwhile, and a task may be gone by its own. */
async function matching(ids: EntryId[], { search = '', mine }: Checked<'page.board'>, call: Call) {
  const words = searchable(search).split(/\s+/).filter(Boolean)
  const me = call.room.memberCalled(call.name)?.id
  const matches = (view: State, id: EntryId) => {
    const task = view.get(tasks, id)
    const holder = task?.lease?.holder
    if (!task || (mine && (!me || (holder !== me && task.announcer !== me)))) return false
    if (words.length === 0) return true
    const text = searchable(`${task.ref} ${holder ? nameOf(view, holder) : ''} ${need(view, texts, id)}`)
    return words.every((word) => text.includes(word))
  }
  const found: EntryId[] = []
  for (let at = 0; at < ids.length && !call.signal?.aborted; at += TASKS_PER_TURN) {
    await breathe()
    const { view } = call
    found.push(...ids.slice(at, at + TASKS_PER_TURN).filter((id) => matches(view, id)))
  }
  return found
}

function card({ room }: Call, view: State, task: Task): TaskView {
  const { body, delivery, rejection, ...rest } = taskView(room, view, task)
  return {
    ...rest,
    body: body.slice(0, CARD_TEXT_LENGTH),
    delivery: delivery && { ...delivery, body: undefined },
    rejection: rejection && { ...rejection, body: undefined },
  }
}

/** Unless it is narrowed, it reads no more from disk than it shows. */
export async function boardOf(input: Checked<'page.board'>, call: Call): Promise<Output<'page.board'>> {
  const isNarrowed = input.search !== undefined || input.mine === true
  const open = openColumns(call.view)
  const all = finished.length(call.view, 'tasks')
  const columnOf = async (column: Column, list: (start: number, end: number) => EntryId[], count: number) => {
    const found = isNarrowed ? await matching(list(0, count), input, call) : undefined
    const total = found?.length ?? count
    const lastPage = Math.max(0, Math.ceil(total / CARDS_AT_ONCE) - 1) * CARDS_AT_ONCE
    const skipped = Math.min(input[column] ?? 0, lastPage)
    const end = Math.min(total, skipped + CARDS_AT_ONCE)
    const { view } = call
    const listed = (found?.slice(skipped, end) ?? list(skipped, end)).flatMap(
      (id) => view.get(tasks, id) ?? [],
    )
    return { shown: listed.map((task) => card(call, view, task)), total, skipped }
  }
  const live = (column: keyof typeof open) =>
    columnOf(column, (start, end) => open[column].slice(start, end), open[column].length)
  const latest = (start: number, end: number) =>
    finished.from(call.view, 'tasks', all - end, all - start).reverse()
  const columns = await Promise.all([
    live('open'),
    live('claimed'),
    live('delivered'),
    columnOf('finished', latest, all),
  ])
  return { open: columns[0], claimed: columns[1], delivered: columns[2], finished: columns[3] }
}
