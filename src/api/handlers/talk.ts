import { MeshError } from '../../errors.ts'
import type { EntryId } from '../../log/ids.ts'
import { authorOf } from '../../room/fold.ts'
import { byPosition, members, questions, type Question } from '../../room/records.ts'
import { need } from '../../room/state.ts'
import type { Call, Handlers } from '../call.ts'
import { audienceNamed, mentionsIn } from '../lookup.ts'
import { hintFor, refusalError } from '../refusals.ts'
import { escalationView, openEscalations, openQuestions, questionView } from '../views/attention.ts'
import { loggedIn, timeOf } from '../views/entries.ts'
import { finishedIn } from '../views/tasks.ts'
import { write } from '../write.ts'

/** A time that has passed is nearly always a slip in the date or the zone. */
export function futureTime(call: Call, time: { afterMs: number } | { atMs: number }): number {
  const { nowMs } = call.room
  if ('afterMs' in time) return nowMs + time.afterMs
  if (time.atMs > nowMs) return time.atMs
  throw new MeshError(
    'bad_time',
    `${timeOf(time.atMs)} has passed`,
    'Give a later time, or a duration such as 2h.',
  )
}

async function questionAt(call: Call, typed: string): Promise<Question> {
  const id = await call.entryId(typed, 'unknown_question', hintFor('unknown_question'))
  const question = call.view.get(questions, id)
  if (question) return question
  throw refusalError({ code: 'unknown_question', message: `${typed} is not a question` })
}

const shown = ({ room, view }: Call, id: string) => questionView(room, view, need(view, questions, id))

export const talkHandlers: Handlers<
  'post' | 'signal' | 'escalations' | 'ack' | `decide.${'ask' | 'answer' | 'list' | 'show'}`
> = {
  async post(input, call) {
    const replyTo =
      input.replyTo === undefined
        ? undefined
        : await call.entryId(input.replyTo, 'unknown_entry', 'Find it with: mesh log')
    return write(call, input, () => {
      const { room, view } = call
      const repliedTo = replyTo && view.get(members, authorOf(view, loggedIn(room, replyTo).entry))?.id
      return {
        kind: 'request',
        body: { text: input.body, replyTo, mentions: mentionsIn(view, input.body, repliedTo) },
      }
    })
  },

  async 'decide.ask'(input, call) {
    const receipt = await write(call, input, () => ({
      kind: 'decide.request',
      body: {
        text: input.question,
        by: audienceNamed(call.view, input.by),
        deadlineMs: futureTime(call, input.deadline),
        options: [...(input.option ?? [])],
      },
    }))
    const question = shown(call, receipt.entry as EntryId)
    return { ...receipt, id: question.id, question }
  },

  async 'decide.answer'(input, call) {
    const { id, options } = await questionAt(call, input.id)
    const typed = input.resolution.trim().normalize('NFC')
    const resolution =
      options.find((option) => option === typed) ??
      options.find((option) => option.toLowerCase() === typed.toLowerCase())
    const receipt = await write(call, input, () => ({
      kind: 'decide.resolve',
      body: { question: id, resolution: resolution ?? input.resolution },
    }))
    return { ...receipt, question: shown(call, id) }
  },

  'decide.list'({ all = false }, { room, view }) {
    const { records, omitted } = finishedIn(view, questions, 'questions', all)
    const listed = [...openQuestions(view), ...records].sort(byPosition)
    return { questions: listed.map((question) => questionView(room, view, question)), omitted }
  },

  'decide.show': async (input, call) => ({ question: shown(call, (await questionAt(call, input.id)).id) }),

  signal: (input, call) =>
    write(call, input, () => ({
      kind: 'signal',
      body: { condition: input.condition, auto: false, text: input.body },
    })),

  escalations: (_, { room, view }) => ({
    escalations: openEscalations(view).map((escalation) => escalationView(room, view, escalation)),
  }),

  ack: (input, call) =>
    write(call, input, () => {
      const [found, another] = openEscalations(call.view).filter(({ id }) =>
        id.startsWith(input.id.toLowerCase()),
      )
      if (found && !another) return { kind: 'escalate.ack', body: { subject: found.subject, id: found.id } }
      throw refusalError({
        code: 'unknown_escalation',
        message: `${another ? 'more than one' : 'no'} open escalation has an id that starts with ${input.id}`,
      })
    }),
}
