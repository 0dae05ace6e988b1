import type { EntryId, Hash, PublicKey } from '../log/ids.ts'
import type { RefusalCode } from './rule.ts'
import { Lists, need, type State, type Table } from './state.ts'

export interface Room {
  readonly name: string
  readonly voters: readonly PublicKey[]
  /** How often the voters have been set. */
  readonly roster: number
}

export interface Peer {
  readonly key: PublicKey
  /** A peer goes by the name of its first participant. */
  readonly name: string
  readonly position: number
  /** It has caught up with the room at least once. */
  readonly ready: boolean
  /** It may be promoted to voter without anyone asking. */
  readonly candidate: boolean
  readonly evicted: boolean
  /** The entry in which it said that its home was moved or restored, and whether it has since been vouched for. */
  readonly moved?: { readonly entry: EntryId; readonly cleared: boolean }
}

export type Condition = 'working' | 'stuck' | 'gone'

export interface Member {
  readonly id: EntryId
  readonly name: string
  /** The name it asked for, by which its own home knows it even if the room added a suffix. */
  readonly asked: string
  readonly peer: PublicKey
  readonly position: number
  /** The entry that introduced its current key. */
  readonly signer: EntryId
  readonly roles: readonly { readonly name: string; readonly untilMs?: number }[]
  /** For an agent, who added it, and how many agents that makes in a line. */
  readonly sponsor?: { readonly id: EntryId; readonly depth: number }
  readonly removed: boolean
  readonly signal?: {
    readonly condition: Condition
    readonly sinceMs: number
    readonly auto: boolean
    readonly text?: string
  }
}

/** A key that some entry introduced, even a void one. */
export interface SigningKey {
  readonly key: PublicKey
  readonly next: Hash
  readonly member: EntryId
}

/** Participants by id and by role. Roles are looked up when it matters, ids were fixed by the writer. */
export interface Audience {
  readonly members: EntryId[]
  readonly roles: string[]
}

export interface Lease {
  readonly claim: EntryId
  readonly holder: EntryId
  readonly lengthMs: number
  readonly endsMs: number
  readonly fence: number
}

export type TaskState = 'ANNOUNCED' | 'CLAIMED' | 'DELIVERED' | 'DONE' | 'CANCELLED'

export interface Task {
  readonly id: EntryId
  readonly ref: string
  readonly position: number
  readonly announcer: EntryId
  readonly verdictBy: Audience
  readonly priority: number
  readonly leaseMs: number
  readonly unclaimedMs: number
  readonly dependsOn: readonly EntryId[]
  /** Those of `dependsOn` that are not done. */
  readonly blockedBy: readonly EntryId[]
  readonly state: TaskState
  /** The entry that led to the present state. */
  readonly cause: EntryId
  /** The claim that the task is held, delivered or done under. */
  readonly lease?: Lease
  /** The last claim, for as long as nothing but its expiry has happened since. */
  readonly lapsed?: Lease
  readonly delivery?: EntryId
  readonly rejection?: EntryId
}

export interface Question {
  readonly id: EntryId
  readonly position: number
  readonly asker: EntryId
  readonly by: Audience
  readonly options: readonly string[]
  readonly deadlineMs: number
  readonly answer?: { readonly entry: EntryId; readonly by: EntryId; readonly resolution: string }
}

export type EscalationKind =
  'lease_expired' | 'unclaimed' | 'dependency_cancelled' | 'question_overdue' | 'holder_stuck' | 'holder_gone'

export interface Escalation {
  readonly id: string
  readonly kind: EscalationKind
  /** The task or question, which has at most one open escalation. */
  readonly subject: EntryId
  readonly sinceMs: number
  readonly holder?: EntryId
  readonly ackedBy?: EntryId
}

export type Deadline = { readonly atMs: number; readonly subject: EntryId } & (
  | { readonly kind: 'task' | 'question' | 'plan' }
  | { readonly kind: 'role'; readonly role: string }
  | { readonly kind: 'lock'; readonly path: string }
)

/** Something that happened to a participant. What is merely due is read from the state instead. */
export interface Notice {
  readonly kind:
    | 'mention'
    | 'accepted'
    | 'rejected'
    | 'answered'
    | 'lease_lost'
    | 'lock_lost'
    | 'request'
    | 'renamed'
    | 'void'
  readonly entry: EntryId
  readonly timeMs: number
  readonly task?: EntryId
  readonly code?: RefusalCode
}

export const isFinished = ({ state }: Task) => state === 'DONE' || state === 'CANCELLED'

export const rooms: Table<Room> = { name: 'room', live: true }
export const peers: Table<Peer> = { name: 'peer', live: true }
export const members: Table<Member> = { name: 'member', live: true }
export const signingKeys: Table<SigningKey> = { name: 'key', live: true }
export const tasks: Table<Task> = { name: 'task', live: (task) => !isFinished(task) }
export const questions: Table<Question> = { name: 'question', live: (question) => !question.answer }
export const escalations: Table<Escalation> = { name: 'escalation', live: true }
export const deadlines: Table<Deadline> = { name: 'deadline', live: true }
/** The text of a task or question, apart from its record so that the record stays small. */
export const texts: Table<string> = { name: 'text', live: false }

/** Indexes, so that no entry costs a scan of all who ever joined, or of all open tasks. Each id is its own key. */
export const presentIds: Table<EntryId> = { name: 'present', live: true }
export const heldIds = (holder: EntryId): Table<EntryId> => ({ name: `held:${holder}`, live: true })

/** Every entry about a task after its announcement, applied or void. */
export const histories = new Lists<EntryId>('history')
export const dependents = new Lists<EntryId>('dependent')
export const notices = new Lists<Notice>('notice')
/** Finished tasks under 'tasks' and answered questions under 'questions', oldest first. */
export const finished = new Lists<EntryId>('finished')

export const roomOf = (state: State) => need(state, rooms, '')
export const nameOf = (state: State, member: EntryId) => need(state, members, member).name
export const byPosition = (a: { position: number }, b: { position: number }) => a.position - b.position
