import { utteranceOf } from '../../room/performatives.ts'
import {
  byPosition,
  notices,
  questions,
  tasks,
  type Escalation,
  type Member,
  type Notice,
  type Question,
  type Task,
} from '../../room/records.ts'
import { isAmong, isOwner } from '../../room/roles.ts'
import { need, type State } from '../../room/state.ts'
import type { OpenRoom } from '../open-room.ts'
import { hintFor } from '../refusals.ts'
import type { InboxItem } from '../results.ts'
import { escalationView, openEscalations, openQuestions, questionView } from './attention.ts'
import { entryView, loggedIn, shortId, timeOf } from './entries.ts'
import { isTaskSettled } from './tasks.ts'

/**
 * Settled notices have fixed places, so a count says which were read. Provisional ones may still move, and what is
 * due is not in any list, so those are remembered by id.
 */
interface Marks {
  readonly settled: number
  readonly ids: readonly string[]
}

const noticeId = ({ kind, entry, timeMs }: Notice) =>
  `${kind}:${shortId(entry)}${kind.endsWith('_lost') ? `:${timeMs}` : ''}`

/** One participant's inbox as of now: what is due from it, and what has happened to it. */
export class Inbox {
  private dueItems?: InboxItem[]
  private readonly news: Notice[]
  private readonly read: ReadonlySet<string>

  constructor(
    private readonly room: OpenRoom,
    private readonly state: State,
    private readonly me: Member,
  ) {
    const marks = room.recall<Marks>(`inbox/${me.id}`)
    this.read = new Set(marks?.ids)
    this.news = notices.from(state, me.id, marks?.settled)
  }

  /** Stays until it is dealt with, read or not. */
  get due(): InboxItem[] {
    return (this.dueItems ??= [...this.verdictsDue(), ...this.answersDue(), ...this.escalated()])
  }

  /** Nobody wakes themselves, with a delivery or a question. */
  get verdicts(): Task[] {
    const { room, state, me } = this
    const { nowMs } = room
    const isDue = (task: Task) =>
      task.state === 'DELIVERED' && task.lease?.holder !== me.id && isAmong(me, task.verdictBy, nowMs)
    return state.live(tasks).filter(isDue).sort(byPosition)
  }

  get questions(): Question[] {
    const { room, state, me } = this
    return openQuestions(state).filter(({ by, asker }) => asker !== me.id && isAmong(me, by, room.nowMs))
  }

  get escalations(): Escalation[] {
    return openEscalations(this.state).filter(
      (escalation) => !escalation.ackedBy && this.concernsMe(escalation),
    )
  }

  get unreadNews(): InboxItem[] {
    return this.newsGroups.map((group) => this.newsItem(group))
  }

  /** The unread notices behind each item of news. */
  get newsGroups(): Notice[][] {
    const unread = this.news.filter((notice) => !this.read.has(noticeId(notice)) && !this.isUndone(notice))
    // All that went void on one task is one item: the first entry is the cause, and the rest followed from it.
    const groups = new Map<string, Notice[]>()
    for (const notice of unread) {
      const key = notice.kind === 'void' ? (notice.task ?? notice.code ?? '') : noticeId(notice)
      if (!groups.get(key)?.push(notice)) groups.set(key, [notice])
    }
    return [...groups.values()]
  }

  get unread(): InboxItem[] {
    const items = [...this.due.filter(({ id }) => !this.read.has(id)), ...this.unreadNews]
    return items.sort((a, b) => Date.parse(a.time) - Date.parse(b.time))
  }

  /** Marks everything, or `only` these. */
  markRead(only?: readonly InboxItem[]): void {
    const { room, state, me } = this
    if (only) {
      const { settled = 0, ids = [] } = room.recall<Marks>(`inbox/${me.id}`) ?? {}
      return room.remember(`inbox/${me.id}`, {
        settled,
        ids: [...ids, ...only.map(({ id }) => id)],
      } satisfies Marks)
    }
    const settled = notices.length(room.settled, me.id)
    const ids = [...this.due.map(({ id }) => id), ...notices.from(state, me.id, settled).map(noticeId)]
    room.remember(`inbox/${me.id}`, { settled, ids } satisfies Marks)
  }

  /** A lease that the room expired came back with its holder's renewal or delivery. */
  private isUndone({ kind, entry, task }: Notice): boolean {
    return kind === 'lease_lost' && task !== undefined && this.state.get(tasks, task)?.lease?.claim === entry
  }

