import type { Input } from '../../src/api/operations.ts'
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

type Verdict = Typed & Pick<Input<'plan.sign'>, 'version' | 'plan' | 'wait' | 'timeout'>

export const runVerdict =
  (act: 'approve' | 'decline') =>
  async (
    { passphraseStdin = false, version, plan: typed, wait, timeout }: Verdict,
    setting: Setting,
  ): Promise<number> => {
    const client = clientIn(setting)
    try {
      const { plan, statement, key } = await client.call('plan.prepare', { act, version, plan: typed })
      const shown = proposalLines(plan, present(statement.start, 'a proposed time')).join('\n')
      const prompt = `${shown}\nYour passphrase, to ${act} version ${statement.version}: `
      const seed = await unlockSeed(
        present(key ?? undefined, 'a person key'),
        await readPassphrase(passphraseStdin, prompt),
      )
      const signature = signStatement(seed, { ...statement, act })
      const output = await client.call('plan.sign', {
        act,
        version,
        plan: plan.room,
        signature,
        wait,
        timeout,
      })
      await new Display(setting.json).result('plan.sign', output)
      return wait && !output.settled && !setting.provisional ? UNSETTLED : 0
    } finally {
      await client.close()
    }
  }
