import { MAX_LEASE_MS } from '../../limits.ts'
import type {
  FileView,
  GrantView,
  LockView,
  Receipt,
  TransferProgress,
  TransferReceipt,
  TransferReport,
  VersionView,
} from '../results.ts'
import { OWN, returns, type Field, type Spec } from '../spec.ts'

const path = (help: string) =>
  ({ type: 'word', argument: true, required: true, help }) as const satisfies Field
const file = path('a file of the room')
const fileOrFolder = path('a file or folder of the room; / is all of it')
const subject = {
  type: 'word',
  argument: true,
  required: true,
  help: 'a participant, a role, or everyone',
} as const satisfies Field
const into = {
  type: 'path',
  placeholder: 'dir',
  here: true,
  help: 'the folder to write in (default: this one)',
} as const satisfies Field
const version = {
  type: 'word',
  placeholder: 'entry',
  help: 'an earlier or void version, as `mesh fs log` lists them',
} as const satisfies Field
const ARRIVAL = ['unknown_path', 'not_authorized', 'content_missing', 'key_pending'] as const
const GRADES = ['none', 'see', 'read', 'write'] as const

export const fileSpecs = {
  'fs.put': {
    help: 'Share a file or folder, or what has changed in it',
    example: 'mesh fs put notes.md --to docs/notes.md',
    input: {
      local: { type: 'path', argument: true, required: true, help: 'a file or folder on this machine' },
      to: {
        type: 'word',
        placeholder: 'path',
        help: 'where in the room (default: where it came from, or its own name)',
      },
      force: {
        type: 'flag',
        help: "replace what the room has, whether or not this copy came from it; the room's stays in the history",
      },
    },
    writes: true,
    errors: [
      'unknown_base',
      'path_locked',
      'not_authorized',
      'bad_path',
      'name_collision',
      'in_the_way',
      'too_large',
    ],
    tool: { advice: 'To change a file of the room, get it with `fs_get`, edit the copy and put that.' },
    output: returns<TransferReceipt, TransferProgress>(),
  },
  'fs.get': {
    help: 'Copy a file or folder from the room; local changes are never overwritten',
    example: 'mesh fs get docs --into .',
    input: { path: fileOrFolder, into, at: version },
    errors: [...ARRIVAL, 'local_changes', 'in_the_way', 'bad_path'],
    tool: { without: ['at'] },
    output: returns<TransferReport, TransferProgress>(),
  },
  'fs.sync': {
    help: 'Keep a folder and the room in step, both ways',
    example: 'mesh fs sync ./work --watch',
    input: {
      dir: { type: 'path', argument: true, required: true, help: 'the folder on this machine' },
      to: { type: 'word', placeholder: 'path', help: 'its folder in the room (default: as before, or /)' },
      watch: { type: 'flag', help: 'go on until interrupted' },
    },
    writes: true,
    errors: ['not_authorized', 'bad_path'],
    output: returns<TransferReceipt, TransferProgress | TransferReport>(),
  },
  'fs.cat': {
    help: 'Print a file',
    example: 'mesh fs cat docs/notes.md',
    input: { path: file, at: version },
    errors: [...ARRIVAL, 'conflict'],
    tool: { advice: 'For a long or binary one, use `fs_get`.', reads: true, without: ['at'] },
    output: returns<{ path: string; size: number; state: FileView['state'] }, { base64: string }>(),
  },
  'fs.ls': {
    help: 'List the files at or under a path',
    example: 'mesh fs ls docs',
    input: { path: { type: 'word', argument: true, help: fileOrFolder.help } },
    errors: ['unknown_path', 'not_authorized'],
    tool: { reads: true },
    output: returns<{ files: FileView[] }>(),
  },
  'fs.rm': {
    help: 'Delete a file or folder; its versions stay in the history',
    example: 'mesh fs rm drafts -r',
    input: {
      path: fileOrFolder,
      recursive: { type: 'flag', short: 'r', help: 'a folder with all that is in it' },
    },
    writes: true,
    errors: ['unknown_path', 'path_locked', 'not_authorized'],
    output: returns<TransferReceipt>(),
  },
  'fs.status': {
    help: 'Show conflicts, locks, content that has not arrived, and your void writes',
    example: 'mesh fs status --wait',
    input: {
      wait: { type: 'flag', help: 'return only once all content has arrived' },
      timeout: { type: 'duration', help: 'stop waiting after this long' },
    },
    errors: ['timeout'],
    output: returns<{
      files: number
      conflicts: FileView[]
      merged: FileView[]
      missing: FileView[]
      locks: LockView[]
      void: VersionView[]
      /** Files with live edits that could not be saved yet. */
      unsaved: string[]
    }>(),
  },
  'fs.diff': {
    help: "Show a file's last change, each side of a conflict, or how a local copy differs",
    example: 'mesh fs diff docs/notes.md --local notes.md',
    input: {
      path: file,
      at: version,
      local: { type: 'path', help: "a file on this machine to compare with the room's" },
    },
    errors: ARRIVAL,
    output: returns<{ diff: string }>(),
  },
  'fs.log': {
    help: 'List the versions of a file, void ones too',
    example: 'mesh fs log docs/notes.md',
    input: { path: file },
    errors: ['unknown_path', 'not_authorized'],
    output: returns<{ versions: VersionView[] }>(),
  },
  'fs.live': {
    help: 'Give the address at which a y-websocket client edits a file live',
    example: 'mesh fs live docs/notes.md --json',
    input: { path: file },
    errors: ['not_authorized', 'not_text', 'content_missing'],
    output: returns<{ url: string; doc: string; text: string; readOnly: boolean }>(),
  },
  'fs.open': {
    help: 'Start an edit of a text file, as `mesh fs edit` does',
    example: '{"op":"fs.open","input":{"path":"notes.md"}}',
    input: { path: file },
    forPrograms: true,
    errors: ['not_authorized', 'path_locked', 'not_text', 'content_missing'],
    output: returns<{ path: string; text: string; state: string }>(),
  },
  'fs.save': {
    help: "Merge an edit into the file's live document, and save that",
    example: '{"op":"fs.save","input":{"path":"notes.md","state":"…","lines":["…"]}}',
    input: {
      path: file,
      state: { type: 'word', long: true, required: true, help: 'what `fs.open` or the last `fs.save` gave' },
      lines: { type: 'objects', required: true, help: 'the whole text, in any number of parts' },
    },
    forPrograms: true,
    errors: ['not_authorized', 'path_locked'],
    output: returns<Partial<Receipt> & { state: string }>(),
  },
  'fs.lock': {
    help: 'Take or renew an exclusive write lease on a file or folder',
    example: 'mesh fs lock design/logo.psd --lease 2h',
    input: {
      path: fileOrFolder,
      lease: { type: 'duration', range: [1, MAX_LEASE_MS], help: 'how long it lasts (default: 30m)' },
    },
    writes: true,
    contends: true,
    errors: ['path_locked', 'not_authorized', 'lease_expired'],
    tool: {},
    output: returns<Receipt & { lock: LockView }>(),
  },
  'fs.unlock': {
    help: "End your lock, or as an owner anyone's",
    example: 'mesh fs unlock design/logo.psd',
    input: { path: fileOrFolder, own: OWN },
    writes: true,
    errors: ['not_locked', 'not_holder'],
    tool: { advice: 'Here, only your own.', fixed: { own: true } },
    output: returns<Receipt>(),
  },
  'fs.request': {
    help: 'Ask the holder of a lock, and the owners, for access to a path',
    example: 'mesh fs request design/logo.psd --body "Five minutes, please"',
    input: {
      path: fileOrFolder,
      grade: { type: 'word', choices: ['see', 'read', 'write'], help: 'what you need (default: write)' },
      body: { type: 'text', help: 'why; every member can read this' },
    },
    writes: true,
    output: returns<Receipt>(),
  },
  'fs.grant': {
    help: 'Set what someone may do at and under a path (owners); everyone with none or see makes a private folder',
    example: 'mesh fs grant reviewer contracts read',
    input: {
      subject,
      path: fileOrFolder,
      grade: { type: 'word', argument: true, required: true, choices: GRADES, help: 'what they may do' },
    },
    writes: true,
    signsOff: true,
    errors: ['not_authorized', 'grant_not_keepable', 'unknown_name'],
    output: returns<
      Receipt & { path: string; private: boolean; access: Record<(typeof GRADES)[number], string[]> }
    >(),
  },
  'fs.revoke': {
    help: 'Take a grant away (owners)',
    example: 'mesh fs revoke reviewer contracts',
    input: { subject, path: fileOrFolder },
    writes: true,
    signsOff: true,
    errors: ['not_authorized', 'grant_not_keepable', 'unknown_grant'],
    output: returns<
      Receipt & { path: string; private: boolean; access: Record<(typeof GRADES)[number], string[]> }
    >(),
  },
  'fs.grants': {
    help: 'List the grants',
    example: 'mesh fs grants',
    input: {},
    output: returns<{ grants: GrantView[] }>(),
  },
  fetch: {
    help: "Copy the files of a task's delivery",
    example: 'mesh fetch fix-login --into review',
    input: {
      ref: { type: 'word', argument: true, required: true, help: 'the name of the task' },
      into,
      delivery: {
        type: 'word',
        placeholder: 'entry',
        help: 'a rejected or late delivery, as `mesh show` lists them (default: the one that stands, or else the last)',
      },
    },
    errors: ['unknown_task', 'no_evidence', 'content_missing', 'local_changes'],
    tool: {},
    output: returns<TransferReport & { delivery: string; artifact: string | null }, TransferProgress>(),
  },
} as const satisfies Record<string, Spec>
