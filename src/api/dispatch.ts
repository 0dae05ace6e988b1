import { setImmediate as nextTurn } from 'node:timers/promises'
import { isDamage } from '../damage.ts'
import { MeshError } from '../errors.ts'
import { MAX_BATCH_OPERATIONS, MAX_EXPLAINED_FAILURES } from '../limits.ts'
import { Call, type Handlers } from './call.ts'
import { agentHandlers } from './handlers/agents.ts'
import { archiveHandlers } from './handlers/archive.ts'
import { attentionHandlers } from './handlers/attention.ts'
import { doctorHandlers } from './handlers/doctor.ts'
import { inviteHandlers } from './handlers/invites.ts'
import { keyHandlers } from './handlers/keys.ts'
import { logHandlers } from './handlers/log.ts'
import { memberHandlers } from './handlers/members.ts'
import { networkHandlers } from './handlers/network.ts'
import { pageHandlers } from './handlers/page.ts'
import { planAnswerHandlers } from './handlers/plan-answers.ts'
import { planGuestHandlers } from './handlers/plan-guests.ts'
import { planVerdictHandlers } from './handlers/plan-verdicts.ts'
import { planHandlers } from './handlers/plans.ts'
import { repairHandlers } from './handlers/repair.ts'
import { roomHandlers } from './handlers/rooms.ts'
import { talkHandlers } from './handlers/talk.ts'
import { taskHandlers } from './handlers/tasks.ts'
import { checkInput } from './input.ts'
import type { LocalPeer } from './local-peer.ts'
import {
  isOperation,
  operationIn,
  specOf,
  specs,
  type CallOptions,
  type Checked,
  type Operation,
  type Output,
} from './operations.ts'
import type { Outcome, Receipt } from './results.ts'
import { accessHandlers } from './handlers/access.ts'
import { editingHandlers } from './handlers/editing.ts'
import { evidenceHandlers } from './handlers/evidence.ts'
import { fileHandlers } from './handlers/files.ts'
import { transferHandlers } from './handlers/transfers.ts'

/** A batch lets the engine seal, sync and answer others after this many writes. */
const WRITES_PER_TURN = 256
const UNEXPLAINED = { message: 'too many failed to explain each', hint: 'Send it in a smaller batch.' }

const handlers: Handlers<Operation> = {
  ...taskHandlers,
  ...talkHandlers,
  ...attentionHandlers,
  ...pageHandlers,
  ...agentHandlers,
  ...logHandlers,
  ...roomHandlers,
  ...inviteHandlers,
  ...memberHandlers,
  ...keyHandlers,
  ...networkHandlers,
  ...doctorHandlers,
  ...archiveHandlers,
  ...repairHandlers,
  ...fileHandlers,
  ...transferHandlers,
  ...accessHandlers,
  ...editingHandlers,
  ...evidenceHandlers,
  ...planHandlers,
  ...planAnswerHandlers,
  ...planVerdictHandlers,
  ...planGuestHandlers,
  batch,
}

/** Runs an operation on input that nobody has checked. Its result shows nothing that a crash could take back. */
export async function dispatch<O extends Operation>(
  peer: LocalPeer,
  operation: O,
  given: unknown,
  options: CallOptions<O> & Partial<Pick<Call, 'isUnattended'>>,
  onWritten?: () => void,
): Promise<Output<O>> {
  let call: Call | undefined
  try {
    const input = checkInput(operation, given)
    if (peer.outages.retrying) await peer.outages.retrying
    call = new Call(peer, operation, input, options.signal, onWritten)
    call.isUnattended = options.isUnattended === true
    const turn = specOf(operation).writes && !call.isRoomless && call.room.turnToWrite()
    if (turn) await turn
    const output = await handlers[operation](input, call, (items) => options.onItems?.(items))
    await call.touched?.synced()
    return output
  } catch (error) {
    if (isDamage(error)) call?.touched?.engine.fail(error)
    const failure = MeshError.from(error)
    if (failure.code === 'internal') peer.log(`${operation}: ${(error as Error).stack}`)
    throw failure
  }
}

/** Each write starts once the one before is in the log, without waiting for the disk, so they share syncs and seals. */
async function batch(
  { operations, ...shared }: Checked<'batch'>,
  { peer, signal }: Call,
): Promise<Output<'batch'>> {
  if (operations.length > MAX_BATCH_OPERATIONS)
    throw new MeshError(
      'too_large',
      `one call holds at most ${MAX_BATCH_OPERATIONS} operations`,
      'Send it in parts.',
    )
  const results: Promise<Outcome<Receipt>>[] = []
  let failures = 0
  const bounded = (outcome: Outcome<Receipt>): Outcome<Receipt> =>
    outcome.ok || ++failures <= MAX_EXPLAINED_FAILURES
      ? outcome
      : { ok: false, error: { ...outcome.error, ...UNEXPLAINED } }
  for (const line of operations) {
    let isWritten = false
    let goOn: (() => void) | undefined
    const onWritten = () => {
      isWritten = true
      goOn?.()
    }
    results.push(runLine(peer, line, shared, signal, onWritten).then(bounded))
    if (!isWritten) await new Promise<void>((resolve) => (goOn = resolve))
    if (results.length % WRITES_PER_TURN === 0) await nextTurn()
  }
  return { results: await Promise.all(results) }
}

async function runLine(
  peer: LocalPeer,
  line: unknown,
  shared: object,
  signal: AbortSignal | undefined,
  onWritten: () => void,
): Promise<Outcome<Receipt>> {
  try {
    const { op, ...input } = (line ?? {}) as { op?: unknown }
    const operation = operationIn(op)
    if (!isOperation(operation) || !specOf(operation).writes) {
      const writes = Object.keys(specs).filter((name) => specOf(name as Operation).writes)
      throw new MeshError(
        'bad_input',
        `each line must be an object whose "op" names a write${typeof op === 'string' ? `, not "${op.slice(0, 64)}"` : ''}`,
        `The writes are: ${writes.join(', ')}`,
      )
    }
    return {
      ok: true,
      ...((await dispatch(peer, operation, { ...shared, ...input }, { signal }, onWritten)) as Receipt),
    }
  } catch (error) {
    return { ok: false, error: MeshError.from(error).toJSON() }
  } finally {
    onWritten()
  }
}
