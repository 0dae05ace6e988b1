import { randomInt } from 'node:crypto'
import { MeshError } from '../../errors.ts'
import { SECOND_MS } from '../../limits.ts'
import { nameOf, tasks, type Task } from '../../room/records.ts'
import { isReady, leaseOf } from '../../room/task-state.ts'
import type { Call, Handlers } from '../call.ts'
import { taskNamed } from '../lookup.ts'
import type { OpenRoom } from '../open-room.ts'
import type { Checked, Output } from '../operations.ts'
import { refusalError } from '../refusals.ts'
import { renewClaim } from '../renewal.ts'
import type { agentSpecs, Term } from '../specs/agents.ts'
import { readyTasks } from '../views/tasks.ts'
import { doneBefore, forgetKey } from '../write.ts'
import { nextChange } from './attention.ts'
import { claim } from './tasks.ts'

/** A shorter lease would run out before it could be renewed. */
const MIN_LEASE_MS = SECOND_MS

/** For a while after losing a race, a peer draws among the oldest tasks, so that workers seldom want the same one. */
const SPREAD_MS = 10 * SECOND_MS
const SPREAD_TASKS = 128
const lastLostMs = new WeakMap<OpenRoom, number>()

/** The front of a long queue is looked up only so often, or working it off would take the square of its length. */
const LONG_QUEUE = 2000
const FRONT_MS = SECOND_MS / 2
const fronts = new WeakMap<OpenRoom, { readonly atMs: number; readonly tasks: Task[] }>()

function frontOfQueue({ room, view }: Call, except: ReadonlySet<unknown>): Task[] {
  const isWanted = (task: Task | undefined): task is Task => !!task && isReady(task) && !except.has(task.ref)
  const known = fronts.get(room)
  const recent = known && performance.now() - known.atMs < FRONT_MS ? known.tasks : []
  const left = recent.map(({ id }) => view.get(tasks, id)).filter(isWanted)
  if (left.length >= SPREAD_TASKS) return left
  const ready = readyTasks(view).filter(isWanted)
  fronts.set(room, {
    atMs: performance.now(),
    tasks: ready.length > LONG_QUEUE ? ready.slice(0, 3 * SPREAD_TASKS) : [],
  })
  return ready
}

function choose(call: Call, except: ReadonlySet<unknown>): Task | undefined {
  const { room } = call
  const ready = frontOfQueue(call, except)
  const isContended = performance.now() - (lastLostMs.get(room) ?? -Infinity) < SPREAD_MS
  if (ready.length === 0 || (room.engine.canSettle && !isContended)) return ready[0]
  const equals = ready.slice(0, SPREAD_TASKS).filter(({ priority }) => priority === ready[0]?.priority)
  return equals[randomInt(equals.length)]
}

/** Only a settled lease keeps others off: a renewal that no majority has seen does not. */
function termOf({ room, view }: Call, id: string, entry: string, provisional = false): Term {
  const task = (provisional ? view : room.settled).get(tasks, id)
  const lease = task && leaseOf(task)
  const endsMs = lease?.claim === entry ? lease.endsMs : 0
  return { endsMs, leftMs: Math.max(0, endsMs - room.nowMs) }
}

async function claimJob(call: Call, input: Checked<'jobs.claim'>): Promise<Output<'jobs.claim'>> {
  const { provisional = false, timeout = Infinity } = input
  const { room, signal } = call
  const endMs = performance.now() + timeout
  const except = new Set(input.except)
  const mayClaim = () => provisional || room.engine.canSettle
  const write = { ...input, timeout: undefined, wait: !provisional }
  await call.peer.connectivity.triedFor(room)

  while (!signal?.aborted) {
    const earlier = doneBefore<string>(call, write)
    const task = mayClaim() && !earlier ? choose(call, except) : undefined
    if (!task && !earlier) {
      if (performance.now() >= endMs) break
      await nextChange(call, endMs - performance.now())
      continue
    }
    try {
      const lease = Math.max(input.lease ?? task?.leaseMs ?? 0, MIN_LEASE_MS)
      const receipt = await claim(call, write, () => ({
        task: (task as Task).id,
        leaseMs: lease === task?.leaseMs ? undefined : lease,
      }))
      return { ...receipt, term: termOf(call, receipt.task.id, receipt.entry, provisional) }
    } catch (error) {
      // Only a claim that was written and then lost is worth another try.
      if (!(error instanceof MeshError && error.written)) throw error
      lastLostMs.set(room, performance.now())
      forgetKey(call, write)
    }
  }
  throw mayClaim()
    ? new MeshError('nothing_ready', 'no task became ready to claim', 'List the tasks with: mesh tasks')
    : new MeshError('timeout', 'no majority came in reach', 'Work without one by adding --provisional.')
}

function lost({ view }: Call, task: Task): MeshError {
  const holder = leaseOf(task)?.holder
  const now = holder ? `held by ${nameOf(view, holder)} under another claim` : task.state
  return refusalError({ code: 'not_holder', message: `the claim has ended: ${task.ref} is ${now}` }, task.ref)
}

export const agentHandlers: Handlers<keyof typeof agentSpecs> = {
  'jobs.claim': (input, call) => call.presence.whileAttached(call.me.id, () => claimJob(call, input)),

  // It returns after each renewal, so a worker that hangs renews no further.
  'jobs.hold': ({ ref, claim, endsMs, provisional }, call) =>
    call.presence.whileAttached(call.me.id, async () => {
      for (;;) {
        const task = taskNamed(call.view, ref)
        const lease = leaseOf(task)
        if (lease?.claim !== claim || lease.holder !== call.me.id) throw lost(call, task)
        const term = termOf(call, task.id, claim, provisional)
        if (term.endsMs !== endsMs || call.signal?.aborted) return term
        const dueInMs = renewClaim(call.room, call.me, task.id, lease)
        if (termOf(call, task.id, claim, provisional).endsMs === endsMs) await nextChange(call, dueInMs)
      }
    }),

  'leases.tend'({ silent }, call) {
    // To look the caller up in the usual way would count as a sign of life.
    const member = call.room.memberCalled(call.name)
    const nextMs = member && !member.removed ? call.presence.tend(member, silent) : Infinity
    return { nextMs: nextMs < Infinity ? Math.ceil(nextMs) : null }
  },
}
