import { present } from '../invariant.ts'
import { MAX_PLAN_PEOPLE, MIN_PLAN_PEOPLE } from '../limits.ts'
import { entryId, fromHex, publicKey, toHex } from '../log/ids.ts'
import { isKeyShare, total } from '../plan/intersection.ts'
import { name, names, takeName } from './names.ts'
import { changePlan, changeSeat, isGuest, keyHolders, planIn, seatAt, type Plan } from './plan-records.ts'
import { planRule, proven, seatFor, stillOpen } from './plan-rule.ts'
import { members, peers, presentIds } from './records.ts'
import { presentMembers } from './roles.ts'
import { refuse, type Act, type Refusal } from './rule.ts'
import { update, type State } from './state.ts'
import { presentPeers } from './voters.ts'

/**
 * What a plan shares with other rooms. The rest could give someone else a vote or the organizer's powers, take a
 * person out without closing the plan, or record when each is at their machine.
 */
const SHARED = new Set(['member.admit', 'agent.add', 'key.rotate', 'peer.ready', 'peer.moved'])

const gathering = ({ status }: Plan) =>
  status === 'gathering'
    ? undefined
    : refuse('plan_started', 'the plan has started, with those who were in it then')

export const organizerOnly = (plan: Plan, { author }: Pick<Act, 'author'>, deed: string) =>
  author.id === plan.id
    ? undefined
    : refuse('not_organizer', `only the organizer may ${deed} the plan, and ${author.name} is not`)

/** A peer that was admitted counts before it has taken its seat. */
export function admitsMore(state: State, plan: Plan, timeMs: number): Refusal | undefined {
  const isFull = presentPeers(state).length + plan.seats.filter(isGuest).length >= MAX_PLAN_PEOPLE
  return (
    stillOpen(plan, timeMs) ??
    gathering(plan) ??
    (isFull ? refuse('plan_full', `a plan holds at most ${MAX_PLAN_PEOPLE} people`) : undefined)
  )
}

/** What a plan asks of the performatives that all rooms have. */
export function fitsPlan(kind: string, body: unknown, { state, timeMs }: Act): Refusal | undefined {
  const plan = planIn(state)
  if (!plan || kind.startsWith('plan.')) return undefined
  const { vote, role } = body as { vote?: boolean; role?: string }
  const admits = kind === 'member.admit'
  if (!SHARED.has(kind) || (admits && (vote || role !== undefined)))
    return refuse(
      'not_in_plans',
      'a plan is only for finding a time, and has no roles, no removals and no voter but its organizer',
    )
  return admits ? admitsMore(state, plan, timeMs) : undefined
}

/** A peer takes its seat, with its key share and the key of its person. */
export const takeSeat = planRule({ person: publicKey, ...proven }, ({ person, ...share }, plan, act) => {
  const { state, author } = act
  const { id, name, peer } = present(
    presentMembers(state).find(({ peer }) => peer === author.peer),
    "a peer's first participant",
  )
  if (seatAt(plan, peer)) return refuse('already_seated', `${name} is in the plan already`)
  const refusal = gathering(plan)
  if (refusal) return refusal
  if (!isKeyShare({ plan: plan.id, seat: id }, share))
    return refuse('bad_key_share', `${name} sent a key share without proof that it is theirs`)
  return void changePlan(state, {
    seats: [...plan.seats, { id, name, peer, person, share: toHex(share.points) }],
  })
})

/** A member keeps a seat for someone who has no peer. */
export const reserveSeat = planRule({ name }, (body, plan, act) => {
  const { state, id } = act
  const host = seatFor(plan, act)
  if ('code' in host) return host
  const refusal = admitsMore(state, plan, act.timeMs)
  if (refusal) return refusal
  const seat = { id, name: takeName(state, names, body.name, id), asked: body.name, peer: host.peer }
  return void changePlan(state, { seats: [...plan.seats, seat] })
})

/** The guest's key, once and for all. They may come after the start, since the joint key does not need them. */
export const enterSeat = planRule({ guest: entryId, person: publicKey }, ({ guest, person }, plan, act) => {
  const seat = seatFor(plan, act, guest)
  if ('code' in seat) return seat
  if (seat.person)
    return refuse('already_seated', `${seat.name} has entered already, with a key of their own`)
  return void changeSeat(act.state, seat, { person })
})

export const startPlan = planRule({}, (_, plan, act) => {
  const { state, timeMs } = act
  const organizer = seatFor(plan, act)
  const refusal = organizerOnly(plan, act, 'start') ?? ('code' in organizer ? organizer : gathering(plan))
  if (refusal) return refusal
  if (plan.seats.length < MIN_PLAN_PEOPLE)
    return refuse('too_few', `a plan needs at least ${MIN_PLAN_PEOPLE} people, and nobody else has joined`)

  // Whoever was admitted and took no seat would otherwise read what is opened, unseen by the others.
  for (const { id, peer } of presentMembers(state).filter(({ peer }) => !seatAt(plan, peer))) {
    update(state, members, id, { removed: true })
    update(state, peers, peer, { evicted: true })
    state.set(presentIds, id, undefined)
  }
  const shares = keyHolders(plan).map(({ share }) => fromHex(present(share, 'a key share')))
  return void changePlan(state, { status: 'negotiating', sinceMs: timeMs, jointKey: toHex(total(shares)) })
})
