import type { Logged } from '../engine/ledger.ts'
import type { Author } from '../engine/replica.ts'
import { entryTooLarge, MeshError } from '../errors.ts'
import { present } from '../invariant.ts'
import { SECOND_MS } from '../limits.ts'
import { sha256 } from '../log/crypto.ts'
import type { Draft } from '../log/entry.ts'
import type { EntryId } from '../log/ids.ts'
import { taskIn, type Body, type Kind } from '../room/performatives.ts'
import { tasks } from '../room/records.ts'
import type { Refusal } from '../room/rule.ts'
import type { Call } from './call.ts'
import { specOf } from './operations.ts'
import { hintFor } from './refusals.ts'
import type { Receipt } from './results.ts'
import type { WriteOptions } from './spec.ts'
import { isTaskSettled } from './views/tasks.ts'

/** A claim waits this long for a majority that seems to be in reach. */
const CONTEND_MS = 10 * SECOND_MS

/** After these a participant is at work again, whatever it said of itself before. */
const MOVING_ON: readonly Kind[] = ['claim', 'deliver', 'release']

export interface Intent<K extends Kind> {
  readonly kind: K
  readonly body: Body<K>
  /** If not the calling participant with its current key. */
  readonly author?: Author
  /** It must not leave this machine before what was journalled with it is on disk. */
  readonly holdBack?: boolean
}

/** What a retry key stands for. */
interface Keyed<Result> {
  readonly result: Result
  readonly input: string
}

export function authorOf(call: Call): Author {
  const { me } = call
  const author = call.room.authorFor(me)
  if (author) return author
  const hint =
    'It was rotated in another copy of this home. Use that copy, or have an owner remove and invite you again.'
  throw new MeshError('key_missing', `this home does not have ${me.name}'s current key`, hint)
}

/** What an earlier call with the same key came to. */
export function doneBefore<Result>(call: Call, input: WriteOptions): Result | undefined {
  const { room } = call
  const keyed = keyOf(call, input)
  const earlier = keyed && room.recall<Keyed<Result>>(keyed.name)
  if (!earlier || earlier.input === keyed.input) return earlier?.result
  throw new MeshError(
    'key_reused',
    `the key ${input.key} was used for a different command`,
    'Give each write a key of its own.',
  )
}

function noteDone<Result>(call: Call, input: WriteOptions, result: Result): void {
  const keyed = keyOf(call, input)
  if (keyed) call.room.remember(keyed.name, { result, input: keyed.input } satisfies Keyed<Result>)
}

/** For a command that writes any number of entries, and that is safe to run again when it was cut short. */
export async function onceForKey<Result>(
  call: Call,
  input: WriteOptions,
  run: () => Promise<Result>,
): Promise<Result> {
  const result = doneBefore<Result>(call, input) ?? (await run())
  noteDone(call, input, result)
  return result
}

/** Writes the entry, or finds the one that an earlier call with the same key wrote. A void one is not written. */
export function submit<K extends Kind>(call: Call, input: WriteOptions, intend: () => Intent<K>): EntryId {
  const { room } = call
  const earlier = doneBefore<EntryId>(call, input)
  if (earlier) return earlier

  const { kind, body, author, holdBack = input.key !== undefined } = intend()
  const { me } = call
  const isAwaited = input.wait || specOf(call.operation).contends
  const written = room.engine.write(
    author ?? authorOf(call),
    kind,
    body,
    holdBack ? 'afterSync' : isAwaited ? 'now' : 'batched',
  )
  if ('refusal' in written) throw errorFor(call, written.refusal, { body })
  if ('invalid' in written) {
    throw written.invalid === 'too_large'
      ? entryTooLarge()
      : new MeshError(
          'bad_input',
          `that does not make a valid ${kind} entry`,
          'Check the input against --help.',
        )
  }
  noteDone(call, input, written.entry.id)
  if (kind !== 'signal') call.presence.active(me.id, MOVING_ON.includes(kind))
  return written.entry.id
}

/** Makes a retry with the key write anew, after its entry turned out void and another is to take its place. */
export function forgetKey(call: Call, input: WriteOptions): void {
  const keyed = keyOf(call, input)
  if (keyed) call.room.remember(keyed.name, undefined)
}

/** Waits until the entry is on disk and, where asked, settled. Throws if it is void by then. */
export async function outcome(call: Call, input: WriteOptions, id: EntryId): Promise<Logged> {
  const { room, signal } = call
  const { engine } = room
  call.onWritten?.()
  const isSettled = () => engine.replica.tail.get(id) === undefined
  if (input.wait) await room.until(isSettled, { timeoutMs: input.timeout, signal })
  else if (specOf(call.operation).contends) {
    await room.until(() => isSettled() || !engine.canSettle, {
      timeoutMs: input.timeout ?? CONTEND_MS,
      signal,
    })
  }
  await room.synced()
  const logged = present(engine.replica.find(id, room.nowMs), 'an entry that was written')
  if (logged.refusal) throw errorFor(call, logged.refusal, logged.entry, receiptOf(logged))
  return logged
}

export const receiptOf = ({ entry, seal }: Logged): Receipt => ({
  entry: entry.id,
  settled: seal !== undefined,
})

export async function write<K extends Kind>(
  call: Call,
  input: WriteOptions,
  intend: () => Intent<K>,
): Promise<Receipt> {
  return receiptOf(await outcome(call, input, submit(call, input, intend)))
}

function keyOf(call: Call, options: WriteOptions) {
  if (options.key === undefined) return undefined
  const { key, wait: _wait, timeout: _timeout, ...input } = options
  const fields = Object.entries(input).filter(([name]) => name !== 'as' && name !== 'room')
  const sorted = fields.sort(([a], [b]) => a.localeCompare(b, 'en'))
  return {
    name: `key/${sha256(`${call.name}/${key}`)}`,
    input: sha256(JSON.stringify([call.operation, sorted])),
  }
}

function errorFor(call: Call, refusal: Refusal, entry: Pick<Draft, 'body'>, written?: Receipt): MeshError {
  const id = taskIn(entry as Draft)
  const task = id && call.view.get(tasks, id)
  const isFinal =
    written?.settled ?? (!task || refusal.code === 'not_authorized' || isTaskSettled(call.room, task))
  const message = refusal.message + (isFinal ? '' : ' (provisional)')
  const isOwn = refusal.code === 'claim_conflict' && task && task.lease?.holder === call.member?.id
  const hint = isOwn
    ? `You hold it already. Extend the lease with: mesh renew ${task.ref}`
    : hintFor(
        call.operation === 'fs.unlock' && refusal.code === 'not_holder' ? 'path_locked' : refusal.code,
        task?.ref,
      )
  return new MeshError(refusal.code, message, hint, written)
}
