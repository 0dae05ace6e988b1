import type { PlanView } from '../../../../src/api/plan-results.ts'
import { MeshError } from '../../../../src/errors.ts'
import { signStatement } from '../../../../src/plan/person.ts'
import type { SignedAct } from '../../../../src/plan/statement.ts'
import type { Session } from '../live.ts'

/** How the person at this page acts in a plan. A member's peer does much of it; a guest's browser does all. */
export interface Seat {
  readonly asksPassphrase: boolean
  readonly draft?: boolean[]
  keep(free: boolean[], session: Session): Promise<unknown>
  answer(free: boolean[], session: Session): Promise<unknown>
  judge(act: 'approve' | 'decline', passphrase: string, session: Session): Promise<unknown>
  report(session: Session): Promise<unknown>
  leave(session: Session): Promise<unknown>
}

/** Signs an act here, and sends only the signature. It signs nothing but the proposal that `shown` has. */
export async function signAct(
  session: Session,
  shown: PlanView,
  act: SignedAct,
  seedFrom: (lockedKey: string | null) => Promise<string> | string,
): Promise<unknown> {
  const terms = act === 'approve' || act === 'decline' ? shown.proposal : null
  const what = { plan: shown.id, act, version: terms?.version }
  const { statement, key } = await session.call('plan.prepare', what)
  if (statement.act !== act || statement.start !== terms?.start || statement.digest !== terms?.digest)
    throw new MeshError('stale_version', 'the proposal has changed', 'Look at it again. Nothing was signed.')
  return session.call('plan.sign', { ...what, signature: signStatement(await seedFrom(key), statement) })
}
