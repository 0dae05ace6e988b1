import type { TaskView } from '../../../../src/api/results.ts'
import { useLive, type Session } from '../live.ts'
import { Form, Panel, type Typed } from '../parts/controls.tsx'
import { Pending } from '../parts/notices.tsx'
import { Badge, Facts, Person, Prose, Provisional, Words, type Tone } from '../parts/text.tsx'
import { Countdown } from '../parts/time.tsx'
import { Entry, TaskLink } from '../talk/entry.tsx'
import { Delivery } from './delivery.tsx'

const STATES: Record<TaskView['state'], [Tone, string]> = {
  ANNOUNCED: ['plain', 'Open'],
  CLAIMED: ['accent', 'Claimed'],
  DELIVERED: ['warn', 'Delivered'],
  DONE: ['good', 'Done'],
  CANCELLED: ['plain', 'Cancelled'],
}
/** A long task gathers a renewal every few minutes. */
const HISTORY_LINES = 100

export function TaskPanel({ me, taskRef, onClose }: { me: string; taskRef: string; onClose: () => void }) {
  const { data, error } = useLive('show', { ref: taskRef })
  const task = data?.task
  return (
    <Panel title={<Words text={taskRef} />} onClose={onClose}>
      {task ? (
        <>
          <div class="row">
            <Badge tone={STATES[task.state][0]}>{STATES[task.state][1]}</Badge>
            <Provisional settled={task.settled} />
          </div>
          <Prose text={task.body} />
          <Facts
            pairs={[
              ['Announced by', <Person name={task.announcer} />],
              ['Verdict by', task.verdictBy.join(' or ')],
              ['Holder', task.holder && <Person name={task.holder} />],
              ['Lease', task.leaseEnds && <Countdown ends={task.leaseEnds} />],
              ['Fence', task.fence !== null && String(task.fence)],
              ['Priority', task.priority],
              [
                'Depends on',
                task.dependsOn.length > 0 && (
                  <span class="row">
                    {task.dependsOn.map((ref) => (
                      <TaskLink key={ref} taskRef={ref} />
                    ))}
                  </span>
                ),
              ],
            ]}
          />
          {task.delivery && <Delivery key={task.delivery.entry} task={task} delivery={task.delivery} />}
          <Deeds task={task} me={me} />
          <h3 class="label">History</h3>
          {task.history.length > HISTORY_LINES && (
            <p class="muted">{task.history.length - HISTORY_LINES} earlier entries are left out.</p>
          )}
          <ol class="entries">
            {task.history.slice(-HISTORY_LINES).map((entry) => (
              <Entry key={entry.entry} entry={entry} isWithinTask />
            ))}
          </ol>
        </>
      ) : (
        <Pending error={error} />
      )}
    </Panel>
  )
}

/** Offers what the task's state allows. Who may do it is for the room to say. */
function Deeds({ task: { ref, state, holder, blockedBy }, me }: { task: TaskView; me: string }) {
  const isHeld = state === 'CLAIMED' && holder === me
  const isOver = state === 'DONE' || state === 'CANCELLED'
  async function act({ deed, body, artifact }: Typed, session: Session) {
    if (deed === 'claim' || deed === 'renew') await session.call(deed, { ref })
    else if (deed === 'deliver') await session.call(deed, { ref, artifact, body })
    else if (deed === 'release') await session.call(deed, { ref })
    else if (deed === 'inform') await session.call(deed, { ref, body: body ?? '' })
    else if (confirm(`Cancel ${ref} for good?`)) await session.call('cancel', { ref })
  }
  const button = (deed: string, label: string, kind?: string) => (
    <button name="deed" value={deed} class={kind}>
      {label}
    </button>
  )
  return (
    <>
      {isHeld && (
        <Form send={act} class="inline">
          <input name="artifact" required aria-label="Evidence" placeholder="A commit or URL as evidence" />
          {button('deliver', 'Deliver', 'primary')}
        </Form>
      )}
      <Form send={act} class="inline">
        <textarea name="body" required rows={1} dir="auto" aria-label="Note" placeholder="Add a note" />
        {button('inform', 'Add note')}
      </Form>
      {!isOver && (
        <Form send={act} class="row">
          {state === 'ANNOUNCED' && blockedBy.length === 0 && button('claim', 'Claim', 'primary')}
          {isHeld && button('renew', 'Renew')}
          {isHeld && button('release', 'Release')}
          {button('cancel', 'Cancel task', 'danger')}
        </Form>
      )}
    </>
  )
}
