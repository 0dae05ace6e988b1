import { MeshError } from '../../errors.ts'
import { DEFAULT_LEASE_MS, DEFAULT_UNCLAIMED_MS } from '../../limits.ts'
import type { EntryId } from '../../log/ids.ts'
import { refs } from '../../room/names.ts'
import { taskIn, utteranceOf, type Body, type Kind } from '../../room/performatives.ts'
import { byPosition, histories, isFinished, tasks, type Task } from '../../room/records.ts'
import { need } from '../../room/state.ts'
import { leaseOf } from '../../room/task-state.ts'
import type { Call, Handlers } from '../call.ts'
import { audienceNamed, checkRef, mentionsIn, taskNamed } from '../lookup.ts'
import type { Checked } from '../operations.ts'
import { refusalError } from '../refusals.ts'
import type { TaskReceipt } from '../results.ts'
import type { WriteOptions } from '../spec.ts'
import type { taskSpecs } from '../specs/tasks.ts'
import { entryView, loggedIn } from '../views/entries.ts'
import { finishedIn, readyTasks, taskView } from '../views/tasks.ts'
import { doneBefore, forgetKey, outcome, receiptOf, submit, type Intent } from '../write.ts'
import { gatherEvidence } from './evidence.ts'
import { sha256 } from '../../log/crypto.ts'

async function writeOnTask<K extends Kind>(
  call: Call,
  input: WriteOptions,
  intend: () => Intent<K>,
): Promise<TaskReceipt> {
  const logged = await outcome(call, input, submit(call, input, intend))
  const { room, view } = call
  const task = need(view, tasks, taskIn(logged.entry) ?? logged.entry.id)
  return { ...receiptOf(logged), task: taskView(room, view, task) }
}

/** The task, and the claim that its holder would be acting under. */
function underClaim(call: Call, { ref, claim: meant }: { ref: string; claim?: string }) {
  const { id, lease, lapsed, ref: name } = taskNamed(call.view, ref)
  const claim = (lease ?? lapsed)?.claim
  if (meant === undefined || meant === claim) return { task: id, claim }
  throw refusalError({ code: 'not_holder', message: `${name} is no longer under that claim` }, name)
}

async function judge(call: Call, kind: 'accept' | 'reject', input: Checked<'accept'>): Promise<TaskReceipt> {
  const { ref, body, delivery: typed } = input
  const seen = typed
    ? await call.entryId(typed, 'unknown_entry', `List the deliveries with: mesh show ${ref}`)
    : undefined
  return writeOnTask(call, input, () => {
    const { id, delivery } = taskNamed(call.view, ref)
    return { kind, body: { task: id, delivery: seen ?? delivery, text: body } }
  })
}

/** The later lines of a batch do not wait for a claim to settle, and may have delivered or released it by then. */
function isEndedInBatch({ onWritten, room, view }: Call, { entry, task }: TaskReceipt): boolean {
  const endsIt = (id: EntryId) => {
    const logged = loggedIn(room, id)
    const { kind, body } = utteranceOf(logged.entry)
    return (
      !logged.refusal && (kind === 'deliver' || (kind === 'release' && !body.force)) && body.claim === entry
    )
  }
  return onWritten !== undefined && histories.from(view, task.id).some(endsIt)
}

/** A claim is only worth having while its lease is live, so one that settled too late is a failure. */
export async function claim(
  call: Call,
  input: WriteOptions,
  choose: () => Body<'claim'>,
): Promise<TaskReceipt> {
  const receipt = await writeOnTask(call, input, () => ({ kind: 'claim', body: choose() }))
  const { entry, settled, task } = receipt
  if (need(call.view, tasks, task.id).lease?.claim === entry || isEndedInBatch(call, receipt)) return receipt
  throw refusalError(
    { code: 'lease_expired', message: `the claim was recorded, but its lease on ${task.ref} has ended` },
    task.ref,
    { entry, settled },
  )
}

/** Cut off, or after losing a race, equal tasks are taken in an order of one's own, so that peers spread out. */
async function claimNext(call: Call, input: Checked<'claim'>): Promise<TaskReceipt> {
  const lost = new Set<EntryId>()
  for (;;) {
    let chosen: Task | undefined
    try {
      return await claim(call, input, () => {
        const salt = call.room.engine.canSettle && lost.size === 0 ? undefined : call.me.id
        chosen = readyTasks(call.view, salt).find(({ id }) => !lost.has(id))
        if (chosen) return { task: chosen.id, leaseMs: input.lease }
        throw new MeshError(
          'nothing_ready',
          'no task is ready to claim',
          'Block until one is with: mesh wait --tasks',
        )
      })
    } catch (error) {
      const isLost =
        error instanceof MeshError && (error.code === 'claim_conflict' || error.code === 'invalid_transition')
      if (!isLost || call.signal?.aborted) throw error
      if (chosen) lost.add(chosen.id)
      forgetKey(call, input)
    }
  }
}