  private verdictsDue(): InboxItem[] {
    const { room, state } = this
    return this.verdicts.flatMap((task) => {
      if (!task.delivery) return []
      const { author, time, body, artifact, hasFiles } = entryView(state, loggedIn(room, task.delivery))
      return {
        id: `verdict_due:${shortId(task.delivery)}`,
        kind: 'verdict_due',
        time,
        message: `${author} delivered ${task.ref}`,
        body: [artifact, body].filter(Boolean).join('\n'),
        from: author,
        task: task.ref,
        hint: `${hasFiles ? `mesh fetch ${task.ref}, then ` : ''}mesh accept ${task.ref}, or mesh reject ${task.ref} --body <reason>`,
        settled: isTaskSettled(room, task),
      }
    })
  }

  private answersDue(): InboxItem[] {
    const { room, state } = this
    return this.questions.map((record) => {
      const { id, asker, question, options, settled } = questionView(room, state, record)
      return {
        id: `answer_due:${id}`,
        kind: 'answer_due',
        time: timeOf(loggedIn(room, record.id).entry.timeMs),
        message: `${asker} asks you`,
        body: options.length > 0 ? `${question} (${options.join(' / ')})` : question,
        from: asker,
        task: null,
        hint: `mesh decide answer ${id} --resolution <answer>`,
        settled,
      }
    })
  }

  private escalated(): InboxItem[] {
    const { room, state } = this
    return this.escalations.map((escalation) => {
      const { id, since, message, task, settled } = escalationView(room, state, escalation)
      return {
        id: `escalation:${id}`,
        kind: 'escalation',
        time: since,
        message,
        body: null,
        from: null,
        task,
        hint: `mesh ack ${id}`,
        settled,
      }
    })
  }

  /** Owners, whoever started the thing, and those who owe an overdue answer; but not the holder that it is about. */
  private concernsMe({ subject, holder }: Escalation): boolean {
    const { state, me } = this
    if (holder === me.id) return false
    if (isOwner(me) || state.get(tasks, subject)?.announcer === me.id) return true
    const question = state.get(questions, subject)
    return question !== undefined && (question.asker === me.id || isAmong(me, question.by, this.room.nowMs))
  }

  newsItem(group: readonly Notice[]): InboxItem {
    const notice = group[0] as Notice
    const { room, state } = this
    const logged = loggedIn(room, notice.entry)
    const { author, body = null, settled, performative, path, detail } = entryView(state, logged)
    const task = notice.task ? need(state, tasks, notice.task).ref : null
    const show = task && `mesh show ${task}`
    const item = {
      id: noticeId(notice),
      kind: notice.kind,
      time: timeOf(notice.timeMs),
      body,
      from: author,
      task,
      hint: show,
      settled,
    }
    const said = utteranceOf(logged.entry)
    switch (notice.kind) {
      case 'mention':
        return {
          ...item,
          message: `${author} mentioned you${task ? ` on ${task}` : ''}`,
          hint: show ?? `mesh post <text> --reply-to ${shortId(notice.entry)}`,
        }
      case 'accepted':
      case 'rejected':
        return { ...item, message: `${author} ${notice.kind} ${task}` }
      case 'answered': {
        const { question, resolution } =
          said.kind === 'decide.resolve' ? said.body : { question: '', resolution: null }
        return {
          ...item,
          message: `${author} answered your question`,
          body: resolution,
          hint: `mesh decide show ${shortId(question)}`,
        }
      }
      case 'request':
        return {
          ...item,
          message: `${author} asks for ${detail} on ${path}`,
          hint: 'Make way with `mesh fs unlock <path>` or `mesh fs grant`.',
        }
      case 'lock_lost':
        return {
          ...item,
          message:
            performative === 'file.lock'
              ? `your lock on ${path} expired`
              : `${author} ended your lock on ${path}`,
          hint: 'mesh fs status',
        }
      case 'renamed':
        return {
          ...item,
          message: `your task is now called ${task}: another took its ref first`,
          body: null,
          from: null,
        }
      case 'lease_lost':
        if (performative === 'claim')
          return { ...item, message: `your lease on ${task} expired`, from: null, hint: `mesh claim ${task}` }
        return {
          ...item,
          message: `${author} ${performative === 'cancel' ? 'cancelled' : 'ended your lease on'} ${task}`,
        }
      case 'void': {
        const kinds = [...new Set(group.map(({ entry }) => loggedIn(room, entry).entry.kind))]
        const kept = kinds.includes('deliver') && task ? '. Your delivery stays on the task, marked late' : ''
        const message = `your ${kinds.join(', ')}${(task ?? path) ? ` on ${task ?? path}` : ''}${!task && group.length > 1 ? ` and ${group.length - 1} more` : ''} went void: ${logged.refusal?.message}${kept}`
        return {
          ...item,
          message,
          body: null,
          from: null,
          hint: kinds.includes('file.write')
            ? 'What you wrote is kept. Get it back as `mesh fs status` says.'
            : notice.code
              ? hintFor(notice.code, task ?? undefined)
              : null,
        }
      }
    }
  }
}
