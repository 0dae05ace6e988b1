import * as z from 'zod/mini'
import { escalate, resolveEscalation } from './escalations.ts'
import { escalations, members } from './records.ts'
import { rule, text } from './rule.ts'
import { update } from './state.ts'
import { tasksHeldBy } from './task-state.ts'

export const signal = rule(
  { condition: z.enum(['working', 'stuck', 'gone']), auto: z.boolean(), text: z.optional(text) },
  ({ condition, auto, text }, { state, author, id, timeMs }) => {
    const unchanged = author.signal?.condition === condition
    update(state, members, author.id, {
      signal: { condition, auto, text, sinceMs: unchanged ? author.signal.sinceMs : timeMs },
    })
    for (const { id: subject } of tasksHeldBy(state, author.id)) {
      if (condition === 'working') resolveEscalation(state, subject)
      else if (!unchanged || !state.get(escalations, subject)) {
        escalate(state, id, { kind: `holder_${condition}`, subject, sinceMs: timeMs, holder: author.id })
      }
    }
  },
)
