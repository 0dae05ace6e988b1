import type { ErrorCode } from '../../errors.ts'
import { DAY_MS, MINUTE_MS } from '../../limits.ts'
import { SIGNED_ACTS, type Statement } from '../../plan/statement.ts'
import type { AnswerView, PlanReceipt, PlanSummary, PlanView } from '../plan-results.ts'
import type { Progress, Receipt } from '../results.ts'
import { returns, type Field, type Fields, type Spec } from '../spec.ts'
import { JOIN_ERRORS, linkOrCode, viaRelay, type Invitation } from './invites.ts'

export const WHICH_PLAN = {
  type: 'word',
  placeholder: 'id',
  help: 'the plan, by id or goal, if more than one is open',
} as const satisfies Field

export const INSTEAD_A_PLAN = { ...WHICH_PLAN, help: 'a plan, instead of the room' } as const satisfies Field

const VERSION = {
  type: 'integer',
  range: [1, 1000],
  help: 'the version of the proposal, as `mesh plan show` gives it',
} as const satisfies Field

export const VERSION_ARGUMENT = { ...VERSION, argument: true, required: true } as const satisfies Field

const plan = WHICH_PLAN
const guest = {
  type: 'word',
  forPrograms: true,
  help: 'the seat of a guest of this peer',
} as const satisfies Field
const hex = (help: string) => ({ type: 'word', required: true, help }) as const satisfies Field
const zone = (help: string) =>
  ({
    type: 'word',
    placeholder: 'zone',
    localZone: true,
    help: `${help} (default: yours)`,
  }) as const satisfies Field
const ranges = (help: string) => ({ type: 'texts', placeholder: 'range', help }) as const satisfies Field

const signedAct = {
  act: { type: 'word', required: true, choices: SIGNED_ACTS, help: 'what the person does' },
  version: VERSION,
  guest,
  plan,
} as const satisfies Fields

const OVER = ['plan_closed', 'plan_failed'] as const satisfies ErrorCode[]

export const VERDICT_ERRORS = [
  'stale_version',
  'no_proposal',
  'already_approved',
  'already_declined',
  'plan_committed',
  ...OVER,
] as const satisfies ErrorCode[]

