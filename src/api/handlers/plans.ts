import { inWords } from '../../duration.ts'
import { foundingEntry } from '../../engine/setup.ts'
import { MeshError } from '../../errors.ts'
import { present } from '../../invariant.ts'
import { MAX_PLAN_PEOPLE, SECOND_MS } from '../../limits.ts'
import { planWindow } from '../../plan/window.ts'
import { localZone } from '../../plan/zone.ts'
import { closesMs, plans, seatAt } from '../../room/plan-records.ts'
import { admitsMore, organizerOnly } from '../../room/plan-seats.ts'
import { need } from '../../room/state.ts'
import type { Call, Handlers } from '../call.ts'
import { makeInvite } from '../inviting.ts'
import { joinRoom } from '../joining.ts'
import type { LocalPeer } from '../local-peer.ts'
import type { OpenRoom } from '../open-room.ts'
import type { PlanSummary } from '../plan-results.ts'
import { act, briefly, checkPlanText } from '../plans/acts.ts'
import { planOf, plansMeant } from '../plans/choice.ts'
import { isOver } from '../plans/inbox.ts'
import { sightIn, viewIn } from '../plans/sight.ts'
import { refusalError } from '../refusals.ts'
import { planSummary } from '../views/plans.ts'

/** Taking a seat needs one sync and no network, so only a fault makes it last this long. */
const SEATING_MS = 30 * SECOND_MS

function requirePerson({ desk }: LocalPeer): void {
  if (desk.person) return
  throw new MeshError(
    'no_person',
    'a plan needs a key that only you, and not your agent, can approve with',
    'Make it yourself, once, with: mesh person init',
  )
}

/** One use more than there are seats, so that a latecomer is told that the plan is full. */
function invitationTo(peer: LocalPeer, room: OpenRoom) {
  const by = present(room.hosted()[0], 'the organizer')
  const expiresMs = closesMs(planOf(room)) - room.nowMs
  return makeInvite(peer, room, by, { vote: false, uses: MAX_PLAN_PEOPLE, expiresMs, withCode: true })
}

/** The steward takes the seat. This waits until it has, and says whether that is settled. */
async function seated(call: Call, room: OpenRoom): Promise<boolean> {
  const self = call.peer.home.key.key
  await room.until(() => seatAt(planOf(room), self) !== undefined || planOf(room).status !== 'gathering', {
    timeoutMs: SEATING_MS,
    signal: call.signal,
  })
  const isSettled = () => seatAt(need(room.settled, plans, ''), self) !== undefined
  await briefly(room, () => isSettled() || !seatAt(planOf(room), self), call)
  await room.synced()
  if (seatAt(planOf(room), self)) return isSettled()
  const refusal = admitsMore(room.engine.view(), planOf(room), room.nowMs)
  throw refusalError(refusal ?? { code: 'not_seated', message: 'this peer has not taken its seat yet' })
}

const stageOf = (room: OpenRoom, { status, proposal }: PlanSummary) =>
  `${status}/${proposal?.version}/${planOf(room).seats.length}`

export const planHandlers: Handlers<`plan.${'create' | 'invite' | 'join' | 'start' | 'show' | 'list' | 'wait' | 'leave' | 'close'}`> =
  {
    async 'plan.create'({ goal, place, dates, hours, duration, tz = localZone() }, call) {
      const { peer } = call
      const { home } = peer
      const window = planWindow({ dates, hours, durationMs: duration, zone: tz }, Date.now())
      const plan = {
        goal: checkPlanText(goal, 'the goal'),
        place: checkPlanText(place, 'the place'),
        ...window,
      }
      requirePerson(peer)
      // Or a paused peer would be left with a plan that nobody was invited to.
      await peer.connectivity.up()
      const { signer, next } = home.keyring.addPair()
      const body = { room: 'plan', name: call.name, peer: home.key.key, next, plan }
      const room = await peer.addRoom(foundingEntry(body, signer, Date.now()))
      const settled = await seated(call, room)
      return { entry: room.id, settled, ...(await invitationTo(peer, room)), plan: viewIn(room) }
    },

    async 'plan.invite'(_, { peer, room, view, me }) {
      const plan = planOf(room)
      const refusal = organizerOnly(plan, { author: me }, 'invite to') ?? admitsMore(view, plan, room.nowMs)
      if (refusal) throw refusalError(refusal)
      return { ...(await invitationTo(peer, room)), plan: viewIn(room) }
    },

    async 'plan.join'({ link, relay }, call, emit) {
      requirePerson(call.peer)
      const { room, member } = await joinRoom(call, link, { relay, emit, isPlan: true })
      return { entry: member.id, settled: await seated(call, room), plan: viewIn(room) }
    },

    'plan.start': (input, call) => act(call, input, () => ({ kind: 'plan.start', body: {} })),
    'plan.leave': (input, call) => act(call, input, () => ({ kind: 'plan.leave', body: {} })),
    'plan.close': (input, call) => act(call, input, () => ({ kind: 'plan.close', body: {} })),

    'plan.show': ({ guest }, { room }) => ({ plan: viewIn(room, guest) }),

    async 'plan.list'(_, { peer: { desk } }) {
      const listed = desk.rooms.map((room) => planSummary(sightIn(room)))
      await Promise.all(desk.rooms.map((room) => room.synced()))
      return { plans: listed }
    },

    // It looks at the state rather than at events, so what came while nobody was waiting is not lost.
    async 'plan.wait'({ timeout = Infinity, next, plan, guest }, { peer, signal }) {
      const endMs = performance.now() + timeout
      const summaryOf = (room: OpenRoom) => planSummary(sightIn(room, guest))
      const stages = new Map(plansMeant(peer, plan).map((room) => [room, stageOf(room, summaryOf(room))]))
      const calls = (room: OpenRoom) => {
        const summary = summaryOf(room)
        const hasMoved = summary.settled && stageOf(room, summary) !== stages.get(room)
        return isOver(room, summary) || (next ? hasMoved : summary.needs !== null)
      }
      while (!signal?.aborted) {
        const room = [...stages.keys()].find(calls)
        if (room) {
          const view = viewIn(room, guest)
          await room.synced()
          return { plan: view }
        }
        if (performance.now() >= endMs) break
        await peer.desk.nextChange(endMs - performance.now(), signal)
      }
      const awaited = [...new Set([...stages.keys()].flatMap((room) => summaryOf(room).waitingFor))]
      throw new MeshError(
        'timeout',
        `nothing came${timeout < Infinity ? ` in ${inWords(timeout)}` : ''}${awaited.length > 0 ? `; still waiting for ${awaited.join(', ')}` : ''}`,
        'See where things stand with: mesh plan show',
      )
    },
  }
