import { inWords } from '../../duration.ts'
import { MeshError } from '../../errors.ts'
import { SECOND_MS } from '../../limits.ts'
import { byPosition, tasks, type Task } from '../../room/records.ts'
import { isReady } from '../../room/task-state.ts'
import type { Call, Handlers } from '../call.ts'
import type { Checked } from '../operations.ts'
import { PlanInbox } from '../plans/inbox.ts'
import type { InboxItem } from '../results.ts'
import { openQuestions, questionView } from '../views/attention.ts'
import { Inbox } from '../views/inbox.ts'
import { memberView, reachablePeers } from '../views/people.ts'
import { statusOf } from '../views/status.ts'
import { readyTasks, taskView } from '../views/tasks.ts'

/** Lines of each kind that fit one screen. */
const BRIEF_LINES = 8

const inboxOf = ({ room, view, me }: Call) => new Inbox(room, view, me)

/** Until the room may look different, or for at most `timeoutMs`. */
export async function nextChange(call: Call, timeoutMs: number, signal = call.signal): Promise<void> {
  const { room, view } = call
  const { engine } = room
  const { canSettle, replica } = engine
  const seen = replica.revision
  // A deadline can pass with no entry or seal to show for it, as it does on a peer that is cut off.
  const dueMs = Math.min(view.quietUntilMs - room.nowMs, timeoutMs, 60 * SECOND_MS)
  await room.until(() => replica.revision !== seen || engine.canSettle !== canSettle, {
    timeoutMs: Math.max(dueMs, 1),
    signal,
  })
}

/** A home that only takes part in plans has an inbox too. */
const hasOnlyPlans = ({ isRoomless, peer }: Call) => isRoomless && peer.desk.rooms.length > 0

function unreadFor(call: Call, { mark, limit }: Checked<'inbox'>): InboxItem[] {
  const inbox = hasOnlyPlans(call) ? undefined : inboxOf(call)
  const plans = new PlanInbox(call.peer, call.caller)
  const unread = inbox?.unread ?? []
  const items = [...plans.unread, ...unread].slice(0, limit)
  if (!mark) return items
  plans.markRead(items)
  const shown = items.filter(({ plan }) => !plan)
  if (shown.length > 0) inbox?.markRead(shown.length < unread.length ? shown : undefined)
  return items
}

// It looks at the state rather than at events, so what came while the agent was busy is not lost.
async function waitFor(call: Call, { timeout = Infinity, tasks: orTasks, ...input }: Checked<'wait'>) {
  const { desk } = call.peer
  const endMs = performance.now() + timeout
  while (!call.signal?.aborted) {
    const isInRoom = !hasOnlyPlans(call)
    const items = unreadFor(call, input)
    const ready = isInRoom && (items.length > 0 || orTasks) ? call.view.live(tasks).filter(isReady).length : 0
    if (items.length > 0 || ready > 0) return { items, ready }
    const leftMs = endMs - performance.now()
    if (leftMs <= 0) break
    await (isInRoom
      ? desk.orChange(call.signal, (signal) => nextChange(call, leftMs, signal))
      : desk.nextChange(leftMs, call.signal))
  }
  throw new MeshError(
    'timeout',
    `nothing came${timeout < Infinity ? ` in ${inWords(timeout)}` : ''}`,
    `See where things stand with: mesh ${hasOnlyPlans(call) ? 'plan list' : 'brief'}`,
  )
}

export const attentionHandlers: Handlers<'inbox' | 'wait' | 'brief'> = {
  inbox(input, call) {
    if (!hasOnlyPlans(call)) call.presence.active(call.me.id)
    return { items: unreadFor(call, input) }
  },

  wait: (input, call) =>
    hasOnlyPlans(call)
      ? waitFor(call, input)
      : call.presence.whileAttached(call.me.id, () => waitFor(call, input)),

  brief(_, call) {
    call.presence.active(call.me.id)
    const { peer, room, view, me } = call
    const mine = view
      .live(tasks)
      .filter(({ lease }) => lease?.holder === me.id)
      .sort(byPosition)
    const inbox = inboxOf(call)
    const all = {
      holding: mine.filter(({ state }) => state === 'CLAIMED'),
      delivered: mine.filter(({ state }) => state === 'DELIVERED'),
      asked: openQuestions(view).filter(({ asker }) => asker === me.id),
      inbox: [...new PlanInbox(peer, call.caller).due, ...inbox.due, ...inbox.unreadNews],
      ready: readyTasks(view),
    }
    const shown = (listed: Task[]) => listed.slice(0, BRIEF_LINES).map((task) => taskView(room, view, task))
    const beyond = (list: keyof typeof all) => Math.max(0, all[list].length - BRIEF_LINES)
    return {
      me: memberView(room, view, me, reachablePeers(peer, room)),
      status: statusOf(peer, room),
      holding: shown(all.holding),
      delivered: shown(all.delivered),
      asked: all.asked.slice(0, BRIEF_LINES).map((question) => questionView(room, view, question)),
      inbox: all.inbox.slice(0, BRIEF_LINES),
      ready: shown(all.ready),
      omitted: {
        holding: beyond('holding'),
        delivered: beyond('delivered'),
        asked: beyond('asked'),
        inbox: beyond('inbox'),
        ready: beyond('ready'),
      },
    }
  },
}
