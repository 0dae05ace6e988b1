import { useState } from 'preact/hooks'
import type { PlanView } from '../../../../src/api/plan-results.ts'
import { unlockSeed } from '../../../../src/plan/person.ts'
import { useLive, type Session } from '../live.ts'
import { Form, Heading, type Typed } from '../parts/controls.tsx'
import { Icon } from '../parts/icon.tsx'
import { Empty, Pending } from '../parts/notices.tsx'
import { hrefOf } from '../route.ts'
import { Begin } from './begin.tsx'
import { Gathering } from './gathering.tsx'
import { Leave, Plan } from './plan.tsx'
import { signAct, type Seat } from './seat.ts'
import { PlanRows } from './summary.tsx'

export const Plans = ({ id }: { id?: string }) => (id ? <OnePlan key={id} id={id} /> : <AllPlans />)

function AllPlans() {
  const { data, error } = useLive('plan.list', {})
  const [beginning, setBeginning] = useState<'create' | 'join'>()
  return (
    <div class="view">
      <Heading title="Plans">
        <button onClick={() => setBeginning('join')}>Join</button>
        <button class="primary" onClick={() => setBeginning('create')}>
          <Icon name="plus" /> New plan
        </button>
      </Heading>
      {!data ? (
        <Pending error={error} />
      ) : data.plans.length === 0 ? (
        <Empty icon="plans" title="No plans yet">
          A plan finds a time that suits 2 to 8 people, and nobody learns who was busy when.
        </Empty>
      ) : (
        <PlanRows plans={data.plans.toReversed()} />
      )}
      {beginning && <Begin how={beginning} onClose={() => setBeginning(undefined)} />}
    </div>
  )
}

function memberSeat(shown: PlanView): Seat {
  const plan = shown.id
  return {
    asksPassphrase: true,
    draft: shown.answers?.map(({ free }) => free),
    keep: (ticks, session) => session.call('plan.answer', { plan, ticks, draft: true }),
    answer: (ticks, session) => session.call('plan.answer', { plan, ticks }),
    judge: (act, passphrase, session) =>
      signAct(session, shown, act, (key) => unlockSeed(key ?? '', passphrase)),
    report: (session) => session.call('plan.receipt', { plan }),
    leave: (session) => session.call('plan.leave', { plan }),
  }
}

function OnePlan({ id }: { id: string }) {
  const { data, error } = useLive('plan.show', { plan: id })
  const plan = data?.plan
  const seat = plan?.me && !plan.me.left ? memberSeat(plan) : undefined
  const close = async (_: Typed, session: Session) =>
    confirm('Close the plan for everyone?') && session.call('plan.close', { plan: id })
  return (
    <div class="view">
      <a class="row ref" href={hrefOf({ view: 'plans' })}>
        <Icon name="back" /> Plans
      </a>
      {plan ? (
        <Plan plan={plan} seat={seat}>
          {seat && plan.status === 'gathering' && <Gathering plan={plan} />}
        </Plan>
      ) : (
        <Pending error={error} />
      )}
      {plan && seat && plan.me?.name !== plan.organizer && <Leave plan={plan} seat={seat} />}
      {plan && plan.me?.name === plan.organizer && !plan.ended && plan.status !== 'completed' && (
        <Form send={close} class="row">
          <button class="danger">Close the plan</button>
        </Form>
      )}
    </div>
  )
}
