import { useMemo, useState } from 'preact/hooks'
import type { PlanView } from '../../../../src/api/plan-results.ts'
import { inWords } from '../../../../src/duration.ts'
import { localZone } from '../../../../src/plan/zone.ts'
import { counted } from '../../../wording.ts'
import { useAction, type Session } from '../live.ts'
import { Form, type Typed } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Problem, toast } from '../parts/notices.tsx'
import { Words } from '../parts/text.tsx'
import { busyInFile } from './calendar.ts'
import { Grid } from './grid.tsx'
import type { Seat } from './seat.ts'

const NEVER_FREE = 'You have ticked no time, so the plan will fail. Send that answer?'

export function Answer({ plan, seat }: { plan: PlanView; seat: Seat }) {
  const { candidates, durationMs } = plan
  const slots = useMemo(
    () => ({ startsMs: candidates.map((start) => Date.parse(start)), durationMs, zone: localZone() }),
    [plan.id],
  )
  const [free, setFree] = useState(() => seat.draft ?? candidates.map(() => false))
  const [calendars, setCalendars] = useState<string[]>([])
  const reading = useAction()
  const count = free.filter(Boolean).length
  const isStarted = plan.status !== 'gathering'

  const tick = (ticked: readonly number[], isFree: boolean) =>
    setFree((before) => before.map((was, at) => (ticked.includes(at) ? isFree : was)))
  const tickAll = (isFree: boolean) => {
    setFree(candidates.map(() => isFree))
    setCalendars([])
  }

  // The first calendar says when one is free, and each further one takes away from that.
  const read = (files: File[]) =>
    reading.run(async () => {
      const busy: boolean[][] = []
      for (const file of files) busy.push(await busyInFile(file, slots))
      if (busy.length === 0) return
      setFree((before) =>
        before.map((was, at) => (was || calendars.length === 0) && !busy.some((one) => one[at])),
      )
      setCalendars([...calendars, ...files.map(({ name }) => name)])
    })

  async function send({ deed }: Typed, session: Session) {
    if (deed === 'keep')
      await seat.keep(free, session).then(() => toast('The draft is kept. Nothing was sent.'))
    else if (count > 0 || confirm(NEVER_FREE)) await seat.answer(free, session)
  }

  return (
    <section
      class="box"
      aria-label="Your answer"
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => {
        event.preventDefault()
        read([...(event.dataTransfer?.files ?? [])])
      }}
    >
      <h2>When are you free?</h2>
      <p class="muted">
        Tick each time at which you could start, for {inWords(durationMs)}. Times are in {slots.zone}. The
        plan learns only which times suit everyone.
      </p>
      <label class="drop" aria-busy={reading.isBusy}>
        <Icon name={calendars.length > 0 ? 'check' : 'plans'} />
        <span>
          {reading.isBusy ? (
            'Reading…'
          ) : calendars.length > 0 ? (
            <>
              Ticked from <Words text={calendars.join(', ')} />. Add another, or change the ticks.
            </>
          ) : (
            'Drop or choose a calendar (.ics) to tick for you. It stays in this browser.'
          )}
        </span>
        <input
          type="file"
          multiple
          accept=".ics,text/calendar"
          onChange={({ currentTarget }) => {
            read([...(currentTarget.files ?? [])])
            currentTarget.value = ''
          }}
        />
      </label>
      <Problem error={reading.error} />
      <div class="row">
        <button onClick={() => tickAll(true)}>Tick all</button>
        <button onClick={() => tickAll(false)}>Clear</button>
        <span class="aside" role="status">
          Free at {count} of {counted(free.length, 'time')}
        </span>
      </div>
      <Grid slots={slots} free={free} tick={tick} />
      <Form send={send} class="row">
        {isStarted && (
          <button name="deed" value="send" class="primary" disabled={reading.isBusy}>
            Send answer
          </button>
        )}
        <button name="deed" value="keep">
          Keep as draft
        </button>
        <span class="muted">
          {isStarted ? 'An answer is final.' : 'You can send it once the plan has started.'}
        </span>
      </Form>
    </section>
  )
}
