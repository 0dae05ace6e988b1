import * as z from 'zod/mini'
import { inWords } from '../duration.ts'
import { MAX_LIST_LENGTH, MAX_PRIORITY } from '../limits.ts'
import { timeMs } from '../log/entry.ts'
import { entryId, listOf, type EntryId } from '../log/ids.ts'
import { content } from './file-records.ts'
import { fenceAt, leaseMs } from './leases.ts'
import { ref, refs, takeName } from './names.ts'
import { dependents, isFinished, nameOf, notices, tasks, texts, type Lease, type Task } from './records.ts'
import { audience, checkAudience, isOwner, onlyAmong } from './roles.ts'
import { notify, refuse, rule, text, type Act, type BodyOf, type Refusal } from './rule.ts'
import { need } from './state.ts'
import { mention } from './talk.ts'
import { follow, leaseOf, move, reopen, save, tellLeaseEnded } from './task-state.ts'

/** A rule about one task, which the body names by the id of its announcement. */
function taskRule<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
  apply: (task: Task, body: BodyOf<Shape>, act: Act) => Refusal | undefined | void,
) {
  return rule({ ...shape, task: entryId }, (body, act) => {
    const task = act.state.get(tasks, (body as { task: EntryId }).task)
    return task
      ? apply(task, body as BodyOf<Shape>, act)
      : refuse('unknown_task', 'its task was never announced')
  })
}

const wrongState = (task: Task, deed: string) =>
  refuse('invalid_transition', `${task.ref} is ${task.state}, so it cannot be ${deed}`)

function announcerOrOwner(task: Task, { author, state }: Act, deed: string): Refusal | undefined {
  if (author.id === task.announcer || isOwner(author)) return undefined
  return refuse(
    'not_authorized',
    `only ${nameOf(state, task.announcer)}, who announced ${task.ref}, or an owner may ${deed}`,
  )
}

/**
 * The author's lease under `claim`, if it covers the entry's time. One that the room has expired since still
 * counts, as a fresh claim, as long as nothing else has happened to the task: the holder was only out of reach.
 */
function ownLease(task: Task, claim: EntryId | undefined, act: Act, deed: string): Lease | Refusal {
  const held = leaseOf(task)
  const lease = held ?? task.lapsed
  if (!lease || lease.holder !== act.author.id || lease.claim !== claim) {
    return held
      ? refuse(
          'not_holder',
          `${task.ref} is held by ${nameOf(act.state, held.holder)}${held.holder === act.author.id ? ' under another claim' : ''}`,
        )
      : wrongState(task, deed)
  }
  if (act.timeMs >= lease.endsMs) {
    return refuse(
      'lease_expired',
      `${act.author.name}'s lease on ${task.ref} ended ${inWords(act.timeMs - lease.endsMs)} earlier`,
    )
  }
  return held ?? { ...lease, endsMs: act.timeMs + lease.lengthMs, fence: fenceAt(act) }
}

/** A backdated renewal never shortens a lease. */
const extended = (lease: Lease, atMs: number): Lease => ({
  ...lease,
  endsMs: Math.max(lease.endsMs, atMs + lease.lengthMs),
})

export const announce = rule(
  {
    ref,
    text,
    verdictBy: audience,
    leaseMs,
    unclaimedMs: timeMs,
    priority: z.int().check(z.minimum(-MAX_PRIORITY), z.maximum(MAX_PRIORITY)),
    dependsOn: listOf(entryId, MAX_LIST_LENGTH),
  },
  ({ text, ...body }, { state, id, author, position, timeMs }) => {
    const dependsOn = [...new Set(body.dependsOn)]
    if (!dependsOn.every((other) => state.get(tasks, other)))
      return refuse('unknown_task', 'it depends on a task that was never announced')
    const refusal = checkAudience(state, body.verdictBy)
    if (refusal) return refusal

    const ref = takeName(state, refs, body.ref, id)
    if (ref !== body.ref) notices.append(state, author.id, { kind: 'renamed', entry: id, timeMs, task: id })
    const blockers = dependsOn
      .map((other) => need(state, tasks, other))
      .filter((other) => other.state !== 'DONE')
    const blockedBy = blockers.map((other) => other.id)
    const task: Task = {
      ...body,
      id,
      ref,
      position,
      announcer: author.id,
      dependsOn,
      blockedBy,
      state: 'ANNOUNCED',
      cause: id,
    }
    state.set(texts, id, text)
    save(state, task, timeMs)
    for (const blocker of blockers) {
      if (isFinished(blocker)) follow(task, blocker, state, timeMs)
      else dependents.append(state, blocker.id, id)
    }
    return undefined
  },
)

