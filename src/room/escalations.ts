import { sha256 } from '../log/crypto.ts'
import type { EntryId } from '../log/ids.ts'
import { escalations, type Escalation } from './records.ts'
import type { State } from './state.ts'

/** From what caused it rather than from its position, so that reordering the tail keeps the id. */
export const escalationId = (kind: Escalation['kind'], subject: EntryId, cause: EntryId) =>
  sha256(`${kind}/${subject}/${cause}`).slice(0, 12)

export function escalate(state: State, cause: EntryId, escalation: Omit<Escalation, 'id'>): void {
  const { kind, subject } = escalation
  state.set(escalations, subject, { id: escalationId(kind, subject, cause), ...escalation })
}

export function resolveEscalation(state: State, subject: EntryId): void {
  if (state.get(escalations, subject)) state.set(escalations, subject, undefined)
}
