import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import type { Output } from '../../../../src/api/operations.ts'
import type { TaskView } from '../../../../src/api/results.ts'
import { CARDS_AT_ONCE, COLUMNS, type Column } from '../../../../src/api/specs/page.ts'
import { useLive } from '../live.ts'
import { arrowsAmong, Heading } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Empty, Pending } from '../parts/notices.tsx'
import { Badge, boxFor, Command, Person, Prose, Provisional, Words } from '../parts/text.tsx'
import { Countdown } from '../parts/time.tsx'
import { go, hrefOf } from '../route.ts'
import { Announce } from './announce.tsx'
import { TaskPanel } from './task.tsx'

const WORDING: Record<Column, [title: string, whenEmpty: string]> = {
  open: ['Open', 'Nothing is waiting to be claimed.'],
  claimed: ['Claimed', 'Nobody holds a task.'],
  delivered: ['Delivered', 'Nothing is waiting for a verdict.'],
  finished: ['Finished', 'Nothing is finished yet.'],
}

export function Board({ me, opened }: { me: string; opened?: string }) {
  const [narrowing, setNarrowing] = useState({ search: '', mine: false })
  const [skipped, setSkipped] = useState<Partial<Record<Column, number>>>({})
  const [isAnnouncing, setAnnouncing] = useState(false)
  const [onPhone, setOnPhone] = useState<Column>('open')
  const { data: board, error } = useLive('page.board', { ...narrowing, ...skipped })
  const search = useSlashKey()
  const narrow = (change: Partial<typeof narrowing>) => {
    setNarrowing({ ...narrowing, ...change })
    setSkipped({})
  }
  const isNarrowed = narrowing.search.trim() !== '' || narrowing.mine

  return (
    <div class="view wide">
      <Heading title="Board">
        <input
          ref={search}
          type="search"
          aria-label="Search tasks"
          placeholder="Search tasks"
          onInput={({ currentTarget }) => narrow({ search: currentTarget.value })}
        />
        <button aria-pressed={narrowing.mine} onClick={() => narrow({ mine: !narrowing.mine })}>
          Mine
        </button>
        <button class="primary" onClick={() => setAnnouncing(true)}>
          <Icon name="plus" /> New task
        </button>
      </Heading>
      {!board ? (
        <Pending error={error} />
      ) : COLUMNS.some((column) => board[column].total > 0) ? (
        <>
          <div class="tabs phone-only">
            {COLUMNS.map((column) => (
              <button key={column} aria-pressed={column === onPhone} onClick={() => setOnPhone(column)}>
                {WORDING[column][0]} <small>{board[column].total.toLocaleString()}</small>
              </button>
            ))}
          </div>
          <div class="board" onKeyDown={arrowsAmong('.column', '.card')}>
            {COLUMNS.map((column) => (
              <Cards
                key={column}
                column={column}
                cards={board[column]}
                isOnPhone={column === onPhone}
                whenEmpty={isNarrowed ? 'No match here.' : WORDING[column][1]}
                skip={(count) => setSkipped({ ...skipped, [column]: count })}
              />
            ))}
          </div>
        </>
      ) : isNarrowed ? (
        <Empty icon="board" title="No task matches">
          The search looks for all of its words in refs, holders and bodies.
        </Empty>
      ) : (
        <Empty icon="board" title="No tasks yet">
          Start with New task, or let an agent run <Command>mesh announce fix-login --body "…"</Command>
        </Empty>
      )}
      {isAnnouncing && <Announce onClose={() => setAnnouncing(false)} />}
      {opened && <TaskPanel key={opened} me={me} taskRef={opened} onClose={() => go({ view: 'board' })} />}
    </div>
  )
}

/** An input that gets the focus when `/` is pressed outside any other. */
function useSlashKey() {
  const input = useRef<HTMLInputElement>(null)
  useLayoutEffect(() => {
    const onKey = (event: KeyboardEvent) => {
      if (event.key !== '/' || (event.target as Element).closest('input, dialog')) return
      event.preventDefault()
      input.current?.focus()
    }
    addEventListener('keydown', onKey)
    return () => removeEventListener('keydown', onKey)
  }, [])
  return input
}

interface CardsProps {
  readonly column: Column
  readonly cards: Output<'page.board'>[Column]
  readonly isOnPhone: boolean
  readonly whenEmpty: string
  readonly skip: (count: number) => void
}

function Cards({ column, cards: { shown, total, skipped }, isOnPhone, whenEmpty, skip }: CardsProps) {
  const [title] = WORDING[column]
  const pager = (label: string, icon: 'back' | 'on', to: number) => (
    <button
      class="quiet square"
      aria-label={label}
      disabled={to < 0 || to >= total}
      onClick={({ currentTarget }) => {
        skip(to)
        currentTarget.closest('main')?.scrollTo(0, 0)
      }}
    >
      <Icon name={icon} />
    </button>
  )
  return (
    <section class={`column ${column}${isOnPhone ? '' : ' desk-only'}`} aria-label={title}>
      <h2 class="desk-only">
        {title} <small>{total.toLocaleString()}</small>
      </h2>
      <div class="cards" key={skipped}>
        {shown.map((task) => (
          <Card key={task.id} task={task} />
        ))}
        {total === 0 && <p class="muted">{whenEmpty}</p>}
      </div>
      {total > CARDS_AT_ONCE && (
        <footer>
          {pager('Earlier page', 'back', skipped - CARDS_AT_ONCE)}
          {(skipped + 1).toLocaleString()}–{(skipped + shown.length).toLocaleString()} of{' '}
          {total.toLocaleString()}
          {pager('Next page', 'on', skipped + CARDS_AT_ONCE)}
        </footer>
      )}
    </section>
  )
}

function Card({ task }: { task: TaskView }) {
  const isOpen = task.state === 'ANNOUNCED'
  return (
    <a class={boxFor('card', task.settled)} href={hrefOf({ view: 'board', subject: task.ref })}>
      <header>
        <h3>
          <Words text={task.ref} />
        </h3>
        {task.leaseEnds && <Countdown ends={task.leaseEnds} />}
      </header>
      <Prose text={task.body} />
      <div class="row">
        {task.holder && <Person name={task.holder} />}
        {task.priority !== 0 && (
          <Badge tone={task.priority > 0 ? 'accent' : 'plain'}>priority {task.priority}</Badge>
        )}
        {isOpen && task.blockedBy.length > 0 && <Badge>waits for {task.blockedBy.join(', ')}</Badge>}
        {isOpen && task.rejection && <Badge tone="bad">sent back</Badge>}
        {task.state === 'CANCELLED' && <Badge>cancelled</Badge>}
        <Provisional settled={task.settled} />
      </div>
    </a>
  )
}
