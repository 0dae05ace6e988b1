import { DAY_MS } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { fromHex, toHex, type EntryId, type PublicKey } from '../../src/log/ids.ts'
import { encryptAnswer } from '../../src/plan/answer.ts'
import { randomScalar } from '../../src/plan/group.ts'
import { blind, decryptionShares, keyShare } from '../../src/plan/intersection.ts'
import { personKeyOf, signStatement } from '../../src/plan/person.ts'
import type { Statement } from '../../src/plan/statement.ts'
import type { Body, Kind } from '../../src/room/performatives.ts'
import { termsOf } from '../../src/room/plan-proposals.ts'
import { hasAnswered, isGuest, planIn, type Plan, type Seat } from '../../src/room/plan-records.ts'
import { inputOf, stepsDue } from '../../src/room/plan-steps.ts'
import { contractWith } from '../plan/table.ts'
import { check } from './checks/violation.ts'
import { START_MS, type Peer } from './peer.ts'
import type { World } from './world.ts'

export const CONTRACT = contractWith([2, 1], START_MS + 10 * DAY_MS)
const TIMES = CONTRACT.days.flat()

interface Secrets {
  readonly share: Uint8Array
  readonly personSeed: string
  readonly free: readonly boolean[]
}

/** People who go through a plan, each by what their own peer shows. Now and then one ends it. */
export class PlanWorkload {
  private readonly secrets = new Map<EntryId, Secrets>()

  constructor(private readonly world: World) {}

  /** Whatever is this peer's turn. */
  act(peer: Peer): void {
    const { random } = this.world
    const [member] = peer.hosted()
    const plan = planIn(peer.engine.view())
    if (!member || !plan || peer.engine.chain.pin) return
    const say = <K extends Kind>(kind: K, body: Body<K>) =>
      void peer.write(peer.authorFor(member), kind, body)
    const seats = plan.seats.filter((seat) => seat.peer === peer.key.key)
    const origin = { plan: plan.id, seat: member.id }
    const { share } = this.secretsOf(member.id)
    if (seats.length === 0)
      return say('plan.join', { person: this.personOf(member.id), ...keyShare(origin, share) })
    if (random.chance(0.004)) return say('plan.close', {})
    if (plan.status === 'gathering' && random.chance(0.6)) return say('plan.start', {})
    if (plan.status === 'gathering' && seats.length === 1 && random.chance(0.3))
      return say('plan.reserve', { name: 'guest' })

    const { state } = peer.engine.replica.ledger
    const settled = planIn(state) ?? plan
    for (const step of stepsDue(state, settled, peer.key.key, peer.wallMs)) {
      const [{ kind, day }, input] = [step, inputOf(state, settled, step)]
      say(kind, {
        day,
        ...(kind === 'plan.blind' ? blind(origin, day, input) : decryptionShares(origin, day, share, input)),
      })
    }
    for (const seat of seats) this.actFor(seat, plan, say)
  }

  /** The proposals must be the first of the times that suit all, whatever happened on the way. */
  checkProposals({ seats, proposals, status, ending }: Plan): void {
    const common = TIMES.filter((_, at) => seats.every(({ id }) => this.secretsOf(id).free[at]))
    const proposed = proposals.map(({ startMs }) => startMs)
    const gaveUpEarly =
      status === 'failed' && ending?.reason !== 'declined' && proposed.length < common.length
    const isRight = proposed.every((timeMs, at) => timeMs === common[at]) && !gaveUpEarly
    check(
      isRight,
      'converges',
      () => `the plan proposed ${proposed.join()}, and all are free at ${common.join()}`,
    )
  }

  private actFor(seat: Seat, plan: Plan, say: <K extends Kind>(kind: K, body: Body<K>) => void): void {
    const { random } = this.world
    const origin = { plan: plan.id, seat: seat.id }
    const { personSeed, free } = this.secretsOf(seat.id)
    const guest = isGuest(seat) ? seat.id : undefined
    const sign = (said: Omit<Statement, 'plan' | 'seat'>) =>
      fromHex(signStatement(personSeed, { ...origin, ...said }))
    const proposal = plan.proposals.at(-1)
    if (guest && !seat.person) say('plan.enter', { guest, person: this.personOf(guest) })
    else if (random.chance(0.004)) say('plan.leave', { guest, signature: guest && sign({ act: 'leave' }) })
    else if (plan.commitment) say('plan.receipt', { guest, signature: guest && sign({ act: 'receipt' }) })
    else if (proposal && plan.status === 'proposed') {
      const { version } = proposal
      const act = random.chance(0.15) ? 'decline' : 'approve'
      say(`plan.${act}`, { guest, version, signature: sign({ act, ...termsOf(proposal), version }) })
    } else if (plan.jointKey && !hasAnswered(seat)) {
      const proven = encryptAnswer(origin, fromHex(plan.jointKey), free)
      const parts = proven.map(({ points }) => sha256(points))
      for (const part of proven)
        say('plan.answer', { parts, guest, signature: guest && sign({ act: 'answer', parts }), ...part })
    }
  }

  private personOf(seat: EntryId): PublicKey {
    return personKeyOf(this.secretsOf(seat).personSeed) as PublicKey
  }

  private secretsOf(seat: EntryId): Secrets {
    const { random } = this.world
    const secrets = this.secrets.get(seat) ?? {
      share: randomScalar(),
      personSeed: toHex<string>(random.bytes(32)),
      free: TIMES.map(() => random.chance(0.85)),
    }
    this.secrets.set(seat, secrets)
    return secrets
  }
}
