import { MeshError } from '../../../../src/errors.ts'
import { lockSeed, newPersonSeed } from '../../../../src/plan/person.ts'
import { localZone } from '../../../../src/plan/zone.ts'
import { useLive, type Session } from '../live.ts'
import { Field, Form, Panel, type Typed } from '../parts/controls.tsx'
import { Pending } from '../parts/notices.tsx'
import { go } from '../route.ts'

/** Makes or joins a plan, after making the person's key if the home has none. */
export function Begin({ how, onClose }: { how: 'create' | 'join'; onClose: () => void }) {
  const { data: person, error } = useLive('person.show', {})
  const Step = person?.key === null ? NewPerson : how === 'create' ? Create : Join
  return (
    <Panel title={how === 'create' ? 'New plan' : 'Join a plan'} onClose={onClose}>
      {person ? <Step /> : <Pending error={error} />}
    </Panel>
  )
}

function NewPerson() {
  async function keep({ passphrase = '', again }: Typed, session: Session) {
    if (passphrase !== again)
      throw new MeshError('bad_input', 'the two passphrases differ', 'Type them again.')
    await session.call('person.keep', { key: await lockSeed(newPersonSeed(), passphrase) })
  }
  return (
    <Form send={keep}>
      <p>
        First choose a passphrase. It locks a key with which only you, and not your agent, can approve a time.
        The passphrase is sent nowhere, and cannot be recovered.
      </p>
      <Field label="Passphrase">
        <input name="passphrase" type="password" required autoComplete="new-password" />
      </Field>
      <Field label="Once more">
        <input name="again" type="password" required autoComplete="new-password" />
      </Field>
      <div class="row">
        <button class="primary">Make my key</button>
      </div>
    </Form>
  )
}

function Create() {
  async function create(typed: Typed, session: Session) {
    const { goal = '', place = '', first, last = first, from, until, duration } = typed
    const window = { dates: `${first}..${last}`, hours: `${from}-${until}`, duration, tz: localZone() }
    const { plan } = await session.call('plan.create', { goal, place, ...window })
    go({ view: 'plans', subject: plan.id })
  }
  return (
    <Form send={create}>
      <Field label="What for">
        <input name="goal" required dir="auto" placeholder="Dinner" />
      </Field>
      <Field label="Where">
        <input name="place" required dir="auto" />
      </Field>
      <div class="pair">
        <Field label="First day">
          <input name="first" type="date" required />
        </Field>
        <Field label="Last day">
          <input name="last" type="date" />
        </Field>
        <Field label="From" hint={localZone()}>
          <input name="from" type="time" required defaultValue="18:00" />
        </Field>
        <Field label="Until">
          <input name="until" type="time" required defaultValue="22:00" />
        </Field>
        <Field label="Takes">
          <input name="duration" autoCapitalize="off" placeholder="1h" />
        </Field>
      </div>
      <div class="row">
        <button class="primary">Make the plan</button>
      </div>
    </Form>
  )
}

function Join() {
  async function join({ link = '', relay }: Typed, session: Session) {
    const { plan } = await session.call('plan.join', { link, relay })
    go({ view: 'plans', subject: plan.id })
  }
  return (
    <Form send={join}>
      <Field label="Code or link">
        <input name="link" required autoComplete="off" autoCapitalize="off" />
      </Field>
      <Field label="Relay" hint="only if the organizer gave you one">
        <input name="relay" autoComplete="off" autoCapitalize="off" />
      </Field>
      <div class="row">
        <button class="primary">Join the plan</button>
      </div>
    </Form>
  )
}
