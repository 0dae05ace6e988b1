import { useState } from 'preact/hooks'
import type { PlanView } from '../../../../src/api/plan-results.ts'
import type { Invitation } from '../../../../src/api/specs/invites.ts'
import { guestReach } from '../../../link-wording.ts'
import type { Session } from '../live.ts'
import { Form, ToCopy, type Typed } from '../parts/controls.tsx'
import { Hint } from '../parts/notices.tsx'

interface Handout {
  readonly label: string
  readonly text: string
  readonly reach: string
}

function handoutsOf({ code, link, reach, codeReach = [] }: Invitation): Handout[] {
  const further =
    'To reach further, run `mesh net lan on` or `mesh net relay add <address>`, and invite again.'
  const nowhereElse = `It works on this machine only. ${further}`
  const codeWorks = codeReach.includes('relay')
    ? 'It works through your relay.'
    : codeReach.includes('lan')
      ? 'It works on the local network.'
      : nowhereElse
  const linkWorks = reach === 'machine' ? nowhereElse : 'It works from wherever this peer can be reached.'
  return [
    ...(code ? [{ label: 'Code', text: code, reach: codeWorks }] : []),
    { label: 'Or a link', text: link, reach: linkWorks },
  ]
}

/** Brings in members and guests, and starts the plan. */
export function Gathering({ plan: { id: plan, me, organizer, needs } }: { plan: PlanView }) {
  const [handouts, setHandouts] = useState<Handout[]>([])
  const invite = async (_: Typed, session: Session) =>
    setHandouts(handoutsOf(await session.call('plan.invite', { plan })))
  async function addGuest({ name = '' }: Typed, session: Session) {
    const link = await session.call('plan.guest', { plan, name })
    setHandouts([{ label: `The link for ${link.name}`, text: link.url, reach: guestReach(link, link.name) }])
  }
  return (
    <section class="box" aria-label="Gathering">
      <h2>Who is coming?</h2>
      <p class="muted">A guest gets a link, and needs only a browser.</p>
      <Form send={addGuest} class="inline">
        <input name="name" required autoComplete="off" aria-label="Guest" placeholder="A guest’s name" />
        <button>Add guest</button>
      </Form>
      {me?.name === organizer && (
        <div class="row">
          <Form send={invite} class="row">
            <button>Invite someone with meshlog</button>
          </Form>
          {needs === 'start' && (
            <Form send={(_, session) => session.call('plan.start', { plan })} class="row">
              <button class="primary">Start, with those who are in</button>
            </Form>
          )}
        </div>
      )}
      {handouts.map(({ label, text, reach }) => (
        <div key={label}>
          <ToCopy label={label} text={text} />
          <small>
            <Hint text={reach} />
          </small>
        </div>
      ))}
    </section>
  )
}
