import type { EntryView, TaskReceipt, TaskView } from '../../../src/api/results.ts'
import type { taskSpecs } from '../../../src/api/specs/tasks.ts'
import {
  blue,
  bold,
  clock,
  counted,
  cyan,
  dim,
  excerpt,
  facts,
  green,
  padded,
  provisional,
  quoted,
  red,
  relative,
  safe,
  table,
  told,
  yellow,
} from '../terminal.ts'
import type { Renderers } from './renderer.ts'

const COLOURS = { ANNOUNCED: cyan, CLAIMED: yellow, DELIVERED: blue, DONE: green, CANCELLED: dim }
const stateOf = ({ state }: TaskView) => COLOURS[state](state)

/** One line of the feed. Its columns have fixed widths, since lines come one at a time. */
export function entryLine(view: EntryView, withTask = true): string {
  const { entry, time, author, performative, task, detail, artifact, body, replyTo } = view
  const said = [
    withTask && task && bold(task),
    replyTo && dim(`re ${replyTo.slice(0, 8)}`),
    view.hasFiles && 'with files',
    ...[view.path, detail, artifact, body?.trimEnd()].map((text) => text && safe(text)),
  ]
  const marks = [
    provisional(view.settled),
    view.void && red(`void: ${view.void.code}`),
    view.late && red('late'),
  ].filter(Boolean)
  // The marks go before the text, where the text cannot imitate their absence.
  const columns = [
    dim(clock(time)),
    dim(entry.slice(0, 8)),
    padded(author, 8),
    padded(cyan(performative), 14),
    marks.length > 0 && `[${marks.join(', ')}]`,
    ...said,
  ]
  return columns.filter(Boolean).join('  ').trimEnd()
}

export function taskTable(tasks: readonly TaskView[]): string[] {
  const rows = tasks.map((task) => [
    bold(task.ref),
    stateOf(task),
    provisional(task.settled),
    task.holder ?? '',
    task.leaseEnds ? relative(task.leaseEnds) : '',
    task.priority === 0 ? '' : String(task.priority),
    task.blockedBy.join(','),
    excerpt(task.body),
  ])
  return table(rows, ['TASK', 'STATE', '', 'HOLDER', 'LEASE ENDS', 'PRIORITY', 'WAITS FOR', 'BODY'])
}

const rejectionOf = ({ rejection, state }: TaskView) =>
  rejection && state !== 'DONE' && state !== 'CANCELLED'
    ? ['', `${rejection.author} rejected the last delivery:`, ...quoted(rejection.body ?? '')]
    : []

const deed =
  (verb: string) =>
  ({ task, settled }: TaskReceipt) => [
    told(`${verb} ${bold(task.ref)}, which is now ${stateOf(task)}`, settled),
  ]

const leaseOf = ({ leaseEnds }: TaskView) => (leaseEnds ? `; the lease ends ${relative(leaseEnds)}` : '')

export const taskRenderers: Renderers<keyof typeof taskSpecs> = {
  announce: ({ task, settled }) => [
    told(`Announced ${bold(task.ref)}; verdict by ${task.verdictBy.join(' or ')}`, settled),
  ],
  claim: ({ task, settled }) => [
    told(
      `${task.holder} holds ${bold(task.ref)}${task.fence === null ? '' : ` with fence ${task.fence}`}${leaseOf(task)}`,
      settled,
    ),
    ...(settled
      ? []
      : ['No majority has settled this claim, so another may still win. Check with: mesh show ' + task.ref]),
    ...quoted(task.body),
    ...rejectionOf(task),
  ],
  inform: ({ task, settled }) => [told(`Noted on ${bold(task.ref)}${leaseOf(task)}`, settled)],
  renew: ({ task, settled }) => [told(`Renewed ${bold(task.ref)}${leaseOf(task)}`, settled)],
  release: deed('Released'),
  deliver: ({ task, settled }) => [
    told(`Delivered ${bold(task.ref)}; verdict by ${task.verdictBy.join(' or ')}`, settled),
  ],
  accept: deed('Accepted'),
  reject: deed('Rejected'),
  cancel: ({ task, settled }) => [told(`Cancelled ${bold(task.ref)}`, settled)],
  tasks: ({ tasks, omitted }) => [
    ...(tasks.length > 0
      ? taskTable(tasks)
      : ['No tasks to show. Announce one with: mesh announce <ref> --body <text>']),
    ...(omitted > 0
      ? [dim(`${counted(omitted, 'more task')} left out. List all with: mesh tasks --all`)]
      : []),
  ],
  show: ({ task }) => [
    told(`${bold(task.ref)}  ${stateOf(task)}`, task.settled),
    ...quoted(task.body),
    '',
    ...facts([
      ['announced by', task.announcer],
      ['verdict by', task.verdictBy.join(' or ')],
      ['priority', task.priority !== 0 && String(task.priority)],
      [
        'depends on',
        task.dependsOn.map((ref) => (task.blockedBy.includes(ref) ? `${ref} (not done)` : ref)).join(', '),
      ],
      ['holder', task.holder],
      ['lease ends', task.leaseEnds && `${clock(task.leaseEnds)}, ${relative(task.leaseEnds)}`],
      ['fence', task.fence !== null && String(task.fence)],
      ['evidence', task.delivery?.artifact && safe(task.delivery.artifact)],
      ['files', task.delivery?.hasFiles && `mesh fetch ${task.ref}`],
    ]),
    ...rejectionOf(task),
    '',
    ...task.history.map((entry) =>
      entryLine(entry.performative === 'announce' ? { ...entry, body: undefined } : entry, false),
    ),
  ],
}
