import { MAX_LIST_LENGTH } from '../limits.ts'
import { timeMs } from '../log/entry.ts'
import { entryId, listOf } from '../log/ids.ts'
import { schedule, unschedule } from './deadlines.ts'
import { resolveEscalation } from './escalations.ts'
import { finished, nameOf, questions, texts } from './records.ts'
import { audience, checkAudience, onlyAmong } from './roles.ts'
import { notify, refuse, rule, text } from './rule.ts'

export const ask = rule(
  { text, by: audience, deadlineMs: timeMs, options: listOf(text, MAX_LIST_LENGTH) },
  ({ text, ...body }, { state, id, author, position }) => {
    const refusal = checkAudience(state, body.by)
    if (refusal) return refusal
    state.set(questions, id, { ...body, id, position, asker: author.id })
    state.set(texts, id, text)
    return schedule(state, { kind: 'question', subject: id, atMs: body.deadlineMs })
  },
)

/** The first authorised answer stands, however late. */
export const answer = rule({ question: entryId, resolution: text }, ({ resolution, ...body }, act) => {
  const { state } = act
  const question = state.get(questions, body.question)
  if (!question) return refuse('unknown_question', 'its question was never asked')
  const refusal = onlyAmong(act, question.by, 'answer this question')
  if (refusal) return refusal
  if (question.answer)
    return refuse('already_answered', `${nameOf(state, question.answer.by)} has answered already`)
  if (question.options.length > 0 && !question.options.includes(resolution)) {
    return refuse('invalid_option', 'the answer is none of the options that the question offers')
  }
  state.set(questions, question.id, { ...question, answer: { entry: act.id, by: act.author.id, resolution } })
  finished.append(state, 'questions', question.id)
  unschedule(state, question.id)
  resolveEscalation(state, question.id)
  return notify(act, question.asker, 'answered')
})
