import type { ComponentChildren } from 'preact'
import type { EscalationView, InboxItem, QuestionView } from '../../../../src/api/results.ts'
import type { Some } from '../../../../src/api/specs/page.ts'
import { useLive, type Session } from '../live.ts'
import { Form, Heading, type Typed } from '../parts/controls.tsx'
import { Empty, Pending, toast } from '../parts/notices.tsx'
import { Badge, boxFor, Person, Prose, Provisional, Words } from '../parts/text.tsx'
import { When } from '../parts/time.tsx'
import { PlanRows } from '../plan/summary.tsx'
import { Delivery } from '../tasks/delivery.tsx'
import { TaskLink } from './entry.tsx'

export function Needs() {
  const { data: needs, error } = useLive('page.needs', {})
  return (
    <div class="view">
      <Heading title="Needs me" />
      {!needs ? (
        <Pending error={error} />
      ) : Object.values<Some<unknown>>({ ...needs }).every(({ total }) => total === 0) ? (
        <Empty icon="check" title="Nothing needs you">
          Deliveries to judge, questions to answer, escalations, mentions and plans show up here.
        </Empty>
      ) : (
        <>
          <Group title="Plans" list={needs.plans}>
            <PlanRows plans={needs.plans.shown} />
          </Group>
          <Group title="Verdicts" list={needs.verdicts}>
            {needs.verdicts.shown.map(
              (task) =>
                task.delivery && (
                  <Delivery key={task.delivery.entry} task={task} delivery={task.delivery} withTask />
                ),
            )}
          </Group>
          <Group title="Questions" list={needs.questions}>
            {needs.questions.shown.map((question) => (
              <Question key={question.id} question={question} />
            ))}
          </Group>
          <Group title="Escalations" list={needs.escalations}>
            {needs.escalations.shown.map((escalation) => (
              <Escalation key={escalation.id} escalation={escalation} />
            ))}
          </Group>
          <Group title="News" list={needs.news}>
            {needs.news.shown.map((item) => (
              <News key={item.id} item={item} />
            ))}
            <Form send={(_, session) => session.call('inbox', { mark: true })} class="row">
              <button>Mark all as read</button>
            </Form>
          </Group>
        </>
      )}
    </div>
  )
}

function Group({
  title,
  list,
  children,
}: {
  title: string
  list: Some<unknown>
  children: ComponentChildren
}) {
  const { shown, total } = list
  return total === 0 ? null : (
    <section class="stack" aria-label={title}>
      <h2 class="label">
        {title} <small>{total > shown.length ? `${shown.length} of ${total.toLocaleString()}` : total}</small>
      </h2>
      {children}
    </section>
  )
}

function Question({ question }: { question: QuestionView }) {
  const { id, asker, options, deadline, state, settled } = question
  async function answer({ option, resolution = '' }: Typed, session: Session) {
    await session.call('decide.answer', { id, resolution: options[Number(option)] ?? resolution })
    toast(`Answered ${asker}`)
  }
  return (
    <article class={boxFor('box', settled)}>
      <div class="row">
        <Person name={asker} />
        <span class="muted">asks</span>
        {state === 'overdue' && <Badge tone="bad">overdue</Badge>}
        <Provisional settled={settled} />
        <span class="aside">
          due <When time={deadline} />
        </span>
      </div>
      <Prose text={question.question} />
      {options.length > 0 ? (
        <Form send={answer} class="row">
          {options.map((option, at) => (
            <button key={option} name="option" value={at}>
              <Words text={option} />
            </button>
          ))}
        </Form>
      ) : (
        <Form send={answer} class="inline">
          <textarea
            name="resolution"
            required
            rows={1}
            dir="auto"
            aria-label="Answer"
            placeholder="Your answer"
          />
          <button class="primary">Answer</button>
        </Form>
      )}
    </article>
  )
}

function Escalation({ escalation: { id, message, task, since, settled } }: { escalation: EscalationView }) {
  const ack = (_: Typed, session: Session) =>
    session.call('ack', { id }).then(() => toast('The others now see that you are on it'))
  return (
    <article class={boxFor('box', settled)}>
      <div class="row">
        <strong>
          <Words text={message} />
        </strong>
        <Provisional settled={settled} />
        <When time={since} />
      </div>
      <Form send={ack} class="row">
        <button>Acknowledge</button>
        {task && <TaskLink taskRef={task} />}
      </Form>
    </article>
  )
}

const News = ({ item: { message, body, task, time, settled } }: { item: InboxItem }) => (
  <article class={boxFor('box', settled)}>
    <div class="row">
      <strong>
        <Words text={message} />
      </strong>
      {task && <TaskLink taskRef={task} />}
      <Provisional settled={settled} />
      <When time={time} />
    </div>
    <Prose text={body} />
  </article>
)
