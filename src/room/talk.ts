import * as z from 'zod/mini'
import { entryId, type EntryId } from '../log/ids.ts'
import type { Audience } from './records.ts'
import { audience, isAmong, presentMembers } from './roles.ts'
import { notify, rule, text, type Act } from './rule.ts'

export function mention(mentions: Audience | undefined, act: Act, task?: EntryId): void {
  if (!mentions) return
  for (const member of presentMembers(act.state)) {
    if (isAmong(member, mentions, act.timeMs)) notify(act, member.id, 'mention', task)
  }
}

export const request = rule(
  { text, replyTo: z.optional(entryId), mentions: z.optional(audience) },
  (body, act) => mention(body.mentions, act),
)
