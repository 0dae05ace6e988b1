import * as z from 'zod/mini'
import type { EntryId } from '../log/ids.ts'
import type { PlanRefusalCode } from './plan-refusals.ts'
import { notices, type Member, type Notice } from './records.ts'
import type { State } from './state.ts'

export type RefusalCode =
  | PlanRefusalCode
  | 'already_acked'
  | 'already_answered'
  | 'already_member'
  | 'claim_conflict'
  | 'evidence_required'
  | 'folder_changed'
  | 'grant_not_keepable'
  | 'invalid_option'
  | 'invalid_transition'
  | 'key_retired'
  | 'last_owner'
  | 'lease_expired'
  | 'name_taken'
  | 'no_voter'
  | 'not_authorized'
  | 'not_holder'
  | 'not_locked'
  | 'not_member'
  | 'path_locked'
  | 'peer_not_ready'
  | 'room_full'
  | 'stale_delivery'
  | 'task_blocked'
  | 'unknown_escalation'
  | 'unknown_grant'
  | 'unknown_name'
  | 'unknown_question'
  | 'unknown_task'

/** Why an entry is void. The code is part of the settled hash; the sentence is for people. */
export interface Refusal {
  readonly code: RefusalCode
  readonly message: string
}

export const refuse = (code: RefusalCode, message: string): Refusal => ({ code, message })

/** Where and when an entry takes effect. */
export interface Moment {
  readonly state: State
  readonly id: EntryId
  /** The entry's own time, capped by its seal's. */
  readonly timeMs: number
  /** Its place in the order, from 1. */
  readonly position: number
  readonly epoch: number
}

export interface Act extends Moment {
  readonly author: Member
}

/** A performative: the shape of its body, and its effect. A rule that refuses must have changed nothing. */
export interface Rule<Body> {
  readonly body: z.ZodMiniType<Body, Body>
  apply(body: Body, act: Act): Refusal | undefined | void
}

export type BodyOf<Shape extends z.core.$ZodLooseShape> = z.infer<z.ZodMiniObject<Shape, z.core.$strict>>

export function rule<Shape extends z.core.$ZodLooseShape>(
  shape: Shape,
  apply: Rule<BodyOf<Shape>>['apply'],
): Rule<BodyOf<Shape>> {
  return { body: z.strictObject(shape) as z.ZodMiniType as Rule<BodyOf<Shape>>['body'], apply }
}

export const text = z.string().check(z.minLength(1))

/** Tells a participant about this entry, unless it is their own: nobody wakes themselves. */
export function notify(act: Act, to: EntryId, kind: Notice['kind'], task?: EntryId): void {
  if (to !== act.author.id) notices.append(act.state, to, { kind, entry: act.id, timeMs: act.timeMs, task })
}
