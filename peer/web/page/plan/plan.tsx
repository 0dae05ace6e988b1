import type { ComponentChildren } from 'preact'
import type { PlanSummary, PlanView, ProposalView } from '../../../../src/api/plan-results.ts'
import { appointmentOf } from '../../../../src/plan/appointment.ts'
import { receiptCalendar } from '../../../../src/plan/calendar/receipt.ts'
import { spanOf, standingOf, waitingLine, windowOf } from '../../../plan-wording.ts'
import type { Session } from '../live.ts'
import { download } from '../parts/bytes.ts'
import { Field, Form, type Typed } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Banner, sentence } from '../parts/notices.tsx'
import { Badge, boxFor, Person, Prose, Provisional, Words } from '../parts/text.tsx'
import { Answer } from './answer.tsx'
import type { Seat } from './seat.ts'

const STEPS = ['Gather', 'Answer', 'Approve', 'Agreed']
const STEP_OF: Partial<Record<PlanSummary['status'], number>> = {
  gathering: 0,
  negotiating: 1,
  proposed: 2,
  committed: 3,
  completed: 3,
}

interface Props {
  readonly plan: PlanView
  /** Without one, the plan can only be read. */
  readonly seat?: Seat
  readonly children?: ComponentChildren
}

/** A plan as one of its people sees it, member or guest. */
export function Plan({ plan, seat, children }: Props) {
  const { status, me, proposal, ended, digest, falseProofs } = plan
  const step = STEP_OF[status]
  const waiting = plan.needs ? undefined : waitingLine(plan)
  const mayAnswer = seat && me && !me.answered && step !== undefined && step < 2
  return (
    <>
      <header class="invitation">
        <h1>
          <Words text={plan.goal} /> <Provisional settled={plan.settled} />
        </h1>
        <p>
          <Words text={plan.place} />
        </p>
        <p class="muted">{windowOf(plan)}</p>
      </header>
      {step !== undefined && (
        <ol class="steps">
          {STEPS.map((name, at) => (
            <li
              key={name}
              class={at <= step ? 'reached' : ''}
              aria-current={at === step ? 'step' : undefined}
            >
              {name}
            </li>
          ))}
        </ol>
      )}
      {ended && (
        <Banner tone="plain" title={status === 'failed' ? 'No time was agreed.' : 'The plan is closed.'}>
          {sentence(ended.message)}
        </Banner>
      )}
      {falseProofs.length > 0 && (
        <Banner tone="bad" title={`What ${falseProofs.join(', ')} sent came with a false proof.`} />
      )}
      {children}
      {mayAnswer && <Answer key={seat.draft?.join()} plan={plan} seat={seat} />}
      {proposal && digest && <Agreed plan={plan} seat={seat} proposal={proposal} />}
      {proposal && status === 'proposed' && (
        <Proposal key={proposal.digest} plan={plan} seat={seat} proposal={proposal} />
      )}
      <section class="box" aria-label="People">
        <ul class="members">
          {plan.people.map((person) => (
            <li key={person.seat} class="row">
              <Person name={person.name} />
              {person.seat === me?.seat && <span class="muted">you</span>}
              {person.host && <Badge>guest of {person.host}</Badge>}
              {person.name === plan.organizer && <Badge>organizer</Badge>}
              <span class="aside">{standingOf(plan, person)}</span>
            </li>
          ))}
        </ul>
        {waiting && (
          <p class="light accent" role="status">
            Waiting for {waiting}
          </p>
        )}
      </section>
    </>
  )
}

type ProposalProps = Props & { readonly proposal: ProposalView }

/** A decline is spent for good, so it is asked about, and Enter in the passphrase does not choose for anyone. */
function Proposal({ plan, seat, proposal }: ProposalProps) {
  const { me, recommendation } = plan
  async function judge({ act, passphrase = '' }: Typed, session: Session) {
    if (act === 'approve') await seat?.judge(act, passphrase, session)
    else if (confirm('You can decline only once in a plan. Decline this time?'))
      await seat?.judge('decline', passphrase, session)
  }
  return (
    <section class={boxFor('box', plan.settled)} aria-label="Proposal">
      <h2 class="label">Proposal {proposal.version}, at which everyone is free:</h2>
      <p class="when">{spanOf(proposal.start, plan)}</p>
      {recommendation && (
        <blockquote>
          <Words text={recommendation.by} /> recommends that you <strong>{recommendation.advice}</strong>
          <Prose text={recommendation.reason} />
        </blockquote>
      )}
      {me?.approved ? (
        <p class="light good">You have approved it.</p>
      ) : (
        seat && (
          <Form send={judge} class="inline">
            {seat.asksPassphrase && (
              <Field label="Passphrase" hint="it is sent nowhere">
                <input
                  name="passphrase"
                  type="password"
                  required
                  autoComplete="current-password"
                  onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
                />
              </Field>
            )}
            <button name="act" value="approve" class="primary">
              Approve
            </button>
            {!me?.declined && (
              <button name="act" value="decline" class="danger">
                Decline
              </button>
            )}
          </Form>
        )
      )}
    </section>
  )
}

function Agreed({ plan, seat, proposal }: ProposalProps) {
  const appointment = appointmentOf(plan)
  async function save(_: Typed, session: Session) {
    if (appointment)
      download('event.ics', new Blob([receiptCalendar(appointment)], { type: 'text/calendar' }))
    if (plan.needs === 'receipt') await seat?.report(session)
  }
  return (
    <section class={boxFor('box', plan.commitmentSettled)} aria-label="Agreed">
      <h2 class="label">Everyone has approved:</h2>
      <p class="when">{spanOf(proposal.start, plan)}</p>
      {appointment ? (
        <Form send={save} class="row">
          <button class={plan.needs === 'receipt' ? 'primary' : undefined}>
            <Icon name="download" /> Download the event
          </button>
          <span class="muted">Open the file to add it to your calendar.</span>
        </Form>
      ) : (
        <p class="muted">The event can be downloaded once this has settled.</p>
      )}
    </section>
  )
}

/** Before the commitment, leaving closes the plan for all. */
export function Leave({ plan, seat }: { plan: PlanView; seat: Seat }) {
  if (plan.ended || plan.digest) return null
  const leave = async (_: Typed, session: Session) =>
    confirm('If you leave, the plan closes for everyone. Leave?') && seat.leave(session)
  return (
    <Form send={leave} class="row">
      <button class="danger">Leave the plan</button>
    </Form>
  )
}
