import { render } from 'preact'
import { useEffect } from 'preact/hooks'
import type { PersonView, PlanView } from '../../../src/api/plan-results.ts'
import { Connection } from './connection.ts'
import { Session, SessionContext, useLive, useStanding } from './live.ts'
import { Form, ToCopy } from './parts/controls.tsx'
import { Banner, Empty, Pending, Toasts } from './parts/notices.tsx'
import { visible, Words } from './parts/text.tsx'
import { enter, guestSeat, seedOf } from './plan/guest-seat.ts'
import { Leave, Plan } from './plan/plan.tsx'

// The token stays in the address, which is all that a guest has to come back by. A key that came with it does not.
const [token = '', broughtSeed] = location.hash.slice(1).split('/')
history.replaceState(null, '', `/#${token.replace(/[^\w-]/g, '')}`)
addEventListener('hashchange', () => location.reload())
const connection = new Connection(location.hash.slice(1))

function GuestPage() {
  const standing = useStanding(connection)
  const { data, error } = useLive('plan.show', {})
  const plan = data?.plan
  useEffect(() => {
    if (plan) document.title = `${plan.needs ? '(1) ' : ''}${visible(plan.goal)}`
  }, [plan])
  if (standing === 'ended')
    return (
      <Empty icon="lock" title="This link does not work">
        It is incomplete, or has ended. Ask whoever sent it for a new one.
      </Empty>
    )
  return (
    <div class="view">
      {standing === 'lost' && (
        <Banner tone="bad" title="The computer that serves this page is not answering.">
          The page goes on by itself once it is back.
        </Banner>
      )}
      {plan?.me ? <AsGuest plan={plan} me={plan.me} /> : <Pending error={error} />}
    </div>
  )
}

function AsGuest({ plan, me }: { plan: PlanView; me: PersonView }) {
  const seed = seedOf(me, broughtSeed)
  const seat = seed && !me.left ? guestSeat(plan, me, seed) : undefined
  const isOpen = !plan.ended && plan.status !== 'completed'
  return (
    <>
      <Plan plan={plan} seat={seat}>
        {isOpen && !me.person && (
          <section class="box">
            <h2>
              <Words text={`${me.host} asks you to help find a time`} />
            </h2>
            <p class="muted">
              You tick when you are free, and then approve a time that suits everyone. Your answer is
              encrypted in this browser, and meshlog shows it to nobody. For that you trust{' '}
              <Words text={me.host ?? ''} />, who serves this page. Come back to this link in this browser,
              and not in a private window, to follow the plan.
            </p>
            <Form send={(_, session) => enter(me, session)} class="row">
              <button class="primary">
                Join as <Words text={me.name} />
              </button>
            </Form>
          </section>
        )}
        {isOpen && me.person && !seed && (
          <Banner tone="warn" title="This link was taken up in another browser.">
            Only that one has the key to answer and approve with; it offers a link to go on here. If that was
            not you, tell <Words text={me.host ?? ''} />.
          </Banner>
        )}
      </Plan>
      {seat && isOpen && (
        <details>
          <summary>Go on in another browser{plan.digest ? '' : ', or leave'}</summary>
          <div class="stack">
            <ToCopy label="This link holds your key. Show it to nobody." text={`${location.href}/${seed}`} />
            <Leave plan={plan} seat={seat} />
          </div>
        </details>
      )}
    </>
  )
}

render(
  <SessionContext.Provider value={new Session(connection)}>
    <main class="alone">
      <GuestPage />
    </main>
    <Toasts />
  </SessionContext.Provider>,
  document.body,
)
