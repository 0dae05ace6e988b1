import { MeshError } from '../../errors.ts'
import { MAX_PLAN_TEXT_LENGTH, SECOND_MS } from '../../limits.ts'
import { fromHex, type EntryId } from '../../log/ids.ts'
import { tryRule } from '../../room/fold.ts'
import type { Kind } from '../../room/performatives.ts'
import type { RefusalCode } from '../../room/rule.ts'
import { Overlay } from '../../room/state.ts'
import type { Call } from '../call.ts'
import type { OpenRoom, Patience } from '../open-room.ts'
import type { PlanReceipt } from '../plan-results.ts'
import { refusalError } from '../refusals.ts'
import type { WriteOptions } from '../spec.ts'
import { outcome, receiptOf, submit, type Intent } from '../write.ts'
import { viewIn } from './sight.ts'

/** An act is done without it, but people expect the organizer to have heard of it once the command returns. */
const COURTESY_MS = 3 * SECOND_MS

/** Waits a little for something to settle, and not at all while the organizer's peer is out of reach. */
export const briefly = (room: OpenRoom, isSettled: () => boolean, { signal }: Patience) =>
  room.until(() => isSettled() || !room.engine.canSettle, { timeoutMs: COURTESY_MS, signal })

export async function planOutcome(
  call: Call,
  input: WriteOptions & { guest?: string },
  id: EntryId,
): Promise<PlanReceipt> {
  const { room } = call
  if (!input.wait) await briefly(room, () => room.engine.replica.tail.get(id) === undefined, call)
  return { ...receiptOf(await outcome(call, input, id)), plan: viewIn(room, input.guest) }
}

export const act = <K extends Kind>(
  call: Call,
  input: WriteOptions & { guest?: string },
  intend: () => Intent<K>,
) => planOutcome(call, input, submit(call, input, intend))

/** Refuses now what the fold would, before costly or outside work. `lacking` is the refusal that this work removes. */
export function foresee<K extends Kind>(call: Call, { kind, body }: Intent<K>, lacking?: RefusalCode): void {
  const { room, me } = call
  const trial = { state: new Overlay(call.view), id: room.id, epoch: 0, position: 0, timeMs: room.nowMs }
  const refusal = tryRule(kind, body, { ...trial, author: me })
  if (refusal && refusal.code !== lacking) throw refusalError(refusal)
}

export function bytesIn(hex: unknown, what: string): Uint8Array {
  const bytes = typeof hex === 'string' ? fromHex(hex) : undefined
  if (bytes && bytes.length * 2 === (hex as string).length) return bytes
  throw new MeshError('bad_input', `${what} must be in hex`, 'See docs/plans.md for what a program sends.')
}

export function checkPlanText(typed: string, what: string): string {
  if (typed.length <= MAX_PLAN_TEXT_LENGTH) return typed
  throw new MeshError('too_large', `${what} holds at most ${MAX_PLAN_TEXT_LENGTH} characters`, 'Shorten it.')
}
