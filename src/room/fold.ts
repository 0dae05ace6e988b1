import { present } from '../invariant.ts'
import type { Entry } from '../log/entry.ts'
import type { EntryId, PublicKey } from '../log/ids.ts'
import { expireDue } from './expiry.ts'
import { fileHistories } from './file-records.ts'
import { capLocks } from './locks.ts'
import { found } from './members.ts'
import { filesChangedBy, FOUNDING, introducedBy, ruleFor, taskIn, utteranceOf } from './performatives.ts'
import { fitsPlan } from './plan-seats.ts'
import { histories, members, notices, signingKeys, tasks } from './records.ts'
import { refuse, type Act, type Moment, type Refusal } from './rule.ts'
import { need, type State } from './state.ts'
import { capLeases } from './task-state.ts'
import { chooseVoters } from './voters.ts'

/** Where in the order an entry is folded. For the tail, the seal's time is now. */
export interface Place {
  readonly epoch: number
  readonly position: number
  readonly sealTimeMs: number
}

/** The participant behind an entry, who need not have been let in. */
export const authorOf = (state: State, { id, signer }: Entry): EntryId =>
  signer ? need(state, signingKeys, signer).member : id

/** Folds an entry if it has effect. If it has none, the state is as it was. */
export function tryEntry(
  state: State,
  entry: Entry,
  { epoch, position, sealTimeMs }: Place,
): Refusal | undefined {
  const refusal = judge(entry, {
    state,
    id: entry.id,
    epoch,
    position,
    timeMs: Math.min(entry.timeMs, sealTimeMs),
  })
  if (!refusal) record(state, entry)
  return refusal
}

/** Folds an entry of the log. A void one still stays in its task's history, and its author is told. */
export function foldEntry(state: State, entry: Entry, place: Place): Refusal | undefined {
  const refusal = tryEntry(state, entry, place)
  if (!refusal) return undefined
  const task = record(state, entry)
  const timeMs = Math.min(entry.timeMs, place.sealTimeMs)
  notices.append(state, authorOf(state, entry), {
    kind: 'void',
    entry: entry.id,
    timeMs,
    task,
    code: refusal.code,
  })
  return refusal
}

/** What time does after a seal's entries. */
export function closeSeal(
  state: State,
  timeMs: number,
  previousMs: number,
  recovery?: readonly PublicKey[],
): void {
  if (recovery) chooseVoters(state, recovery)
  if (timeMs < previousMs) for (const cap of [capLeases, capLocks]) cap(state, timeMs)
  expireDue(state, timeMs)
}

function judge(entry: Entry, moment: Moment): Refusal | undefined {
  const { state, id, epoch, position, timeMs } = moment
  const said = utteranceOf(entry)
  if (said.kind === FOUNDING) {
    found(said.body, moment)
    return undefined
  }
  const author = state.get(members, authorOf(state, entry))
  if (!author || author.removed)
    return refuse('not_member', `${author?.name ?? 'its author'} is not in the room`)
  if (author.signer !== entry.signer)
    return refuse('key_retired', `it was signed with a key that ${author.name} has replaced`)
  return tryRule(entry.kind, entry.body, { state, id, epoch, position, timeMs, author })
}

/** Applies a performative of a participant in good standing, unless it is refused. */
export const tryRule = (kind: string, body: unknown, act: Act): Refusal | undefined =>
  fitsPlan(kind, body, act) ?? present(ruleFor(kind), 'rule').apply(body, act) ?? undefined

/** What every entry leaves behind, applied or void. Returns the task that it is about. */
function record(state: State, entry: Entry): EntryId | undefined {
  const keys = introducedBy(entry)
  if (keys) {
    const member = entry.kind === 'key.rotate' ? authorOf(state, entry) : entry.id
    state.set(signingKeys, entry.id, { key: keys.key, next: keys.next, member })
  }
  for (const path of filesChangedBy(entry)) fileHistories.append(state, path, entry.id)
  const task = taskIn(entry)
  if (!task || !state.get(tasks, task)) return undefined
  histories.append(state, task, entry.id)
  return task
}
