import type {
  EscalationView,
  InboxItem,
  LogItem,
  MemberView,
  Outcome,
  QuestionView,
  Receipt,
  Status,
  TaskView,
} from '../results.ts'
import { LIMIT, returns, type Field, type Spec } from '../spec.ts'
import { INSTEAD_A_PLAN } from './plans.ts'

const question = {
  type: 'word',
  argument: true,
  required: true,
  help: "the question's id, or the start of it",
} as const satisfies Field

export const talkSpecs = {
  post: {
    help: 'Put a request or message in the feed',
    example: 'mesh post "@bob can you look at the build?"',
    input: {
      body: {
        type: 'text',
        placeholder: 'text',
        argument: true,
        required: true,
        help: 'the message; @name and @role mention',
      },
      replyTo: {
        type: 'word',
        placeholder: 'entry',
        help: 'the entry that it answers, whose author is told',
      },
    },
    writes: true,
    errors: ['unknown_entry'],
    tool: {},
    output: returns<Receipt>(),
  },
  'decide.ask': {
    help: 'Ask a question, and name who may answer and by when',
    example: 'mesh decide ask "Ship on Friday?" --by ann,owner --deadline 2h --option yes --option no',
    input: {
      question: { type: 'text', argument: true, required: true, help: 'the question' },
      by: {
        type: 'words',
        placeholder: 'names',
        required: true,
        help: 'participants or roles who may answer',
      },
      deadline: {
        type: 'time',
        required: true,
        help: 'when it escalates; it can still be answered after that',
      },
      option: { type: 'texts', help: 'an answer to choose from; repeat for each' },
    },
    writes: true,
    errors: ['unknown_name'],
    tool: { advice: 'The answer comes through `wait`.' },
    output: returns<Receipt & { id: string; question: QuestionView }>(),
  },
  'decide.answer': {
    help: 'Answer a question; the first authorised answer stands',
    example: 'mesh decide answer 3fa85f64 --resolution yes',
    input: { id: question, resolution: { type: 'text', required: true, help: 'the answer' } },
    writes: true,
    signsOff: true,
    errors: ['not_authorized', 'already_answered', 'invalid_option', 'unknown_question'],
    tool: {},
    output: returns<Receipt & { question: QuestionView }>(),
  },
  'decide.list': {
    help: 'List the open questions and the 20 that were answered last',
    example: 'mesh decide list',
    input: { all: { type: 'flag', help: 'every answered question too' } },
    output: returns<{ questions: QuestionView[]; omitted: number }>(),
  },
  'decide.show': {
    help: 'Show a question and its answer',
    example: 'mesh decide show 3fa85f64',
    input: { id: question },
    errors: ['unknown_question'],
    output: returns<{ question: QuestionView }>(),
  },
  signal: {
    help: 'Say that you are working, stuck or gone; meshl also does so by itself',
    example: 'mesh signal stuck --body "I need the staging password"',
    input: {
      condition: {
        type: 'word',
        argument: true,
        required: true,
        choices: ['working', 'stuck', 'gone'],
        help: 'your condition',
      },
      body: { type: 'text', help: 'why' },
    },
    writes: true,
    tool: {},
    output: returns<Receipt>(),
  },
  escalations: {
    help: 'List what the room has escalated',
    example: 'mesh escalations',
    input: {},
    output: returns<{ escalations: EscalationView[] }>(),
  },
  ack: {
    help: 'Take an escalation, so that others know it is being handled',
    example: 'mesh ack 9b1deb4d3b7d',
    input: {
      id: { type: 'word', argument: true, required: true, help: "the escalation's id, or the start of it" },
    },
    writes: true,
    errors: ['already_acked', 'unknown_escalation'],
    output: returns<Receipt>(),
  },
  inbox: {
    help: 'Show what is new for you',
    example: 'mesh inbox --mark',
    input: { mark: { type: 'flag', help: 'mark what is shown as read' }, limit: LIMIT },
    output: returns<{ items: InboxItem[] }>(),
  },
  wait: {
    help: 'Block until your inbox has something unread',
    example: 'mesh wait --mark --timeout 10m',
    input: {
      timeout: { type: 'duration', help: 'give up after this long' },
      mark: { type: 'flag', help: 'mark what is shown as read' },
      tasks: { type: 'flag', help: 'also return when a task is ready to claim' },
      limit: LIMIT,
    },
    errors: ['timeout'],
    tool: {
      advice:
        'Mentions, verdicts, questions, answers and lost leases come this way, each once. Use it instead of polling.',
      fixed: { mark: true },
    },
    output: returns<{ items: InboxItem[]; ready: number }>(),
  },
  brief: {
    help: 'One screen with who you are, what you hold and what needs you',
    example: 'mesh brief --as builder',
    input: {},
    tool: { advice: 'Call it first.', reads: true },
    output: returns<{
      me: MemberView
      status: Status
      holding: TaskView[]
      delivered: TaskView[]
      asked: QuestionView[]
      /** Verdicts, answers and escalations that are due from you, read or not, and your unread news. */
      inbox: InboxItem[]
      ready: TaskView[]
      /** How many more there are of each. */
      omitted: Record<'holding' | 'delivered' | 'asked' | 'inbox' | 'ready', number>
    }>(),
  },
  log: {
    help: 'Print the entries in order, settled ones first',
    example: 'mesh log -f --last 20',
    input: {
      follow: {
        type: 'flag',
        short: 'f',
        help: 'keep printing; an entry shown as provisional comes again once settled',
      },
      plan: INSTEAD_A_PLAN,
      since: { type: 'word', placeholder: 'cursor', help: 'go on from the line that had this cursor' },
      last: {
        type: 'integer',
        short: 'n',
        range: [0, Number.MAX_SAFE_INTEGER],
        help: 'start this many entries from the end',
      },
    },
    streams: true,
    output: returns<object, LogItem>(),
  },
  batch: {
    help: 'Run many writes: one JSON object a line on standard input, one result a line out',
    example: `echo '{"op":"post","body":"hello"}' | mesh batch`,
    input: {
      operations: { type: 'objects', required: true, help: 'each names its `op` beside its fields' },
      wait: { type: 'flag', help: 'return only once every entry is settled' },
      timeout: { type: 'duration', help: 'stop waiting after this long' },
    },
    output: returns<{ results: Outcome<Receipt>[] }>(),
  },
} as const satisfies Record<string, Spec>
