import { useState } from 'preact/hooks'
import type { EntryView, TaskView } from '../../../../src/api/results.ts'
import { MeshError } from '../../../../src/errors.ts'
import { MAX_TEXT_BYTES } from '../../../../src/limits.ts'
import { inBytes } from '../../../wording.ts'
import { Lines } from '../files/lines.tsx'
import { useAction, useLoaded, type Session } from '../live.ts'
import { blobOf, download, MAX_DOWNLOAD_BYTES, textIn } from '../parts/bytes.ts'
import { Form, type Typed } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Pending, Problem, toast } from '../parts/notices.tsx'
import { boxFor, Command, Person, Prose, Provisional, visible, Words } from '../parts/text.tsx'
import { When } from '../parts/time.tsx'
import { TaskLink } from '../talk/entry.tsx'

interface Props {
  readonly task: TaskView
  readonly delivery: EntryView
  /** It stands apart from its task, and so says what was asked. */
  readonly withTask?: boolean
}

/** A delivery with its evidence, and the verdict on exactly that one. */
export function Delivery({ task, delivery, withTask }: Props) {
  const { ref } = task
  async function judge({ verdict, body }: Typed, session: Session) {
    const judged = { ref, delivery: delivery.entry }
    if (verdict === 'accept') await session.call('accept', { ...judged, body })
    else if (body?.trim()) await session.call('reject', { ...judged, body })
    else throw new MeshError('reason_required', 'A rejection needs a reason', 'The next holder will see it.')
    toast(`${verdict === 'accept' ? 'Accepted' : 'Rejected'} ${ref}`)
  }
  return (
    <article class={boxFor('box', task.settled)} aria-label={`Delivery of ${ref}`}>
      <div class="row">
        <Person name={delivery.author} />
        <span class="muted">delivered</span>
        {withTask && <TaskLink taskRef={ref} />}
        <Provisional settled={task.settled} />
        <When time={delivery.time} />
      </div>
      {withTask && (
        <blockquote>
          <Prose text={task.body} />
        </blockquote>
      )}
      <Prose text={delivery.body} />
      {delivery.artifact && <code class="artifact">{visible(delivery.artifact)}</code>}
      {delivery.hasFiles && <Evidence taskRef={ref} delivery={delivery.entry} />}
      {task.state === 'DELIVERED' && (
        <Form send={judge} class="inline">
          <textarea
            name="body"
            rows={1}
            dir="auto"
            aria-label="Reason"
            placeholder="A note, or why you reject"
          />
          <button name="verdict" value="accept" class="primary">
            Accept
          </button>
          <button name="verdict" value="reject" class="danger">
            Reject
          </button>
        </Form>
      )}
    </article>
  )
}

function Evidence({ taskRef, delivery }: { taskRef: string; delivery: string }) {
  const { data, error } = useLoaded((session) => session.call('page.evidence', { delivery }), delivery, false)
  const [opened, setOpened] = useState<{ name: string; text: string }>()
  const action = useAction()
  if (!data) return <Pending error={error} />

  const { shown, total } = data.files
  const fetch = (name: string, mayShow: boolean) =>
    action.run(async (session) => {
      if (mayShow && opened?.name === name) return setOpened(undefined)
      const blob = blobOf(await session.items('page.evidence', { delivery, name }))
      const text = mayShow && blob.size <= MAX_TEXT_BYTES ? await textIn(blob) : undefined
      if (text === undefined) download(name, blob)
      else setOpened({ name, text })
    })
  return (
    <>
      <ul class="evidence">
        {shown.map(({ name, size }) => (
          <li key={name}>
            <div class="row">
              <button
                class="quiet"
                aria-expanded={opened?.name === name}
                disabled={size > MAX_DOWNLOAD_BYTES}
                onClick={() => fetch(name, true)}
              >
                <Icon name="file" /> <Words text={name} /> <small>{inBytes(size)}</small>
              </button>
              <button
                class="quiet square"
                aria-label={`Download ${visible(name)}`}
                disabled={size > MAX_DOWNLOAD_BYTES}
                onClick={() => fetch(name, false)}
              >
                <Icon name="download" />
              </button>
            </div>
            {opened?.name === name && <Lines text={opened.text} isDiff={/\.(patch|diff)$/.test(name)} />}
          </li>
        ))}
      </ul>
      {(total > shown.length || shown.some(({ size }) => size > MAX_DOWNLOAD_BYTES)) && (
        <p class="muted">
          It is more than a page can hold. Get all of it with <Command>mesh fetch {taskRef}</Command>
        </p>
      )}
      <Problem error={action.error} />
    </>
  )
}
