import { MAX_LEASE_MS, MAX_PRIORITY } from '../../limits.ts'
import type { EntryView, TaskReceipt, TaskView } from '../results.ts'
import { LIMIT, OWN, returns, type Field, type Spec } from '../spec.ts'

const ref = {
  type: 'word',
  argument: true,
  required: true,
  help: 'the name of the task',
} as const satisfies Field
const lease = (help: string) =>
  ({ type: 'duration', range: [1, MAX_LEASE_MS], help }) as const satisfies Field
const note = { type: 'text', help: 'a note to go with it' } as const satisfies Field
const claim = {
  type: 'word',
  placeholder: 'entry',
  help: 'refuse unless the task is still under this claim, for processes that share a participant',
} as const satisfies Field
const delivery = {
  type: 'word',
  placeholder: 'entry',
  help: 'the delivery that you looked at, so that no later one is judged in its place',
} as const satisfies Field
const output = returns<TaskReceipt>()

export const taskSpecs = {
  announce: {
    help: 'Create a task that anyone can claim',
    example: 'mesh announce fix-login --body "Login fails with a + in the address" --verdict-by ann',
    input: {
      ref,
      body: { type: 'text', required: true, help: 'what is to be done' },
      verdictBy: {
        type: 'words',
        placeholder: 'names',
        help: 'participants or roles who may accept or reject (default: you)',
      },
      lease: lease('how long a claim lasts without a sign of life (default: 30m)'),
      priority: {
        type: 'integer',
        range: [-MAX_PRIORITY, MAX_PRIORITY],
        help: 'higher goes first (default: 0)',
      },
      dependsOn: {
        type: 'words',
        placeholder: 'refs',
        help: 'tasks that must be done before it can be claimed',
      },
      escalateAfter: { type: 'duration', help: 'escalate if it stays unclaimed for this long (default: 1d)' },
    },
    writes: true,
    errors: ['ref_taken', 'unknown_name', 'unknown_task'],
    tool: { without: ['escalateAfter'] },
    output,
  },
  claim: {
    help: 'Take a task under a lease; the first writer wins',
    example: 'mesh claim fix-login --lease 2h',
    input: {
      ref: { type: 'word', argument: true, help: ref.help },
      next: { type: 'flag', help: 'take the best task that is ready, and move on if another is quicker' },
      lease: lease("how long the lease lasts (default: the task's)"),
    },
    writes: true,
    contends: true,
    errors: [
      'claim_conflict',
      'invalid_transition',
      'task_blocked',
      'unknown_task',
      'lease_expired',
      'nothing_ready',
    ],
    tool: {
      advice:
        'Give `ref` or `next`. Start work only if `ok` is true. The lease renews by itself while you keep calling tools.',
    },
    output,
  },
  inform: {
    help: "Add progress or a note to a task; the holder's also extends the lease",
    example: 'mesh inform fix-login --body "Found it: the address is not escaped"',
    input: { ref, body: { type: 'text', required: true, help: 'the note; @name and @role mention' } },
    writes: true,
    errors: ['unknown_task'],
    tool: {},
    output,
  },
  renew: {
    help: 'Extend your lease on a task',
    example: 'mesh renew fix-login',
    input: { ref, lease: lease('a new length for the lease'), claim },
    writes: true,
    errors: ['not_holder', 'lease_expired', 'invalid_transition', 'unknown_task'],
    output,
  },
  release: {
    help: 'Give up a task that you hold',
    example: 'mesh release fix-login',
    input: {
      ref,
      force: { type: 'flag', help: "end someone else's lease (the announcer or an owner)" },
      body: note,
      claim,
    },
    writes: true,
    errors: ['not_holder', 'not_authorized', 'lease_expired', 'invalid_transition', 'unknown_task'],
    tool: { without: ['force', 'claim'] },
    output,
  },
  deliver: {
    help: 'Complete a task that you hold, with evidence',
    example: 'mesh deliver fix-login --file fix.patch --body "Escaped, with a test"',
    input: {
      ref,
      file: {
        type: 'paths',
        placeholder: 'path',
        help: 'files to hand over, which every member can then fetch',
      },
      dir: {
        type: 'path',
        placeholder: 'path',
        help: 'a folder whose files to hand over, less what `fs put` leaves out',
      },
      artifact: {
        type: 'word',
        placeholder: 'reference',
        help: 'a reference that the reviewer can follow, such as a commit or a URL',
      },
      body: note,
      claim,
    },
    writes: true,
    errors: ['evidence_required', 'not_holder', 'lease_expired', 'invalid_transition', 'unknown_task'],
    tool: { advice: 'Give `file`, `dir` or `artifact`.', without: ['claim'] },
    output,
  },
  accept: {
    help: 'Approve a delivery, which makes the task DONE',
    example: 'mesh accept fix-login',
    input: { ref, body: note, delivery },
    writes: true,
    signsOff: true,
    errors: ['not_authorized', 'invalid_transition', 'stale_delivery', 'unknown_task'],
    tool: { advice: 'Only if the task names you in `verdictBy`. Look at the evidence first.' },
    output,
  },
  reject: {
    help: 'Send a delivered task back to ANNOUNCED',
    example: 'mesh reject fix-login --body "It still fails with two + signs"',
    input: {
      ref,
      body: {
        type: 'text',
        placeholder: 'reason',
        required: true,
        missing: { code: 'reason_required', message: 'a rejection needs a reason' },
        help: 'why; the next holder sees it',
      },
      delivery,
    },
    writes: true,
    signsOff: true,
    errors: ['reason_required', 'not_authorized', 'invalid_transition', 'stale_delivery', 'unknown_task'],
    tool: {},
    output,
  },
  cancel: {
    help: 'End a task for good (the announcer or an owner)',
    example: 'mesh cancel fix-login --body "Fixed upstream"',
    input: { ref, body: note, own: OWN },
    writes: true,
    errors: ['not_authorized', 'invalid_transition', 'unknown_task'],
    tool: { advice: 'Here, only a task that you announced.', fixed: { own: true } },
    output,
  },
  tasks: {
    help: 'List the open tasks and the 20 that finished last',
    example: 'mesh tasks --ready',
    input: {
      state: {
        type: 'word',
        choices: ['ANNOUNCED', 'CLAIMED', 'DELIVERED', 'DONE', 'CANCELLED'],
        help: 'all tasks in this state',
      },
      mine: { type: 'flag', help: 'only those that you hold or delivered' },
      ready: { type: 'flag', help: 'only those that can be claimed now, best first' },
      all: { type: 'flag', help: 'every finished task too' },
      limit: LIMIT,
    },
    tool: { reads: true, without: ['all'] },
    output: returns<{ tasks: TaskView[]; omitted: number }>(),
  },
  show: {
    help: 'Show a task with its history',
    example: 'mesh show fix-login',
    input: { ref },
    errors: ['unknown_task'],
    tool: { reads: true },
    output: returns<{ task: TaskView & { history: EntryView[] } }>(),
  },
} as const satisfies Record<string, Spec>
