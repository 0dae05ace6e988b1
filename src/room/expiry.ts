import * as z from 'zod/mini'
import { entryId } from '../log/ids.ts'
import { dueBy, keyOf, unschedule } from './deadlines.ts'
import { escalate } from './escalations.ts'
import { expireLock } from './locks.ts'
import { endPlan } from './plan-records.ts'
import { deadlines, escalations, nameOf, tasks, type Deadline } from './records.ts'
import { dropRole } from './roles.ts'
import { refuse, rule } from './rule.ts'
import { need, Overlay, update, type State } from './state.ts'
import { onTaskDeadline } from './task-state.ts'

function expire(state: State, deadline: Deadline): void {
  const { subject, atMs } = deadline
  unschedule(state, keyOf(deadline))
  if (deadline.kind === 'role') dropRole(state, subject, deadline.role)
  else if (deadline.kind === 'lock') expireLock(state, deadline.path)
  else if (deadline.kind === 'plan') endPlan(state, 'closed', { reason: 'expired' }, atMs)
  else if (deadline.kind === 'task') onTaskDeadline(state, need(state, tasks, subject), atMs)
  else escalate(state, subject, { kind: 'question_overdue', subject, sinceMs: atMs })
}

/** One deadline can set the next: a lease that ended long ago leaves a task unclaimed for too long. */
export function expireDue(state: State, timeMs: number): void {
  for (let due = dueBy(state, timeMs); due.length > 0; due = dueBy(state, timeMs)) {
    for (const deadline of due) expire(state, deadline)
  }
}

function expireSubject(state: State, subject: string, timeMs: number): void {
  for (
    let next = state.get(deadlines, subject);
    next && next.atMs <= timeMs;
    next = state.get(deadlines, subject)
  ) {
    expire(state, next)
  }
}

/** Its author may have seen an escalation that is due but that no seal has raised yet, so it raises that first. */
export const ack = rule(
  { subject: entryId, id: z.string() },
  ({ subject, id }, { state, author, timeMs }) => {
    const trial = new Overlay(state)
    expireSubject(trial, subject, timeMs)
    const escalation = trial.get(escalations, subject)
    if (escalation?.id !== id) return refuse('unknown_escalation', 'that escalation is not open')
    if (escalation.ackedBy)
      return refuse('already_acked', `${nameOf(state, escalation.ackedBy)} has taken that escalation`)
    expireSubject(state, subject, timeMs)
    return update(state, escalations, subject, { ackedBy: author.id })
  },
)
