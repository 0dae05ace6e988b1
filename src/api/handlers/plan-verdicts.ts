import { MeshError } from '../../errors.ts'
import { present } from '../../invariant.ts'
import { SIGNATURE_BYTES } from '../../log/crypto.ts'
import { appointmentOf } from '../../plan/appointment.ts'
import { addToCalendar } from '../../plan/calendar/add.ts'
import { personExists, readLockedKey } from '../../plan/locked-key.ts'
import type { SignedAct } from '../../plan/statement.ts'
import type { Kind } from '../../room/performatives.ts'
import { proposalToJudge, termsOf } from '../../room/plan-proposals.ts'
import { hasEnded, planIn, presentProposal, seatAt } from '../../room/plan-records.ts'
import { stillOpen } from '../../room/plan-rule.ts'
import type { Call, Handlers } from '../call.ts'
import type { Checked } from '../operations.ts'
import { act, briefly, bytesIn, checkPlanText, foresee, planOutcome } from '../plans/acts.ts'
import { planOf } from '../plans/choice.ts'
import { guestSeat, OWN_ADVICE, viewIn } from '../plans/sight.ts'
import { refusalError } from '../refusals.ts'
import { shortId } from '../views/entries.ts'
import type { Advice } from '../views/plans.ts'
import { submit, type Intent } from '../write.ts'

const isVerdict = (act: SignedAct) => act === 'approve' || act === 'decline'

function intentOf(
  { room }: Call,
  { act, version, guest: typed }: Checked<'plan.prepare'>,
  signature: Uint8Array,
): Intent<'plan.approve' | 'plan.decline'> | Intent<'plan.leave' | 'plan.receipt'> {
  const guest = typed === undefined ? undefined : guestSeat(room, typed)
  if (!isVerdict(act)) return { kind: `plan.${act}`, body: { guest, signature } }
  if (version !== undefined) return { kind: `plan.${act}`, body: { version, guest, signature } }
  throw new MeshError('usage', `say which version to ${act}`, 'See the proposal with: mesh plan show')
}

/** The event to put in a calendar, once the commitment can no longer lose a race. */
async function settledAppointment(call: Call) {
  const { room } = call
  await briefly(room, () => !planOf(room).commitment || planIn(room.settled)?.commitment !== undefined, call)
  const appointment = appointmentOf(viewIn(room))
  if (appointment) return appointment
  throw new MeshError(
    'not_committed',
    "everyone has approved, but the organizer's peer has not settled the commitment yet",
    'Wait until it has with: mesh plan wait',
  )
}

export const planVerdictHandlers: Handlers<
  'person.keep' | 'person.show' | `plan.${'recommend' | 'prepare' | 'sign' | 'receipt'}`
> = {
  'person.show': (_, { peer }) => ({ key: peer.desk.lockedKey ?? null }),

  'person.keep'({ key, replace }, { peer: { desk, home } }) {
    const { person } = readLockedKey(key)
    if (desk.lockedKey !== undefined && !replace) throw personExists()
    const needing = desk.rooms
      .map(planOf)
      .find((plan) => seatAt(plan, home.key.key) && !plan.commitment && !hasEnded(plan))
    if (needing && desk.lockedKey !== undefined) {
      throw new MeshError(
        'person_exists',
        `only the present person key can approve in plan ${shortId(needing.id)}`,
        `Finish that plan first, or give it up with: mesh plan leave --plan ${shortId(needing.id)}`,
      )
    }
    desk.keep(key)
    return { person }
  },

  'plan.recommend'({ advice, body }, call) {
    const { room } = call
    const plan = planOf(room)
    const version = presentProposal(plan)?.version
    const none = { code: 'no_proposal', message: 'no time is proposed yet' } as const
    const proposal = stillOpen(plan, room.nowMs) ?? (version ? proposalToJudge(plan, version) : none)
    if ('code' in proposal) throw refusalError(proposal)
    const reason = body === undefined ? null : checkPlanText(body, '--body')
    room.remember(OWN_ADVICE, { advice, by: call.caller, reason, digest: proposal.digest } satisfies Advice)
    return { plan: viewIn(room) }
  },

  async 'plan.prepare'(input, call) {
    const { room, peer } = call
    const { act, guest, version = 0, retry } = input
    const proposal = isVerdict(act) ? planOf(room).proposals[version - 1] : undefined
    if (!retry || !proposal)
      foresee<Kind>(call, intentOf(call, input, new Uint8Array(SIGNATURE_BYTES)), 'not_person')
    if (act === 'receipt') await settledAppointment(call)
    const plan = viewIn(room, guest)
    const { seat, person } = present(plan.me ?? undefined, 'a seat')
    if (guest === undefined && peer.desk.person !== person) {
      throw new MeshError(
        'wrong_key',
        'this home no longer has the person key that joined the plan',
        'Put person.key in the home folder back from a backup, or give the plan up with: mesh plan leave',
      )
    }
    const key = guest === undefined ? peer.desk.lockedKey : undefined
    return {
      plan,
      statement: { plan: room.id, seat, act, ...(proposal && termsOf(proposal)) },
      key: key ?? null,
    }
  },

  'plan.sign': (input, call) =>
    act<Kind>(call, input, () => intentOf(call, input, bytesIn(input.signature, 'the signature'))),

  // Run again, it adds the event where it is missing, and reports nothing twice. A closed plan still gives its event.
  async 'plan.receipt'(input, call) {
    const intent = { kind: 'plan.receipt', body: {} } as const
    const file = input.calendar
    const plan = planOf(call.room)
    const isTooLate = file !== undefined && plan.commitment && stillOpen(plan, call.room.nowMs)
    if (!isTooLate) foresee(call, intent, 'already_done')
    const appointment = await settledAppointment(call)
    const calendar = file === undefined ? null : { file, event: await addToCalendar(file, appointment) }
    if (isTooLate) return { plan: viewIn(call.room), calendar }
    const entry = seatAt(planOf(call.room), call.me.peer)?.receipt ?? submit(call, input, () => intent)
    return { ...(await planOutcome(call, input, entry)), calendar }
  },
}
