import { MeshError } from '../../errors.ts'
import { present } from '../../invariant.ts'
import { sha256 } from '../../log/crypto.ts'
import { fromHex, type EntryId } from '../../log/ids.ts'
import { busyFlags, type Slots } from '../../plan/availability.ts'
import { readCalendars } from '../../plan/calendar/read.ts'
import type { Proven } from '../../plan/intersection.ts'
import { localZone, parseZone } from '../../plan/zone.ts'
import { contractOf } from '../../room/plan-records.ts'
import type { Call, Handlers } from '../call.ts'
import type { Checked } from '../operations.ts'
import { bytesIn, foresee, planOutcome } from '../plans/acts.ts'
import { planOf } from '../plans/choice.ts'
import { guestSeat, OWN_ANSWER, viewIn } from '../plans/sight.ts'
import { ownsShare } from '../plans/steward.ts'
import type { WriteOptions } from '../spec.ts'
import { answerViews } from '../views/plans.ts'
import { doneBefore, submit } from '../write.ts'

const NOTHING = { points: new Uint8Array(), proof: new Uint8Array() }

const misuse = (message: string) =>
  new MeshError('usage', message, 'Give --calendar <file.ics>, --busy <range>, --free <range> or --all-free.')

/** For each candidate, whether the person is free. `kept` gives their draft as it is once the calendars are read. */
async function freeTimes(
  input: Checked<'plan.answer'>,
  slots: Slots,
  kept: () => boolean[] | undefined,
): Promise<boolean[]> {
  const { ticks, calendar, allFree, busy, free } = input
  if ([ticks, calendar, allFree].filter(Boolean).length > 1)
    throw misuse('an answer starts from a calendar or from --all-free, not from both')
  if (ticks && (ticks.length !== slots.startsMs.length || ticks.some((tick) => typeof tick !== 'boolean'))) {
    const message = `ticks must be true or false for each of the ${slots.startsMs.length} candidates`
    throw new MeshError('bad_input', message, 'They are listed by: mesh plan show --json')
  }
  const events = calendar && (await readCalendars(calendar, slots))
  const draft = (ticks ?? kept())?.map((isFree) => !isFree)
  if (!events && !draft && !allFree && !busy && !free)
    throw misuse('there is no draft, so the answer must say when you are free')
  return busyFlags(slots, { events, draft, allFree, busy, free }).map((isBusy) => !isBusy)
}

/** The parts go to disk in one batch, so a crash leaves the whole answer or none. */
function submitParts(
  call: Call,
  input: WriteOptions,
  proven: readonly Proven[],
  signed: { guest?: EntryId; signature?: Uint8Array } = {},
): EntryId {
  const parts = proven.map(({ points }) => sha256(points))
  const ids = proven.map((part, at) =>
    submit(call, at === proven.length - 1 ? input : {}, () => ({
      kind: 'plan.answer',
      body: { parts, ...part, ...signed },
      holdBack: true,
    })),
  )
  return present(ids.at(-1), 'a part')
}

export const planAnswerHandlers: Handlers<'plan.answer' | 'plan.relay'> = {
  async 'plan.answer'(input, call) {
    const { room, peer } = call
    const kept = () => room.recall<boolean[]>(OWN_ANSWER)
    const result = async (id: EntryId) => ({
      ...(await planOutcome(call, input, id)),
      answers: answerViews(call.view, kept() ?? []),
    })
    const earlier = doneBefore<EntryId>(call, input)
    if (earlier) return result(earlier)

    const check = () => {
      const lacking = input.draft && !planOf(room).jointKey ? 'not_started' : 'bad_answer'
      foresee(call, { kind: 'plan.answer', body: { parts: [], ...NOTHING } }, lacking)
    }
    check()
    const { days, durationMs } = contractOf(call.view)
    const slots = { startsMs: days.flat(), durationMs, zone: parseZone(input.tz ?? localZone()) }
    const free = await freeTimes(input, slots, kept)
    if (input.draft) {
      // An answer may have been sent while the calendars were read.
      check()
      room.remember(OWN_ANSWER, free)
      return { answers: answerViews(call.view, free), plan: viewIn(room) }
    }
    if (!ownsShare(room, planOf(room), call.me.peer)) {
      throw new MeshError(
        'wrong_key',
        'this peer does not hold the key share of its seat, so an answer might not stay private',
        'Nothing was sent. Ask the organizer for a new plan.',
      )
    }
    const { id, jointKey } = planOf(room)
    const origin = { plan: id, seat: call.me.id }
    const parts = await peer.desk.thread.run(
      'encryptAnswer',
      origin,
      fromHex(present(jointKey, 'a key')),
      free,
    )
    const entry = doneBefore<EntryId>(call, input) ?? submitParts(call, input, parts)
    room.remember(OWN_ANSWER, free)
    return result(entry)
  },

  'plan.relay'(input, call) {
    const parts = input.parts.map((part) => {
      const { points, proof } = (part ?? {}) as Partial<Record<keyof Proven, unknown>>
      return { points: bytesIn(points, "a part's points"), proof: bytesIn(proof, "a part's proof") }
    })
    const signed = {
      guest: guestSeat(call.room, input.guest),
      signature: bytesIn(input.signature, 'the signature'),
    }
    const entry =
      doneBefore<EntryId>(call, input) ??
      submitParts(call, input, parts.length > 0 ? parts : [NOTHING], signed)
    return planOutcome(call, input, entry)
  },
}
