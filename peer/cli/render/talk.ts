import type { InboxItem, QuestionView } from '../../../src/api/results.ts'
import type { talkSpecs } from '../../../src/api/specs/talk.ts'
import {
  bold,
  clock,
  counted,
  cyan,
  dim,
  excerpt,
  facts,
  green,
  provisional,
  quoted,
  red,
  relative,
  safe,
  section,
  table,
  told,
} from '../terminal.ts'
import type { Renderers } from './renderer.ts'
import { findingLines, settlingLine } from './setup.ts'
import { taskTable } from './tasks.ts'

const COLOURS = { open: cyan, overdue: red, answered: green }

const questionTable = (questions: readonly QuestionView[]) =>
  table(
    questions.map(({ id, state, settled, by, deadline, question, resolution }) => [
      id,
      COLOURS[state](state),
      provisional(settled),
      by.join(','),
      resolution === null ? relative(deadline) : '',
      excerpt(question),
      excerpt(resolution ?? '', 30),
    ]),
    ['ID', 'STATE', '', 'BY', 'DEADLINE', 'QUESTION', 'ANSWER'],
  )

const itemLines = (items: readonly InboxItem[], isBrief = false) =>
  items.flatMap(({ message, time, settled, body, hint }) => [
    `${told(bold(safe(message)), settled)}  ${dim(relative(time))}`,
    ...(body ? quoted(isBrief ? excerpt(body, 100) : body) : []),
    ...(hint ? [`  ${dim(hint)}`] : []),
  ])

const shortened = (title: string, lines: readonly string[], omitted: number, command: string) =>
  section(title, lines, omitted > 0 ? `and ${omitted} more: ${command}` : undefined)

export const talkRenderers: Renderers<Exclude<keyof typeof talkSpecs, 'batch'>> = {
  post: ({ entry, settled }) => [told(`Posted ${entry.slice(0, 8)}`, settled)],
  'decide.ask': ({ question, settled }) => [
    told(
      `Asked ${question.by.join(' or ')} question ${bold(question.id)}, due ${relative(question.deadline)}`,
      settled,
    ),
  ],
  'decide.answer': ({ question, settled }) => [told(`Answered question ${bold(question.id)}`, settled)],
  'decide.list': ({ questions, omitted }) => [
    ...(questions.length > 0 ? questionTable(questions) : ['No questions. Ask one with: mesh decide ask']),
    ...(omitted > 0
      ? [dim(`${counted(omitted, 'earlier question')} left out. List all with: mesh decide list --all`)]
      : []),
  ],
  'decide.show': ({ question }) => [
    told(`${bold(question.id)}  ${COLOURS[question.state](question.state)}`, question.settled),
    ...quoted(question.question),
    '',
    ...facts([
      ['asked by', question.asker],
      ['answer by', question.by.join(' or ')],
      ['deadline', `${clock(question.deadline)}, ${relative(question.deadline)}`],
      ['options', question.options.map(safe).join(' / ')],
    ]),
    ...(question.resolution === null
      ? []
      : ['', `${question.answeredBy} answered:`, ...quoted(question.resolution)]),
  ],
  signal: ({ settled }) => [told('Signalled', settled)],
  escalations: ({ escalations }) =>
    escalations.length === 0
      ? ['Nothing is escalated.']
      : table(
          escalations.map(({ id, message, since, ackedBy, settled }) => [
            id,
            message,
            relative(since),
            ackedBy ?? '',
            provisional(settled),
          ]),
          ['ID', 'WHAT', 'SINCE', 'TAKEN BY', ''],
        ),
  ack: ({ settled }) => [told('The escalation is yours', settled)],
  inbox: ({ items }) =>
    items.length > 0 ? itemLines(items) : ['Nothing new. See what is still due from you with: mesh brief'],
  wait: ({ items, ready }) => [
    ...itemLines(items),
    ...(ready > 0
      ? [`${counted(ready, 'task is', 'tasks are')} ready. Take one with: mesh claim --next`]
      : []),
  ],
  brief: ({ me, status, holding, delivered, asked, inbox, ready, omitted }) => {
    const sections = [
      ...shortened(
        'You hold',
        holding.length > 0
          ? [...taskTable(holding), dim('Next: mesh inform, renew, deliver or release <ref>')]
          : [],
        omitted.holding,
        'mesh tasks --mine',
      ),
      ...shortened('For you', itemLines(inbox, true), omitted.inbox, 'mesh inbox'),
      ...shortened(
        'Your deliveries that await a verdict',
        delivered.length > 0 ? taskTable(delivered) : [],
        omitted.delivered,
        'mesh tasks --mine',
      ),
      ...shortened(
        'Your open questions',
        asked.length > 0 ? questionTable(asked) : [],
        omitted.asked,
        'mesh decide list',
      ),
      ...shortened(
        'Ready to claim',
        ready.length > 0 ? [...taskTable(ready), dim('Next: mesh claim --next')] : [],
        omitted.ready,
        'mesh tasks --ready',
      ),
    ]
    return [
      `You are ${bold(me.name)}${me.roles.length > 0 ? ` (${me.roles.join(', ')})` : ''} in ${bold(status.room)}: ${settlingLine(status)}`,
      ...findingLines(status.notes.filter(({ code }) => code !== 'one_voter')),
      ...(sections.length > 0
        ? sections
        : ['', 'Nothing needs you. Block until something does with: mesh wait --tasks']),
    ]
  },
  log: () => [],
}
