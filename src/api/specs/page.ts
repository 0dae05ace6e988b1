import type { PlanSummary, PlanView } from '../plan-results.ts'
import type {
  EscalationView,
  FileView,
  InboxItem,
  QuestionView,
  RoomView,
  Status,
  TaskView,
} from '../results.ts'
import { returns, type Field, type Fields, type Spec } from '../spec.ts'
import { WHICH_PLAN } from './plans.ts'

export interface PageLink {
  url: string
  /** The same link at this machine's other addresses. */
  otherUrls: string[]
  /** From this machine alone, from its networks, or through whatever serves `--url`. */
  reach: 'machine' | 'network' | 'proxy'
}

/** The first of a list, and how long all of it is. */
export interface Some<T> {
  shown: T[]
  total: number
}

export const COLUMNS = ['open', 'claimed', 'delivered', 'finished'] as const
export type Column = (typeof COLUMNS)[number]
export const CARDS_AT_ONCE = 30

export interface Needs {
  plans: Some<PlanSummary>
  verdicts: Some<TaskView>
  questions: Some<QuestionView>
  escalations: Some<EscalationView>
  news: Some<InboxItem>
}

/** With what holds for any of the files under it, or for `private` and `settled`, for all. */
export interface FolderView extends Pick<FileView, 'path' | 'lockedBy' | 'private' | 'settled'> {
  files: number
  states: FileView['state'][]
}

const whereServed = {
  listen: {
    type: 'word',
    placeholder: 'address',
    help: 'HOST:PORT to serve it at from now on (default: loopback)',
  },
  url: {
    type: 'word',
    placeholder: 'origin',
    help: 'the address of your own proxy or tunnel in front of it, such as https://mesh.example.org',
  },
} as const satisfies Fields

const skipped = { type: 'integer', help: 'how many of this column to skip' } as const satisfies Field
const delivery = {
  type: 'word',
  required: true,
  placeholder: 'entry',
  help: 'the id of a delivery',
} as const satisfies Field

export const guestLinkSpecs = {
  'plan.guest': {
    help: 'Give a link on which someone with only a browser answers, approves and gets the event',
    example: 'mesh plan guest dee --listen 0.0.0.0:4782',
    input: {
      name: {
        type: 'word',
        argument: true,
        required: true,
        help: 'the guest; the same name gives the same link',
      },
      ...whereServed,
      plan: WHICH_PLAN,
    },
    errors: ['plan_started', 'plan_full', 'bad_name', 'bad_address', 'cannot_listen'],
    output: returns<PageLink & { name: string; plan: PlanView }>(),
  },
} as const satisfies Record<string, Spec>

export const pageSpecs = {
  ui: {
    help: 'Give the link to a live page with the board, what needs you, the feed, files and plans',
    example: 'mesh ui',
    input: {
      ...whereServed,
      stop: { type: 'flag', help: 'stop serving the page, and end every link to it' },
      stopGuests: { type: 'flag', help: 'do that for the links from `mesh plan guest`' },
    },
    errors: ['bad_address', 'cannot_listen'],
    output: returns<(PageLink & { name: string }) | { url: null; stopped: string[] }>(),
  },
  'page.overview': {
    help: 'Give what the frame of the page shows',
    example: '{"op":"page.overview"}',
    input: {},
    forPrograms: true,
    output: returns<{
      name: string
      rooms: RoomView[]
      /** Null for a home that is in no room. */
      status: Status | null
      needs: number
      /** By the room's clock, which is the one that ends leases. */
      nowMs: number
    }>(),
  },
  'page.board': {
    help: `List ${CARDS_AT_ONCE} tasks of each column of the board, with the start of their texts`,
    example: '{"op":"page.board","input":{"search":"login","open":30}}',
    input: {
      search: { type: 'text', help: 'only tasks whose ref, holder or body has all of these words' },
      mine: { type: 'flag', help: 'only those that you announced, hold or delivered' },
      open: skipped,
      claimed: skipped,
      delivered: skipped,
      finished: skipped,
    },
    forPrograms: true,
    output: returns<Record<Column, Some<TaskView> & { skipped: number }>>(),
  },
  'page.needs': {
    help: 'List the first of the plans, verdicts, answers and escalations that are due from you, and your latest news',
    example: '{"op":"page.needs"}',
    input: {},
    forPrograms: true,
    output: returns<Needs>(),
  },
  'page.evidence': {
    help: 'List the files of a delivery, or stream one of them',
    example: '{"op":"page.evidence","input":{"delivery":"3fa85f64","name":"fix.patch"}}',
    input: { delivery, name: { type: 'text', help: 'the file to stream' } },
    forPrograms: true,
    errors: ['no_evidence', 'content_missing'],
    output: returns<{ files: Some<{ name: string; size: number }> }, { base64: string }>(),
  },
  'page.files': {
    help: 'Give the file at a path, or the first of what is directly in the folder there',
    example: '{"op":"page.files","input":{"path":"docs"}}',
    input: {
      path: { type: 'word', help: 'a file or folder of the room' },
      search: { type: 'text', help: 'list instead the files anywhere under it whose path has this' },
    },
    forPrograms: true,
    errors: ['unknown_path', 'not_authorized'],
    output: returns<{ file: FileView | null; folders: FolderView[]; files: FileView[]; total: number }>(),
  },
  'page.text': {
    help: 'Check that a file can be opened in the shared editor',
    example: '{"op":"page.text","input":{"path":"notes.md"}}',
    input: { path: { type: 'word', required: true, help: 'a file of the room, which need not exist yet' } },
    forPrograms: true,
    errors: ['not_authorized', 'not_text', 'content_missing'],
    output: returns<{ path: string; text: string; readOnly: boolean }>(),
  },
} as const satisfies Record<string, Spec>
