import { contractOf } from '../../room/plan-records.ts'
import type { LocalPeer } from '../local-peer.ts'
import type { OpenRoom } from '../open-room.ts'
import type { PlanNeed, PlanSummary } from '../plan-results.ts'
import type { InboxItem } from '../results.ts'
import { timeOf } from '../views/entries.ts'
import { endingView, planSummary } from '../views/plans.ts'
import { planOf } from './choice.ts'
import { sightIn } from './sight.ts'

/** A plan whose organizer is gone for good runs out of days without a seal to say so. */
export function isOver(room: OpenRoom, { status, settled }: PlanSummary): boolean {
  const hasEnded = status === 'completed' || status === 'failed' || status === 'closed'
  return hasEnded && (settled || planOf(room).ending?.reason === 'expired')
}

function askedBy(
  { id, proposal }: PlanSummary,
  need: PlanNeed,
  hasDraft: boolean,
): [message: string, hint: string] {
  const command = (words: string) => `mesh plan ${words} --plan ${id}`
  const version = proposal?.version
  const asked: Record<PlanNeed, [string, string]> = {
    start: ['people have joined your plan', `${command('show')}, and once all are in: ${command('start')}`],
    answer: ['a plan needs your answer', command(hasDraft ? 'answer' : 'answer --calendar <file.ics>')],
    approve: [
      `a plan proposes a time, as version ${version}`,
      `${command('show')}, then in person: ${command(`approve ${version}`)}, or decline`,
    ],
    receipt: ['everyone has approved the time of a plan', command('receipt --calendar <file.ics>')],
  }
  return asked[need]
}

/** A plan has one item at most: what it needs of this peer's person, or how it ended. */
function itemOf(room: OpenRoom): InboxItem | undefined {
  const plan = planOf(room)
  const sight = sightIn(room)
  const summary = planSummary(sight)
  const { id, needs, status, settled, proposal } = summary
  const item = {
    time: timeOf(plan.sinceMs),
    body: contractOf(room.settled).goal,
    from: null,
    task: null,
    plan: id,
    settled,
  }
  if (needs) {
    const [message, hint] = askedBy(summary, needs, sight.free !== undefined)
    const occasion = needs === 'start' ? plan.seats.length : (proposal?.version ?? 0)
    return { id: `plan_due:${id}:${needs}:${occasion}`, kind: 'plan_due', message, hint, ...item }
  }
  // Nobody wakes themselves.
  if (!isOver(room, summary) || room.hosted().some((member) => member.id === plan.ending?.by))
    return undefined
  const why = plan.ending ? `: ${endingView(plan, plan.ending).message}` : ''
  const message = `a plan ${status === 'failed' ? 'has' : 'is'} ${status}${why}`
  return {
    id: `plan_ended:${id}:${status}`,
    kind: 'plan_ended',
    message,
    hint: `mesh plan show --plan ${id}`,
    ...item,
  }
}

/** The plans' part of one participant's inbox. Plans belong to the home, so each of its participants is told. */
export class PlanInbox {
  private readonly items: { room: OpenRoom; item: InboxItem }[]
  private readonly key: string

  constructor({ desk }: LocalPeer, participant: string) {
    this.key = `plan/read/${participant}`
    this.items = desk.rooms.flatMap((room) => {
      const item = itemOf(room)
      return item ? [{ room, item }] : []
    })
  }

  /** What is due stays until it is dealt with, read or not. */
  get due(): InboxItem[] {
    return this.items.map(({ item }) => item).filter(({ kind }) => kind === 'plan_due')
  }

  get unread(): InboxItem[] {
    return this.items.filter(({ room, item }) => room.recall(this.key) !== item.id).map(({ item }) => item)
  }

  markRead(shown: readonly InboxItem[]): void {
    for (const { room, item } of this.items.filter(({ item }) => shown.includes(item))) {
      room.remember(this.key, item.id)
      // A mark that a crash loses only shows its item again, so nobody waits for it.
      room.engine.afterSync(() => undefined)
    }
  }
}
