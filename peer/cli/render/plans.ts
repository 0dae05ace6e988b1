import type { AnswerView, PlanNeed, PlanView } from '../../../src/api/plan-results.ts'
import type { Invitation } from '../../../src/api/specs/invites.ts'
import type { planSpecs } from '../../../src/api/specs/plans.ts'
import { CANDIDATE_STEP_MS, MAX_PLAN_PEOPLE } from '../../../src/limits.ts'
import { showClock, showDay } from '../../../src/plan/show-time.ts'
import { localZone } from '../../../src/plan/zone.ts'
import { spanOf, standingOf, waitingLine, windowOf } from '../../plan-wording.ts'
import {
  bold,
  counted,
  dim,
  excerpt,
  facts,
  green,
  indented,
  provisional,
  quoted,
  red,
  relative,
  safe,
  section,
  table,
  told,
  yellow,
} from '../terminal.ts'
import { invitationLines } from './invites.ts'
import type { Renderers } from './renderer.ts'

const STATUS_COLOURS = { proposed: yellow, committed: green, completed: green, failed: red, closed: dim }

const statusOf = ({ status }: Pick<PlanView, 'status'>) =>
  status === 'gathering' || status === 'negotiating' ? status : STATUS_COLOURS[status](status)

const peopleTable = (plan: PlanView) =>
  table(
    plan.people.map((person) => [
      person.name + (person.seat === plan.me?.seat ? ' (you)' : ''),
      person.host ? `guest of ${person.host}` : person.name === plan.organizer ? 'organizer' : '',
      standingOf(plan, person),
      person.declined ? dim('has used their decline') : '',
    ]),
  )

function nextLine({ needs, proposal, me, ended, status, answers }: PlanView): string[] {
  const version = proposal?.version
  const steps: Record<PlanNeed, string> = {
    start: 'Once everyone is in: mesh plan start',
    answer: answers
      ? 'Next, to send your draft: mesh plan answer'
      : 'Next: mesh plan answer --calendar <file.ics>, or --busy <range>, or --all-free',
    approve: `Next, in person: mesh plan approve ${version}${me?.declined ? '' : `, or mesh plan decline ${version}`}`,
    receipt: 'Next: mesh plan receipt --calendar <file.ics>',
  }
  if (needs) return [steps[needs]]
  return ended || status === 'completed' || !me || me.left
    ? []
    : [dim('Wait for your turn with: mesh plan wait')]
}

const adviceLines = ({ recommendation }: PlanView) =>
  recommendation
    ? [
        `${recommendation.by} recommends that you ${bold(recommendation.advice)}`,
        ...(recommendation.reason ? quoted(recommendation.reason) : []),
      ]
    : []

/** What an act has led to, in a few lines. */
function outlook(plan: PlanView): string[] {
  const { proposal, ended, digest } = plan
  const time = proposal && bold(spanOf(proposal.start, plan))
  const waiting = waitingLine(plan)
  return [
    ...(time
      ? [digest ? `All have committed to ${time}.` : `Proposed, as version ${proposal.version}: ${time}`]
      : []),
    ...(plan.status === 'completed' ? ['The plan is completed.'] : []),
    ...(ended
      ? [`The plan ${plan.status === 'failed' ? 'has failed' : 'is closed'}: ${ended.message}.`]
      : []),
    ...(waiting ? [`Waiting for ${waiting}.`] : []),
    ...nextLine(plan),
  ]
}

/** What a person is about to sign. */
export const proposalLines = (plan: PlanView, start: string) => [
  `${bold(safe(plan.goal))} at ${safe(plan.place)}, with ${plan.people.map(({ name }) => name).join(', ')}`,
  bold(spanOf(start, plan)),
  ...adviceLines(plan),
]

export function planLines(plan: PlanView): string[] {
  const { proposal, digest, ended } = plan
  const free = plan.answers?.filter((answer) => answer.free).length
  const next = [...adviceLines(plan), ...nextLine(plan)]
  return [
    [bold(safe(plan.goal)), statusOf(plan), provisional(plan.settled)].filter(Boolean).join('  '),
    ...indented(
      facts([
        ['plan', plan.id],
        ['place', safe(plan.place)],
        ['window', windowOf(plan)],
        [
          digest ? 'time' : 'proposal',
          proposal && `${bold(spanOf(proposal.start, plan))}, version ${proposal.version}`,
        ],
        ['digest', digest],
        [
          plan.me?.answered ? 'your answer' : 'your draft',
          free !== undefined && `free at ${counted(free, 'time')}`,
        ],
        ['why', ended?.message],
        ['waiting for', waitingLine(plan)],
        ['false proofs', red(plan.falseProofs.join(', '))],
        ['closes', !ended && plan.status !== 'completed' && relative(plan.closes)],
      ]),
    ),
    ...section('People', peopleTable(plan)),
    ...(next.length > 0 ? ['', ...next] : []),
  ]
}