export const taskHandlers: Handlers<keyof typeof taskSpecs> = {
  announce: (input, call) =>
    writeOnTask(call, input, () => {
      const { view, me } = call
      const ref = checkRef(input.ref)
      // The fold lets both of two announcements under one ref stand, but only for those made apart.
      if (view.get(refs, ref))
        throw new MeshError(
          'ref_taken',
          `there is a task ${ref} already`,
          `Choose another ref, or see it with: mesh show ${ref}`,
        )
      return {
        kind: 'announce',
        body: {
          ref,
          text: input.body,
          verdictBy: input.verdictBy ? audienceNamed(view, input.verdictBy) : { members: [me.id], roles: [] },
          leaseMs: input.lease ?? DEFAULT_LEASE_MS,
          unclaimedMs: input.escalateAfter ?? DEFAULT_UNCLAIMED_MS,
          priority: input.priority ?? 0,
          dependsOn: input.dependsOn?.map((other) => taskNamed(view, other).id) ?? [],
        },
      }
    }),

  async claim(input, call) {
    const { ref, next = false } = input
    if ((ref === undefined) !== next)
      throw new MeshError(
        'usage',
        'give either the ref of a task or --next',
        'For example: mesh claim fix-login',
      )
    await call.peer.connectivity.triedFor(call.room)
    if (ref === undefined) return claimNext(call, input)
    return claim(call, input, () => ({ task: taskNamed(call.view, ref).id, leaseMs: input.lease }))
  },

  inform: (input, call) =>
    writeOnTask(call, input, () => ({
      kind: 'inform',
      body: {
        task: taskNamed(call.view, input.ref).id,
        text: input.body,
        mentions: mentionsIn(call.view, input.body),
      },
    })),

  renew: (input, call) =>
    writeOnTask(call, input, () => ({
      kind: 'renew',
      body: { ...underClaim(call, input), leaseMs: input.lease },
    })),

  release: (input, call) =>
    writeOnTask(call, input, () => {
      const { force = false } = input
      if (force) call.requireAs()
      return { kind: 'release', body: { ...underClaim(call, input), force, text: input.body } }
    }),

  async deliver(input, call) {
    const { ref, file = [], dir, artifact, body } = input
    const hasFiles = (file.length > 0 || dir !== undefined) && !doneBefore(call, input)
    const isHolder = hasFiles && leaseOf(taskNamed(call.view, ref))?.holder === call.me.id
    // The fold refuses anyone else whatever they bring, so their files are not taken in.
    const evidence = isHolder
      ? await gatherEvidence(call, file, dir)
      : hasFiles
        ? { hash: sha256(''), size: 0 }
        : undefined
    return writeOnTask(call, input, () => ({
      kind: 'deliver',
      body: { ...underClaim(call, input), artifact, evidence, text: body },
    }))
  },

  accept: (input, call) => judge(call, 'accept', input),

  reject: (input, call) => judge(call, 'reject', input),

  cancel: (input, call) =>
    writeOnTask(call, input, () => {
      const task = taskNamed(call.view, input.ref)
      // Cancelling another's task is an owner's act.
      if (task.announcer !== call.me.id) call.actAsOwner(input, `${task.ref} was announced by someone else`)
      return { kind: 'cancel', body: { task: task.id, text: input.body } }
    }),

  tasks({ state, mine, ready, all = false, limit }, call) {
    const { room, view } = call
    const me = mine && call.me.id
    const isOpenOnly = ready || (state !== undefined && state !== 'DONE' && state !== 'CANCELLED')
    const { records, omitted } = isOpenOnly
      ? { records: [], omitted: 0 }
      : finishedIn(view, tasks, 'tasks', all || state !== undefined)
    const listed = ready ? readyTasks(view) : [...view.live(tasks), ...records].sort(byPosition)
    const matches = (task: Task) => (!state || task.state === state) && (!me || task.lease?.holder === me)
    const matching = listed.filter(matches)
    // What is finished gives way first.
    const shown =
      matching.length > (limit ?? Infinity)
        ? matching.sort((a, b) => Number(isFinished(a)) - Number(isFinished(b))).slice(0, limit)
        : matching
    return {
      tasks: shown.map((task) => taskView(room, view, task)),
      omitted: omitted + matching.length - shown.length,
    }
  },

  show({ ref }, { room, view }) {
    const task = taskNamed(view, ref)
    const history = [task.id, ...histories.from(view, task.id)].map((id) =>
      entryView(view, loggedIn(room, id)),
    )
    return { task: { ...taskView(room, view, task), history } }
  },
}
