import { useRef, useState } from 'preact/hooks'
import type { EntryView } from '../../../../src/api/results.ts'
import { useLoaded, type Session } from '../live.ts'
import { Form, Heading, type Typed } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Pending } from '../parts/notices.tsx'
import { Command, Words } from '../parts/text.tsx'
import { Entry } from './entry.tsx'

const FIRST_LINES = 100
const MOST_LINES = 1600

/** What peers say by themselves, which would drown what people and agents say. */
const isRoutine = ({ performative, body }: EntryView) =>
  ['renew', 'peer.ready'].includes(performative) || (performative === 'signal' && !body)

export function Feed() {
  const [last, setLast] = useState(FIRST_LINES)
  const [showsAll, setShowsAll] = useState(false)
  const [repliedTo, setRepliedTo] = useState<EntryView>()
  const message = useRef<HTMLTextAreaElement>(null)
  const { data, error } = useLoaded((session, signal) => session.items('log', { last }, signal), String(last))
  // An entry that settles while the log is being read comes twice.
  const entries = new Map(data?.map((entry) => [entry.entry, entry]))

  async function post({ body = '' }: Typed, session: Session) {
    await session.call('post', { body, replyTo: repliedTo?.entry })
    setRepliedTo(undefined)
  }
  const reply = (entry: EntryView) => {
    setRepliedTo(entry)
    message.current?.focus()
  }

  return (
    <div class="view">
      <Heading title="Feed">
        <button aria-pressed={showsAll} onClick={() => setShowsAll(!showsAll)}>
          Renewals and signals
        </button>
      </Heading>
      {repliedTo && (
        <p class="row muted">
          Replying to <Words text={repliedTo.author} />
          <button class="quiet square" aria-label="Do not reply" onClick={() => setRepliedTo(undefined)}>
            <Icon name="close" />
          </button>
        </p>
      )}
      <Form send={post} class="inline">
        <textarea
          ref={message}
          name="body"
          required
          rows={1}
          dir="auto"
          aria-label="Message"
          placeholder="Write to the room, or to @name"
        />
        <button class="primary">Post</button>
      </Form>
      {!data && <Pending error={error} />}
      <ol class="entries">
        {[...entries.values()]
          .filter((entry) => showsAll || !isRoutine(entry))
          .reverse()
          .map((entry) => (
            <Entry key={entry.entry} entry={entry} repliesTo={entries.get(entry.replyTo ?? '')}>
              {entry.performative === 'request' && (
                <button class="link" onClick={() => reply(entry)}>
                  Reply
                </button>
              )}
            </Entry>
          ))}
      </ol>
      {entries.size >= last && (
        <p class="centred muted">
          {last < MOST_LINES ? (
            <button onClick={() => setLast(2 * last)}>Show earlier</button>
          ) : (
            <>
              Read the rest with <Command>mesh log</Command>
            </>
          )}
        </p>
      )}
    </div>
  )
}
