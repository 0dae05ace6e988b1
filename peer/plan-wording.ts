import type { PersonView, PlanView } from '../src/api/plan-results.ts'
import { inWords } from '../src/duration.ts'
import { showClock, showDay, showSpan } from '../src/plan/show-time.ts'
import { localZone } from '../src/plan/zone.ts'
import { counted } from './wording.ts'

// How a plan stands, for the terminal and the page alike.

export const spanOf = (start: string, { durationMs }: PlanView) =>
  showSpan(Date.parse(start), durationMs, localZone())

export function windowOf({ candidates, durationMs }: PlanView): string {
  const zone = localZone()
  const ends = [...new Set([candidates[0], candidates.at(-1)])].map((time) => Date.parse(time ?? ''))
  const days = new Set(ends.map((timeMs) => showDay(timeMs, zone)))
  const starts = ends.map((timeMs) => showClock(timeMs, zone)).join(' and the last at ')
  return `${counted(candidates.length, 'time')} of ${inWords(durationMs)}, ${[...days].join(' to ')}, ${ends.length > 1 ? 'the first ' : ''}at ${starts} (${zone})`
}

export function standingOf({ status }: PlanView, person: PersonView): string {
  if (person.left) return 'left'
  if (person.receipt) return 'reported back'
  if (person.approved) return 'approved'
  if (!person.person) return 'has not joined yet'
  return person.answered ? 'answered' : status === 'gathering' ? 'joined' : ''
}

export function waitingLine({
  status,
  waitingFor,
  waitingForPeers,
  organizer,
  settled,
}: PlanView): string | undefined {
  const names = waitingFor.join(', ')
  if (!settled) return `the peer of ${organizer} to come online and settle this`
  if (waitingForPeers)
    return `the ${waitingFor.length > 1 ? 'peers' : 'peer'} of ${names} to work out the time, which takes a moment once all are online`
  if (status === 'gathering') return names ? `${names} to start it` : 'others to join'
  const deed =
    status === 'negotiating' ? 'answer' : status === 'proposed' ? 'approve or decline' : 'report back'
  return names ? `${names} to ${deed}` : undefined
}
