import { ON_WRITES } from '../../src/api/spec.ts'
import { VERDICT_ERRORS, VERSION_ARGUMENT, WHICH_PLAN } from '../../src/api/specs/plans.ts'
import { apart } from './agent-commands.ts'

const group = 'Plans'

const passphraseStdin = {
  type: 'flag',
  help: 'read the passphrase from the first line of standard input, instead of asking',
} as const

const verdict = (act: 'approve' | 'decline', help: string) =>
  ({
    group,
    help,
    example: `mesh plan ${act} 1`,
    input: {
      version: VERSION_ARGUMENT,
      passphraseStdin,
      plan: WHICH_PLAN,
      ...ON_WRITES,
    },
    errors: ['wrong_passphrase', ...VERDICT_ERRORS],
    run: apart(async () => (await import('../person/main.ts')).runVerdict(act)),
  }) as const

export const personCommands = {
  'person.init': {
    group,
    help: 'Make your person key, under a passphrase; do it yourself, not through your agent',
    example: 'mesh person init',
    input: {
      passphraseStdin,
      replace: { type: 'flag', help: 'give up the present key, as when its passphrase is forgotten' },
    },
    errors: ['person_exists', 'weak_passphrase'],
    run: apart(async () => (await import('../person/main.ts')).runPersonInit),
  },
  'plan.approve': verdict('approve', 'Approve that version of the proposal, in person'),
  'plan.decline': verdict(
    'decline',
    'Decline that version in person, which brings the next time; each may do so once',
  ),
} as const