/** First writer wins: a live lease turns every later claim away, its holder's too. */
export const claim = taskRule({ leaseMs: z.optional(leaseMs) }, (task, body, act) => {
  const { state, timeMs } = act
  const held = leaseOf(task)
  if (held && timeMs < held.endsMs) {
    return refuse(
      'claim_conflict',
      `${nameOf(state, held.holder)} holds ${task.ref} for another ${inWords(Math.min(held.endsMs - timeMs, held.lengthMs))}`,
    )
  }
  if (!held && task.state !== 'ANNOUNCED') return wrongState(task, 'claimed')
  if (task.blockedBy.length > 0) {
    return refuse(
      'task_blocked',
      `${task.ref} waits for ${task.blockedBy.map((id) => need(state, tasks, id).ref).join(', ')}`,
    )
  }
  if (held) tellLeaseEnded(state, task, held)
  const lengthMs = body.leaseMs ?? task.leaseMs
  const lease = {
    claim: act.id,
    holder: act.author.id,
    lengthMs,
    endsMs: timeMs + lengthMs,
    fence: fenceAt(act),
  }
  return move(task, { state: 'CLAIMED', lease }, act)
})

/** Never changes the state. A sign of life from the holder extends the lease that it was written under. */
export const inform = taskRule({ text, mentions: z.optional(audience) }, (task, { mentions }, act) => {
  const { state, timeMs } = act
  const lease = leaseOf(task) ?? task.lapsed
  if (lease?.holder === act.author.id && timeMs < lease.endsMs) {
    if (task.lapsed) state.set(tasks, task.id, { ...task, lapsed: extended(lease, timeMs) })
    else save(state, { ...task, lease: extended(lease, timeMs) }, timeMs)
  }
  mention(mentions, act, task.id)
})

export const renew = taskRule(
  { claim: z.optional(entryId), leaseMs: z.optional(leaseMs) },
  (task, { claim, leaseMs }, act) => {
    const own = ownLease(task, claim, act, 'renewed')
    if ('code' in own) return own
    const lease = extended(leaseMs === undefined ? own : { ...own, lengthMs: leaseMs, endsMs: 0 }, act.timeMs)
    return task.lapsed
      ? move(task, { state: 'CLAIMED', lease }, act)
      : save(act.state, { ...task, lease }, act.timeMs)
  },
)

export const release = taskRule(
  { claim: z.optional(entryId), force: z.boolean(), text: z.optional(text) },
  (task, { claim, force }, act) => {
    if (!force) {
      const own = ownLease(task, claim, act, 'released')
      return 'code' in own ? own : reopen(task, act)
    }
    const refusal = announcerOrOwner(task, act, 'force a release')
    if (refusal) return refusal
    const held = leaseOf(task)
    if (!held) return wrongState(task, 'released')
    if (held.claim !== claim)
      return refuse('not_holder', `${task.ref} has been claimed anew by ${nameOf(act.state, held.holder)}`)
    notify(act, held.holder, 'lease_lost', task.id)
    return reopen(task, act)
  },
)

/** `evidence` lists files, whose content travels outside the log. */
export const deliver = taskRule(
  {
    claim: z.optional(entryId),
    artifact: z.optional(text),
    evidence: z.optional(content),
    text: z.optional(text),
  },
  (task, { claim, artifact, evidence }, act) => {
    if (!artifact && !evidence) return refuse('evidence_required', 'a delivery needs evidence')
    const lease = ownLease(task, claim, act, 'delivered')
    return 'code' in lease ? lease : move(task, { state: 'DELIVERED', lease, delivery: act.id }, act)
  },
)

/** A verdict judges exactly the delivery that its author saw. */
function judge(
  task: Task,
  delivery: EntryId | undefined,
  act: Act,
  verdict: 'accepted' | 'rejected',
): Refusal | undefined {
  const refusal = onlyAmong(act, task.verdictBy, `accept or reject ${task.ref}`)
  if (refusal) return refusal
  if (task.state !== 'DELIVERED' || !task.lease) return wrongState(task, verdict)
  if (task.delivery !== delivery)
    return refuse('stale_delivery', `${task.ref} now has another delivery than the one judged`)
  notify(act, task.lease.holder, verdict, task.id)
  if (verdict === 'accepted') move(task, { state: 'DONE' }, act)
  else reopen(task, act, { rejection: act.id })
  return undefined
}

export const accept = taskRule(
  { delivery: z.optional(entryId), text: z.optional(text) },
  (task, { delivery }, act) => judge(task, delivery, act, 'accepted'),
)

export const reject = taskRule({ delivery: z.optional(entryId), text }, (task, { delivery }, act) =>
  judge(task, delivery, act, 'rejected'),
)

export const cancel = taskRule({ text: z.optional(text) }, (task, _, act) => {
  const refusal = announcerOrOwner(task, act, 'cancel it')
  if (refusal) return refusal
  if (isFinished(task)) return wrongState(task, 'cancelled')
  if (task.lease) notify(act, task.lease.holder, 'lease_lost', task.id)
  return move(task, { state: 'CANCELLED', lease: undefined }, act)
})
