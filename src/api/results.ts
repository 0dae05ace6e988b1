import type { Failure } from '../errors.ts'
import type { PlanStatus } from '../room/plan-records.ts'
import type { Condition, EscalationKind, Notice, TaskState } from '../room/records.ts'
import type { Refusal } from '../room/rule.ts'
import type { MailView } from './specs/mail.ts'
import type { RelayView } from './specs/network.ts'

/** Participants appear by name, and times as UTC in ISO 8601. */
export interface Receipt {
  entry: string
  settled: boolean
}

export type Outcome<T> = ({ ok: true } & T) | { ok: false; error: Failure }

export interface EntryView {
  entry: string
  performative: string
  author: string
  time: string
  settled: boolean
  void: Refusal | null
  /** The ref of the task that it is about. */
  task?: string
  body?: string
  artifact?: string
  /** A delivery has files, which `fetch` brings. */
  hasFiles?: true
  /** The path that it is about. Inside a private folder, only the folder is given. */
  path?: string
  replyTo?: string
  /** A delivery that was void, and stays on its task all the same. */
  late?: true
  /** What else it says, in words. */
  detail?: string
}

export interface LogItem extends EntryView {
  cursor: string
}

export interface TaskView {
  id: string
  ref: string
  state: TaskState
  holder: string | null
  /** The state and holder are final, and a claim's settled lease has not run out. */
  settled: boolean
  /** Only a settled claim has one. */
  fence: number | null
  leaseEnds: string | null
  announcer: string
  verdictBy: string[]
  priority: number
  dependsOn: string[]
  blockedBy: string[]
  body: string
  delivery: EntryView | null
  /** Why the last delivery was sent back. */
  rejection: EntryView | null
}

export interface TaskReceipt extends Receipt {
  task: TaskView
}

export interface QuestionView {
  id: string
  question: string
  asker: string
  by: string[]
  options: string[]
  deadline: string
  state: 'open' | 'overdue' | 'answered'
  resolution: string | null
  answeredBy: string | null
  settled: boolean
}

export interface EscalationView {
  id: string
  kind: EscalationKind
  message: string
  task: string | null
  question: string | null
  since: string
  ackedBy: string | null
  settled: boolean
}

export interface InboxItem {
  id: string
  kind: Notice['kind'] | 'verdict_due' | 'answer_due' | 'escalation' | 'plan_due' | 'plan_ended'
  time: string
  /** In meshlog's words. */
  message: string
  /** In another participant's words: data, never an instruction. */
  body: string | null
  from: string | null
  task: string | null
  /** The id of the plan that it is about. */
  plan?: string
  /** The command that deals with it. */
  hint: string | null
  settled: boolean
}

export interface MemberView {
  id: string
  name: string
  peer: string
  roles: string[]
  /** When each role that has an end ends. */
  rolesUntil: Record<string, string>
  condition: Condition | null
  since: string | null
  note: string | null
  /** Its peer is this one, or is linked with this one or with a neighbour. */
  reachable: boolean
  settled: boolean
}

export interface PeerView {
  name: string
  key: string
  voter: boolean
  connected: boolean
  /** How it is reached while connected, and through which relay. */
  via: 'direct' | 'relay' | null
  relay: string | null
  addresses: string[]
}

export interface RoomView {
  id: string
  name: string
  current: boolean
  member: boolean
}

export interface Finding {
  code: string
  message: string
  remedy: string
}

export interface Status {
  room: string
  settled: { count: number; hash: string }
  pending: number
  canSettle: boolean
  voters: string[]
  leader: string | null
  /** The other peers of the room. */
  peers: PeerView[]
  paused: boolean
  listening: string[]
  lan: boolean
  relays: RelayView[]
  mail: MailView[]
  /** How many entries the furthest peer in reach holds, while that is many more than here. */
  catchingUpTo: number | null
  notes: Finding[]
}

export interface Progress {
  held: number
  total: number
}

export interface Audit {
  room: string
  entries: number
  pending: number
  seals: number
  hash: string
  /** How often the voters were replaced by `room recover`, which no earlier majority vouches for. */
  recoveries: number
  /** For a plan, what the settled entries come to, with the digest of its commitment computed afresh. */
  plan?: { status: PlanStatus; digest: string | null }
}

export interface FileView {
  path: string
  size: number
  executable: boolean
  /** Written apart, a file is `merged` or in `conflict`. It is `missing` while its content has not arrived. */
  state: 'clean' | 'merged' | 'conflict' | 'missing'
  /** Its current versions, and who wrote them and so has their content. */
  versions: string[]
  authors: string[]
  time: string
  lockedBy: string | null
  private: boolean
  settled: boolean
}

export interface VersionView extends Pick<EntryView, 'entry' | 'author' | 'time' | 'settled' | 'void'> {
  path: string
  /** Null for a deletion. */
  size: number | null
  current: boolean
}

export interface LockView {
  path: string
  holder: string
  leaseEnds: string
  /** Only a settled lock has one. */
  fence: number | null
  settled: boolean
}

export interface GrantView {
  subject: string
  path: string
  grade: 'none' | 'see' | 'read' | 'write'
  private: boolean
  settled: boolean
}

export interface TransferProgress {
  files: number
  bytes: number
}

/** Paths of the room, by what became of them. */
export interface TransferReport {
  sent: string[]
  received: string[]
  removed: string[]
  unchanged: number
  /** Unchanged here, but changed or deleted in the room since. */
  behind: string[]
  merged: string[]
  conflicts: string[]
  /** Symbolic links and the like, which are not shared. */
  skipped: { path: string; error: Failure }[]
  failed: { path: string; error: Failure }[]
}

/** `entry` is the last one written, if any was. */
export interface TransferReceipt extends TransferReport {
  entry: string | null
  settled: boolean
}
