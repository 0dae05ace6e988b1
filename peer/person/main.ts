import { checkField } from '../../src/api/input.ts'
import type { Input } from '../../src/api/operations.ts'
import { VERSION_ARGUMENT } from '../../src/api/specs/plans.ts'
import { personExists } from '../../src/plan/locked-key.ts'
import { lockSeed, newPersonSeed, signStatement, unlockSeed } from '../../src/plan/person.ts'
import { present } from '../../src/invariant.ts'
import { Display } from '../cli/display.ts'
import { proposalLines } from '../cli/render/plans.ts'
import { clientIn, type Setting } from '../cli/setting.ts'
import { UNSETTLED } from '../cli/terminal.ts'
import { readPassphrase } from './passphrase.ts'

// The passphrase and the unlocked key stay in this process. The daemon gets the locked key, and signatures.

interface Typed {
  readonly passphraseStdin?: boolean
}

export async function runPersonInit(
  { passphraseStdin = false, replace }: Typed & { replace?: boolean },
  setting: Setting,
): Promise<void> {
  const client = clientIn(setting)
  try {
    if (!replace && (await client.call('person.show', {})).key !== null) throw personExists()
    const passphrase = await readPassphrase(
      passphraseStdin,
      'A passphrase that your agent does not know: ',
      'Again: ',
    )
    const key = await lockSeed(newPersonSeed(), passphrase)
    await new Display(setting.json).result('person.keep', await client.call('person.keep', { key, replace }))
  } finally {
    await client.close()
  }
}

type Verdict = Typed & Pick<Input<'plan.sign'>, 'plan' | 'wait' | 'timeout' | 'key'> & { version?: string }

export const runVerdict =
  (act: 'approve' | 'decline') =>
  async ({ passphraseStdin = false, ...typed }: Verdict, setting: Setting): Promise<number> => {
    const version = checkField('version', VERSION_ARGUMENT, typed.version, `mesh plan ${act} 1`) as number
    const client = clientIn(setting)
    try {
      const retry = typed.key !== undefined
      const { plan, statement, key } = await client.call('plan.prepare', {
        act,
        version,
        plan: typed.plan,
        retry,
      })
      const shown = proposalLines(plan, present(statement.start, 'a proposed time')).join('\n')
      const passphrase = await readPassphrase(
        passphraseStdin,
        `${shown}\nYour passphrase, to ${act} version ${version}: `,
      )
      const seed = await unlockSeed(present(key ?? undefined, 'a person key'), passphrase)
      const signature = signStatement(seed, { ...statement, act, version })
      const output = await client.call('plan.sign', { ...typed, act, version, plan: plan.room, signature })
      await new Display(setting.json).result('plan.sign', output)
      return typed.wait && !output.settled && !setting.provisional ? UNSETTLED : 0
    } finally {
      await client.close()
    }
  }