export const planSpecs = {
  'plan.create': {
    help: 'Look for a time that suits 2 to 8 people, with nobody learning who was busy',
    example: 'mesh plan create Dinner --place "Da Mario" --dates 2027-03-05..2027-03-07 --hours 6pm-10pm',
    input: {
      goal: { type: 'word', argument: true, required: true, help: 'what it is for' },
      place: { type: 'word', required: true, placeholder: 'text', help: 'where' },
      dates: { type: 'word', required: true, placeholder: 'from..to', help: 'one date, or up to 31 days' },
      hours: {
        type: 'word',
        required: true,
        placeholder: 'from-to',
        help: 'on each day, as 18-21 or 6pm-9pm',
      },
      duration: { type: 'duration', range: [MINUTE_MS, DAY_MS], help: 'how long it takes (default: 1h)' },
      tz: zone('the zone of the dates and hours'),
    },
    errors: ['no_person', 'bad_time', 'bad_duration', 'too_large', 'paused'],
    tool: { advice: 'Hand the code or link to your person, to pass on.' },
    output: returns<PlanReceipt & Invitation>(),
  },
  'plan.invite': {
    help: 'Make another code and link, as after adding a relay or an address (the organizer)',
    example: 'mesh plan invite',
    input: { plan },
    errors: ['not_organizer', 'plan_started', 'plan_full', 'paused', ...OVER],
    output: returns<{ plan: PlanView } & Invitation>(),
  },
  'plan.join': {
    help: 'Join a plan by its code or link',
    example: 'mesh plan join K7Q-2ZP',
    input: { link: linkOrCode, relay: viaRelay },
    errors: ['no_person', 'plan_started', 'plan_full', 'plan_closed', ...JOIN_ERRORS],
    tool: { advice: 'Only one that your person gave you.', without: ['relay'] },
    output: returns<PlanReceipt, Progress>(),
  },
  'plan.start': {
    help: 'Admit nobody more, and ask everyone for their answer (the organizer)',
    example: 'mesh plan start',
    input: { plan },
    writes: true,
    errors: ['not_organizer', 'too_few', 'plan_started', ...OVER],
    tool: {},
    output: returns<PlanReceipt>(),
  },
  'plan.answer': {
    help: 'Say when you are free, encrypted and for good; with nothing else given, send the draft',
    example: 'mesh plan answer --calendar work.ics --busy 2027-03-05T18:00..2027-03-05T19:30 --draft',
    input: {
      calendar: {
        type: 'paths',
        placeholder: 'file',
        help: 'take busy times from .ics files, which stay here',
      },
      allFree: { type: 'flag', help: 'start from every time being free' },
      busy: ranges('busy then, whatever the calendar or draft says; without either, free at all other times'),
      free: ranges('free then, whatever the calendar or draft says; given alone, busy at all other times'),
      draft: { type: 'flag', help: 'send nothing: show the answer, and keep it to be changed' },
      ticks: { type: 'objects', help: 'for each candidate, true if free and false if busy' },
      tz: zone('the zone of ranges without an offset, and of all-day events'),
      plan,
    },
    writes: true,
    errors: ['not_started', 'answer_final', 'wrong_key', 'bad_calendar', 'bad_time', 'bad_path', ...OVER],
    tool: {
      advice:
        'You answer for your person, so check a draft with them first. A range is 2027-03-05T18:00..2027-03-05T19:30.',
      keepsFiles: true,
    },
    output: returns<Partial<Receipt> & { answers: AnswerView[]; plan: PlanView }>(),
  },
  'plan.recommend': {
    help: "Advise your person on the proposal; it changes nothing, and nobody else's peer hears of it",
    example: 'mesh plan recommend decline --body "It ends after your last train"',
    input: {
      advice: {
        type: 'word',
        argument: true,
        required: true,
        choices: ['approve', 'decline'],
        help: 'what to do',
      },
      body: { type: 'text', help: 'why' },
      plan,
    },
    errors: ['no_proposal', 'plan_committed', ...OVER],
    tool: { advice: 'Only they can approve or decline.' },
    output: returns<{ plan: PlanView }>(),
  },
  'plan.receipt': {
    help: 'Add the settled commitment to a calendar, and report back',
    example: 'mesh plan receipt --calendar personal.ics',
    input: {
      calendar: { type: 'path', help: 'an .ics file to add the event to; it is made if it is not there' },
      plan,
    },
    writes: true,
    errors: ['not_committed', 'bad_calendar', 'bad_path', ...OVER],
    tool: { keepsFiles: true },
    output: returns<
      Partial<PlanReceipt> & { plan: PlanView; calendar: { file: string; event: 'added' | 'present' } | null }
    >(),
  },
  'plan.show': {
    help: 'Show where a plan stands, and whom it is waiting for',
    example: 'mesh plan show',
    input: { plan, guest },
    errors: ['no_plan', 'plan_required'],
    tool: { advice: 'Times are runs of possible starts, half an hour apart.', reads: true },
    output: returns<{ plan: PlanView }>(),
  },
  'plan.list': {
    help: 'List the plans of this home',
    example: 'mesh plan list',
    input: {},
    output: returns<{ plans: PlanSummary[] }>(),
  },
  'plan.wait': {
    help: 'Wait until a plan needs you or has ended',
    example: 'mesh plan wait --timeout 1h',
    input: {
      timeout: { type: 'duration', help: 'stop waiting after this long' },
      next: { type: 'flag', help: 'wait instead for the next change of status, proposal or people' },
      plan,
      guest,
    },
    errors: ['timeout', 'no_plan'],
    tool: { reads: true },
    output: returns<{ plan: PlanView }>(),
  },
  'plan.leave': {
    help: 'Leave a plan; before the commitment, that closes it for everyone',
    example: 'mesh plan leave',
    input: { plan },
    writes: true,
    errors: ['already_done', ...OVER],
    output: returns<PlanReceipt>(),
  },
  'plan.close': {
    help: 'Close a plan; a commitment stays readable (the organizer)',
    example: 'mesh plan close',
    input: { plan },
    writes: true,
    errors: ['not_organizer', ...OVER],
    output: returns<PlanReceipt>(),
  },

  'person.keep': {
    help: "Keep a person's key, which the caller has locked under their passphrase",
    example: "client.call('person.keep', { key })",
    input: {
      key: hex('the locked key'),
      replace: { type: 'flag', help: 'give up the key that is there' },
    },
    forPrograms: true,
    errors: ['person_exists', 'wrong_key'],
    output: returns<{ person: string }>(),
  },
  'person.show': {
    help: "Give the person's locked key",
    example: "client.call('person.show', {})",
    input: {},
    forPrograms: true,
    output: returns<{ key: string | null }>(),
  },
  'plan.prepare': {
    help: 'Give what a person must sign for an act, unless the act would be refused',
    example: "client.call('plan.prepare', { act: 'approve', version: 1 })",
    input: {
      ...signedAct,
      retry: { type: 'flag', help: 'it may have been done under a key, so leave refusing to plan.sign' },
    },
    forPrograms: true,
    errors: VERDICT_ERRORS,
    output: returns<{ plan: PlanView; statement: Statement; key: string | null }>(),
  },
  'plan.sign': {
    help: 'Record an act that a person has signed',
    example: "client.call('plan.sign', { act: 'approve', version: 1, signature })",
    input: { ...signedAct, signature: hex('of the statement, by their own key, in hex') },
    writes: true,
    forPrograms: true,
    errors: ['not_person', ...VERDICT_ERRORS],
    output: returns<PlanReceipt>(),
  },
  'plan.reserve': {
    help: 'Keep a seat for a guest, whom this peer hosts',
    example: "client.call('plan.reserve', { name: 'dee' })",
    input: { name: { type: 'word', required: true, help: "the guest's name" }, plan },
    forPrograms: true,
    errors: ['plan_started', 'plan_full', 'bad_name', ...OVER],
    output: returns<{ plan: PlanView; guest: string }>(),
  },
  'plan.enter': {
    help: "Fix a guest's own key",
    example: "client.call('plan.enter', { guest, person })",
    input: { guest: { ...guest, required: true }, person: hex('their public key, in hex'), plan },
    writes: true,
    forPrograms: true,
    errors: ['already_seated', 'not_seated', ...OVER],
    output: returns<PlanReceipt>(),
  },
  'plan.relay': {
    help: 'Record the answer that a guest has encrypted and signed',
    example: "client.call('plan.relay', { guest, parts, signature })",
    input: {
      guest: { ...guest, required: true },
      parts: { type: 'objects', required: true, help: 'ciphertexts and proofs, in hex' },
      signature: hex('by their own key, in hex'),
      plan,
    },
    writes: true,
    forPrograms: true,
    errors: ['not_started', 'answer_final', 'bad_answer', 'not_person', ...OVER],
    output: returns<PlanReceipt>(),
  },
} as const satisfies Record<string, Spec>
