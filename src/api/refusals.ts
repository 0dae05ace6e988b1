import { MeshError, type Failure } from '../errors.ts'
import type { Refusal, RefusalCode } from '../room/rule.ts'
import { PLAN_HINTS } from './plans/hints.ts'

const HINTS: Record<RefusalCode, (ref: string) => string> = {
  ...PLAN_HINTS,
  already_acked: () => 'See what else is open with: mesh escalations',
  already_answered: () => 'See the answer with: mesh decide list',
  already_member: () => 'See who is in with: mesh members',
  claim_conflict: () => 'Take another task with: mesh claim --next',
  evidence_required: () => 'Give --file, --dir or --artifact.',
  folder_changed: () => 'See which folders are private with `mesh fs grants`, then do it again.',
  grant_not_keepable: () =>
    'Make a new, empty folder private with `mesh fs grant everyone <folder> none`, grant on that, and put the files there.',
  not_locked: () => 'List the locks with: mesh fs status',
  path_locked: () => 'Ask the holder with: mesh fs request <path>',
  unknown_grant: () => 'List the grants with: mesh fs grants',
  invalid_option: () => 'See the options with: mesh decide show <id>',
  invalid_transition: (ref) => `See where it stands with: mesh show ${ref}`,
  key_retired: () =>
    'Do it again with the current key. If that entry was not yours, your old key is in other hands.',
  last_owner: () => 'Make another owner first with: mesh role <name> owner',
  lease_expired: (ref) => `Take it again with: mesh claim ${ref}`,
  name_taken: () => 'Choose another name. See those in use with: mesh members',
  no_voter: () => 'Move the vote first with: mesh voters set <name>',
  not_authorized: () => 'See who holds which role with: mesh members',
  not_holder: (ref) => `Only the holder may do that. See where it stands with: mesh show ${ref}`,
  not_member: () => 'Ask an owner for a new link from: mesh invite',
  peer_not_ready: () => 'Let that peer connect once, then try again. See who is in reach with: mesh status',
  room_full: () => 'Make room with `mesh members remove` or `mesh role --remove`.',
  stale_delivery: (ref) => `Look at the new delivery with: mesh show ${ref}`,
  task_blocked: () => 'Take a task that is ready with: mesh claim --next',
  unknown_escalation: () => 'List the open ones with: mesh escalations',
  unknown_name: () => 'List participants and roles with: mesh members',
  unknown_question: () => 'List the questions with: mesh decide list',
  unknown_task: () => 'List the tasks with: mesh tasks',
}

export const hintFor = (code: RefusalCode, ref = '<ref>') => HINTS[code](ref)

export function refusalError(
  { code, message }: Refusal,
  ref?: string,
  written?: Pick<Failure, 'entry' | 'settled'>,
): MeshError {
  return new MeshError(code, message, hintFor(code, ref), written)
}
