import {
  byPosition,
  escalations,
  nameOf,
  questions,
  tasks,
  texts,
  type Escalation,
  type Question,
} from '../../room/records.ts'
import { need, type State } from '../../room/state.ts'
import type { OpenRoom } from '../open-room.ts'
import type { EscalationView, QuestionView } from '../results.ts'
import { namesOf, shortId, timeOf } from './entries.ts'

export const openQuestions = (state: State) => state.live(questions).sort(byPosition)

export function questionView(room: OpenRoom, state: State, question: Question): QuestionView {
  const { id, answer, deadlineMs } = question
  const settled = room.settled.get(questions, id)
  return {
    id: shortId(id),
    question: need(state, texts, id),
    asker: nameOf(state, question.asker),
    by: namesOf(state, question.by),
    options: [...question.options],
    deadline: timeOf(deadlineMs),
    state: answer ? 'answered' : room.nowMs < deadlineMs ? 'open' : 'overdue',
    resolution: answer?.resolution ?? null,
    answeredBy: answer ? nameOf(state, answer.by) : null,
    settled: settled !== undefined && settled.answer?.entry === answer?.entry,
  }
}

export const openEscalations = (state: State) => state.live(escalations).sort((a, b) => a.sinceMs - b.sinceMs)

export function escalationView(room: OpenRoom, state: State, escalation: Escalation): EscalationView {
  const { id, kind, subject, ackedBy } = escalation
  const ref = state.get(tasks, subject)?.ref ?? null
  const holder = escalation.holder && nameOf(state, escalation.holder)
  const settled = room.settled.get(escalations, subject)
  const messages: Record<Escalation['kind'], string> = {
    lease_expired: `${holder}'s lease on ${ref} expired`,
    unclaimed: `nobody has claimed ${ref}`,
    dependency_cancelled: `${ref} depends on a task that was cancelled`,
    question_overdue: `question ${shortId(subject)} is overdue`,
    holder_stuck: `${holder} is stuck on ${ref}`,
    holder_gone: `${holder} is gone, and holds ${ref}`,
  }
  return {
    id,
    kind,
    message: messages[kind],
    task: ref,
    question: ref === null ? shortId(subject) : null,
    since: timeOf(escalation.sinceMs),
    ackedBy: ackedBy ? nameOf(state, ackedBy) : null,
    settled: settled?.id === id && settled.ackedBy === ackedBy,
  }
}