/** A row for each day, with runs of equal answers as one: free 18:00 to 19:30. */
function answerTable(answers: readonly AnswerView[]): string[] {
  const zone = localZone()
  const days = new Map<string, { free: boolean; firstMs: number; lastMs: number }[]>()
  for (const { start, free } of answers) {
    const startMs = Date.parse(start)
    const day = showDay(startMs, zone)
    const runs = days.get(day) ?? []
    const last = runs.at(-1)
    if (last?.free === free && startMs - last.lastMs === CANDIDATE_STEP_MS) last.lastMs = startMs
    else days.set(day, [...runs, { free, firstMs: startMs, lastMs: startMs }])
  }
  const rows = [...days].map(([day, runs]) => {
    const starts = (isFree: boolean) =>
      runs
        .filter(({ free }) => free === isFree)
        .map(({ firstMs, lastMs }) =>
          [...new Set([firstMs, lastMs])].map((ms) => showClock(ms, zone)).join(' to '),
        )
        .join(', ') || '-'
    return [day, green(starts(true)), starts(false)]
  })
  return table(rows, [zone, 'FREE TO START AT', 'NOT FREE TO START AT'])
}

const invited = (invitation: Invitation) =>
  invitationLines(invitation, 'mesh plan join', {
    admits: `people until you start the plan, ${MAX_PLAN_PEOPLE} in all,`,
    again: 'make a new one with `mesh plan invite`',
  })

const after =
  (sentence: string) =>
  ({ plan, settled }: { plan: PlanView; settled: boolean }) => [told(sentence, settled), ...outlook(plan)]

export const planRenderers: Renderers<keyof typeof planSpecs> = {
  'plan.create': ({ plan, ...invitation }) => [
    `Made plan ${plan.id}: ${bold(safe(plan.goal))}, ${windowOf(plan)}. The others join with:`,
    '',
    ...invited(invitation),
    '',
    'Once everyone is in: mesh plan start',
  ],
  'plan.invite': invited,
  'plan.join': ({ plan, settled }) => [
    told(`Joined as ${bold(plan.me?.name ?? '')}`, settled),
    '',
    ...planLines(plan),
  ],
  'plan.start': (output) =>
    after(`Started, with ${output.plan.people.map(({ name }) => name).join(', ')}`)(output),
  'plan.answer': ({ answers, plan, settled }) => [
    ...answerTable(answers),
    '',
    ...(settled === undefined
      ? [
          'This is a draft, and nothing was sent. Change it with --draft and --busy or --free.',
          `Send it${plan.status === 'gathering' ? ', once the plan has started,' : ''} with: mesh plan answer`,
        ]
      : after('Your answer is sent, encrypted')({ plan, settled })),
  ],
  'plan.recommend': ({ plan }) => [...adviceLines(plan), ...nextLine(plan)],
  'plan.receipt': ({ calendar, plan, settled }) => [
    calendar
      ? `The event ${calendar.event === 'added' ? 'was added to' : 'is already in'} ${safe(calendar.file)}`
      : dim('No calendar was changed. To get the event, run this again with --calendar <file.ics>.'),
    ...(settled === undefined ? outlook(plan) : after('Your receipt is sent')({ plan, settled })),
  ],
  'plan.show': ({ plan }) => planLines(plan),
  'plan.wait': ({ plan }) => planLines(plan),
  'plan.list': ({ plans }) =>
    plans.length === 0
      ? ['No plans yet. Make one with: mesh plan create']
      : table(
          plans.map((plan) => [
            plan.id,
            excerpt(plan.goal, 40),
            statusOf(plan),
            plan.needs ?? '',
            plan.waitingFor.join(', '),
          ]),
          ['PLAN', 'GOAL', 'STATUS', 'YOUR TURN TO', 'WAITING FOR'],
        ),
  'plan.leave': after('You have left'),
  'plan.close': after('Closed'),
  'plan.sign': (output) => {
    const { me, proposal } = output.plan
    return after(me?.approved ? `You have approved version ${proposal?.version}` : 'You have declined')(
      output,
    )
  },
  'person.keep': () => [
    'Made your person key. Only its passphrase approves or declines a time, so keep that from your agent.',
    'Next: mesh plan create, or mesh plan join <code>',
  ],
  'person.show': () => [],
  'plan.prepare': () => [],
  'plan.reserve': () => [],
  'plan.enter': () => [],
  'plan.relay': () => [],
}
