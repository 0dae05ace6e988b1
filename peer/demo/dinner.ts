import { planView } from '../../src/api/views/plans.ts'
import { invariant, present } from '../../src/invariant.ts'
import { busyFlags } from '../../src/plan/availability.ts'
import { Rehearsal, type Player } from './rehearsal.ts'
import { showClock, utcText } from '../../src/plan/show-time.ts'
import { wallAt } from '../../src/plan/wall-time.ts'
import { planWindow } from '../../src/plan/window.ts'
import { localZone, offsetsOf } from '../../src/plan/zone.ts'
import type { Refusal } from '../../src/room/rule.ts'
import { planLines } from '../cli/render/plans.ts'
import { spanOf } from '../plan-wording.ts'
import { bold, dim, green, indented, red, table } from '../cli/terminal.ts'

export interface Verdict {
  readonly act: 'approve' | 'decline'
  readonly version: number
}

/** Whoever plays the part of the person. */
export interface Audience {
  tell(lines: string[]): Promise<void>
  /** Gives nothing if they walk away. */
  ask(version: number): Promise<Verdict | undefined>
}

const HOURS = '18-23'
/** When each is busy. That leaves three of the nine times. */
const BUSY = {
  you: '18:00-18:45',
  ann: '18:00-19:00',
  bob: '22:30-23:00',
  cy: '18:30-19:30',
  dee: '21:30-22:00',
}

const OWN_PLAN = [
  'mesh init <your name>',
  'mesh person init',
  'mesh plan create Dinner --place "Da Mario" --dates fri..sun --hours 6-10pm',
]

const scene = (title: string, lines: string[]) => ['', bold(title), ...indented(lines)]
const applied = (refusal: Refusal | undefined) =>
  invariant(!refusal, `the demo is not refused: ${refusal?.message}`)

/** A plan of five from start to end. Every outcome that it tells is read from the fold. */
export async function playDinner(audience: Audience): Promise<void> {
  const { zone, durationMs, days } = planWindow(
    { dates: 'tomorrow', hours: HOURS, zone: localZone() },
    Date.now(),
  )
  const startsMs = days.flat()
  const room = await Rehearsal.begin({ goal: 'Dinner', place: 'Da Mario', zone, durationMs, days }, 'you')
  const you = room.organizer
  const view = () => planView({ state: room.state, settled: room.state, seat: undefined })
  const status = () => dim(`status: ${room.plan.status}`)
  await audience.tell([bold('Five people fix a dinner, by the real rules and cryptography, in memory.')])

  const others = Object.keys(BUSY)
    .filter((name) => name !== you.name)
    .map((name) => room.join(name))
  const names = others.map(({ name }) => name).join(', ')
  await audience.tell(
    scene('1. You make the plan, and four sample people join.', [
      `${startsMs.length} times tomorrow, with ${names}`,
      status(),
    ]),
  )

  applied(room.start())
  const date = utcText(wallAt(present(startsMs[0], 'a candidate'), offsetsOf(zone))).slice(0, 10)
  const freeOf = ({ name }: Player) =>
    busyFlags({ startsMs, durationMs, zone }, { busy: [`${date} ${BUSY[name as keyof typeof BUSY]}`] }).map(
      (busy) => !busy,
    )
  const answers = table(
    room.players.map((player) => [
      player.name,
      ...freeOf(player).map((free) => (player !== you ? dim('?') : free ? green('free') : 'busy')),
    ]),
    ['', ...startsMs.map((startMs) => showClock(startMs, zone))],
  )
  await audience.tell(
    scene('2. Each agent answers for every time. Answers are encrypted, so you see only your own.', [
      ...answers,
      status(),
    ]),
  )
  for (const player of room.players) applied(player.answer(freeOf(player)))

  await audience.tell(
    scene('3. The earliest time that suits all is proposed, and each person approves or declines.', [
      'You may decline once. Try a second decline, or approve a version that is gone.',
    ]),
  )
  for (let shown = 0; room.plan.status === 'proposed';) {
    const { version, start } = present(view().proposal ?? undefined, 'a proposal')
    if (version > shown) {
      shown = version
      for (const player of others) applied(player.approve(version))
      await audience.tell([
        '',
        ...indented([`Version ${version}: ${bold(spanOf(start, view()))}`, `${names} approve it.`]),
      ])
    }
    const verdict = await audience.ask(version)
    if (!verdict) return audience.tell(['', 'You left the demo. Nothing was kept.'])
    const refusal = you[verdict.act](verdict.version)
    if (refusal) await audience.tell(indented([`${red(refusal.code)}: ${refusal.message}`]))
  }

  await audience.tell(scene('4. All have approved one version, so the commitment is recorded.', [status()]))
  for (const player of room.players) applied(player.say('plan.receipt', {}))
  await audience.tell([
    ...scene("5. Each agent reports that the event is in its person's calendar.", planLines(view())),
    ...scene('Nothing was written or sent. For a plan of your own:', OWN_PLAN),
  ])
}
