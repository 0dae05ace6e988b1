import { inWords } from '../../duration.ts'
import type { Logged } from '../../engine/ledger.ts'
import { present } from '../../invariant.ts'
import type { Entry } from '../../log/entry.ts'
import type { EntryId } from '../../log/ids.ts'
import { authorOf } from '../../room/fold.ts'
import { taskIn, utteranceOf } from '../../room/performatives.ts'
import { members, peers, tasks, type Audience } from '../../room/records.ts'
import type { State } from '../../room/state.ts'
import type { OpenRoom } from '../open-room.ts'
import type { EntryView } from '../results.ts'
import { caseless, shown } from '../../files/path.ts'
import type { Place, Subject } from '../../room/file-records.ts'
import { privateFolderOver } from '../../room/grants.ts'

export const timeOf = (timeMs: number) => new Date(timeMs).toISOString().replace('.000Z', 'Z')

/** Questions go by this much of their id. */
export const shortId = (id: string) => id.slice(0, 12)

/** A void entry may name anything, so nothing is assumed to exist. */
export const nameIn = (state: State, member: EntryId) => state.get(members, member)?.name ?? '(not admitted)'

export const namesOf = (state: State, { members, roles }: Audience) => [
  ...members.map((id) => nameIn(state, id)),
  ...roles,
]

export const loggedIn = (room: OpenRoom, id: EntryId) =>
  present(room.engine.replica.find(id, room.nowMs), 'an entry that the state names')

export function entryView(state: State, { entry, refusal, seal }: Logged): EntryView {
  const { text, artifact, replyTo } = entry.body as { text?: string; artifact?: string; replyTo?: string }
  const task = entry.kind === 'announce' ? entry.id : taskIn(entry)
  return {
    entry: entry.id,
    performative: entry.kind,
    author: nameIn(state, authorOf(state, entry)),
    time: timeOf(entry.timeMs),
    settled: seal !== undefined,
    void: refusal ?? null,
    task: task && state.get(tasks, task)?.ref,
    body: text,
    artifact,
    hasFiles:
      (entry.kind === 'deliver' && (entry.body as { evidence?: unknown }).evidence !== undefined) ||
      undefined,
    path: entry.kind.startsWith('file.') ? publicPath(state, entry.body as Place) : undefined,
    replyTo,
    late: (entry.kind === 'deliver' && refusal !== undefined) || undefined,
    detail: detailOf(state, entry),
  }
}

export const subjectName = (state: State, subject: Subject) =>
  'role' in subject ? subject.role : nameIn(state, subject.member)

/** The log reads the same for everyone, so it shows no name from inside a private folder. */
function publicPath(
  state: State,
  { path, name = path, folder }: Partial<Place> & Pick<Place, 'path'>,
): string {
  return folder
    ? `${privateFolderOver(state, path)?.name ?? ''}/…`
    : shown(caseless(name) === path ? name : path)
}

function detailOf(state: State, entry: Entry): string | undefined {
  const { kind, body } = utteranceOf(entry)
  switch (kind) {
    case 'room.create':
      return body.room
    case 'member.admit':
    case 'agent.add':
      return (
        (state.get(members, entry.id)?.name ?? body.name) +
        ('role' in body && body.role ? ` as ${body.role}` : '')
      )
    case 'member.remove':
      return nameIn(state, body.member) + (body.peer ? ' and their peer' : '')
    case 'role.grant':
      return `${body.role} to ${nameIn(state, body.member)}${body.untilMs === undefined ? '' : ` until ${timeOf(body.untilMs)}`}`
    case 'role.revoke':
      return `${body.role} from ${nameIn(state, body.member)}`
    case 'voters.set':
      return body.peers.map((key) => state.get(peers, key)?.name ?? shortId(key)).join(', ')
    case 'claim':
    case 'renew':
      return body.leaseMs === undefined ? undefined : `for ${inWords(body.leaseMs)}`
    case 'release':
      return body.force ? 'forced' : undefined
    case 'signal':
      return body.condition
    case 'decide.request':
      return `${shortId(entry.id)} to ${namesOf(state, body.by).join(', ')}`
    case 'decide.resolve':
      return `${shortId(body.question)}: ${body.resolution}`
    case 'file.delete':
      return body.files.length > 1 ? `${body.files.length} files` : undefined
    case 'file.request':
      return body.grade
    case 'file.grant':
      return `${body.grade} to ${subjectName(state, body.subject)}`
    case 'file.revoke':
      return `from ${subjectName(state, body.subject)}`
    case 'plan.reserve':
      return body.name
    case 'plan.blind':
    case 'plan.open':
      return `day ${body.day + 1}`
    case 'plan.approve':
    case 'plan.decline':
      return `version ${body.version}${body.guest ? `, for a guest` : ''}`
    case 'escalate.ack':
      return shortId(body.id)
    default:
      return undefined
  }
}
