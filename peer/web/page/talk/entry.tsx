import type { ComponentChildren } from 'preact'
import type { EntryView } from '../../../../src/api/results.ts'
import { Avatar, Badge, Prose, Provisional, visible, Words } from '../parts/text.tsx'
import { When } from '../parts/time.tsx'
import { hrefOf } from '../route.ts'

/** A performative that is not here goes by its own name. */
const VERBS: Record<string, string> = {
  request: '',
  inform: 'noted',
  announce: 'announced',
  claim: 'claimed',
  renew: 'renewed',
  release: 'released',
  deliver: 'delivered',
  accept: 'accepted',
  reject: 'rejected',
  cancel: 'cancelled',
  signal: 'is',
  'decide.request': 'asked',
  'decide.resolve': 'answered',
  'escalate.ack': 'took an escalation',
  'file.write': 'wrote',
  'file.delete': 'deleted',
  'file.lock': 'locked',
  'file.unlock': 'unlocked',
  'file.request': 'asked for access to',
  'file.grant': 'granted on',
  'file.revoke': 'revoked a grant on',
  'room.create': 'founded',
  'member.admit': 'admitted',
  'member.remove': 'removed',
  'agent.add': 'added the agent',
  'role.grant': 'gave the role',
  'role.revoke': 'took the role',
  'voters.set': 'gave the vote to',
  'key.rotate': 'changed keys',
  'peer.ready': 'caught up',
}

/** The id of a question or escalation is for typing, which nobody does here. */
const LEADING_ID = /^[0-9a-f]{12}( to |: |$)/

export const TaskLink = ({ taskRef }: { taskRef: string }) => (
  <a class="ref" href={hrefOf({ view: 'board', subject: taskRef })}>
    <Words text={taskRef} />
  </a>
)

interface Props {
  readonly entry: EntryView
  /** The task is shown around it, with its body. */
  readonly isWithinTask?: boolean
  readonly repliesTo?: EntryView
  readonly children?: ComponentChildren
}

export function Entry({ entry, isWithinTask, repliesTo, children }: Props) {
  const { author, performative, task, path, detail, artifact } = entry
  const isRepeated = isWithinTask && performative === 'announce'
  return (
    <li class={entry.void ? 'entry void' : 'entry'}>
      <Avatar name={author} />
      <div>
        <div class="row">
          <strong>
            <Words text={author} />
          </strong>
          <span class="deed">
            {entry.replyTo ? 'replied' : (VERBS[performative] ?? performative)}{' '}
            {task && !isWithinTask && <TaskLink taskRef={task} />}
            {path && (
              <a class="ref" href={hrefOf({ view: 'files', subject: path.replace(/\/…$|^\/$/, '') })}>
                <Words text={path} />
              </a>
            )}{' '}
            {detail && <Words text={detail.replace(LEADING_ID, '')} />}
          </span>
          {entry.void && <Badge tone="bad">{entry.late ? 'late' : 'void'}</Badge>}
          <Provisional settled={entry.settled} />
          <When time={entry.time} />
          {children}
        </div>
        {repliesTo?.body && (
          <blockquote>
            <Prose text={`${repliesTo.author}: ${repliesTo.body}`} />
          </blockquote>
        )}
        {!isRepeated && <Prose text={entry.body} />}
        {artifact && <code class="artifact">{visible(artifact)}</code>}
        {entry.void && <p class="muted">Without effect: {visible(entry.void.message)}</p>}
      </div>
    </li>
  )
}
