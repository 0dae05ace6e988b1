import { present } from '../../invariant.ts'
import { fromHex, toHex, type Hash, type PublicKey } from '../../log/ids.ts'
import { randomScalar, times } from '../../plan/group.ts'
import { keyShare, type Proven } from '../../plan/intersection.ts'
import type { Thread } from '../../plan/thread.ts'
import type { Body } from '../../room/performatives.ts'
import { hasEnded, plans, seatAt, type Plan } from '../../room/plan-records.ts'
import { inputOf, stepsDue, type StepDue } from '../../room/plan-steps.ts'
import { transcriptOf } from '../../room/plan-transcript.ts'
import { need } from '../../room/state.ts'
import type { OpenRoom } from '../open-room.ts'

/** The transcript that this peer has given shares for: the answers, and the blindings of each day. */
interface Opened {
  readonly answers: Hash
  readonly blindings: Readonly<Record<number, Hash>>
}

export interface StewardHost {
  readonly self: PublicKey
  readonly thread: Thread
  person(): PublicKey | undefined
  onChange(): void
  log(line: string): void
}

const SECRET = 'plan/secret'
const OPENED = 'plan/opened'

/** An organizer can fill a seat in another peer's name, with a share that it knows itself. */
export function ownsShare(room: OpenRoom, plan: Plan, self: PublicKey): boolean {
  const secret = room.recall<string>(SECRET)
  return secret !== undefined && seatAt(plan, self)?.share === toHex(times(fromHex(secret)))
}

/** Does what a plan needs of this peer and not of its user: takes its seat, blinds, and gives decryption shares. */
export class Steward {
  private working?: Promise<void>
  private seenRevision = -1
  /** Work that came to nothing is tried again only once the log has changed. */
  private failedAt = -1
  private isStopped = false

  constructor(
    private readonly room: OpenRoom,
    private readonly host: StewardHost,
  ) {
    room.watch(() => this.look())
  }

  /** The steps that are due are taken first, since a peer may be started for one command and not again for days. */
  async stop(): Promise<void> {
    this.look()
    while (this.working) await this.working
    this.isStopped = true
  }

  private look(): void {
    const { revision } = this.room.engine.replica
    if (revision !== this.seenRevision) this.host.onChange()
    this.seenRevision = revision
    if (this.working || this.isStopped || this.failedAt === revision) return
    const fail = (error: unknown) => {
      this.failedAt = revision
      this.host.log(`plan: ${String(error)}`)
    }
    try {
      this.working = this.startWork()
        ?.catch(fail)
        .then(() => {
          this.working = undefined
          this.look()
        })
    } catch (error) {
      fail(error)
    }
  }

  /** Only what is settled is worked on, so that a race never makes this peer decrypt a sum that then changes. */
  private startWork(): Promise<void> | undefined {
    const { room, host } = this
    const { settled } = room
    const plan = need(settled, plans, '')
    if (plan.commitment || hasEnded(plan)) {
      // Without every share, nobody can open the answers later.
      if (room.recall(SECRET)) room.remember(SECRET, undefined)
      return undefined
    }
    const view = room.engine.view()
    const latest = need(view, plans, '')
    if (latest.status === 'gathering' && !seatAt(latest, host.self) && !room.engine.chain.pin)
      return room.anyAuthor() && this.takeSeat(plan)
    const unsent = stepsDue(view, latest, host.self, Date.now())
    const steps = stepsDue(settled, plan, host.self, Date.now()).filter(({ kind, day }) =>
      unsent.some((other) => other.kind === kind && other.day === day),
    )
    return steps.length > 0 ? this.take(plan, steps) : undefined
  }

  private async takeSeat(plan: Plan): Promise<void> {
    const { room } = this
    const person = present(this.host.person(), 'a person key')
    const secret = room.recall<string>(SECRET) ?? toHex(randomScalar())
    room.remember(SECRET, secret)
    await room.synced()
    const origin = { plan: plan.id, seat: present(room.hosted()[0], 'a participant').id }
    this.write('plan.join', { person, ...keyShare(origin, fromHex(secret)) })
  }

  /** Written together, steps share a frame, a seal and a sync. */
  private async take(plan: Plan, steps: readonly StepDue[]): Promise<void> {
    const made = await Promise.all(
      steps.map(async (step) => ({ ...step, ...(await this.contribution(plan, step)) })),
    )
    for (const { kind, ...body } of made) this.write(kind, body)
  }

  private async contribution(plan: Plan, step: StepDue): Promise<Proven> {
    const { room, host } = this
    const { kind, day } = step
    const origin = { plan: plan.id, seat: present(seatAt(plan, host.self), 'a seat').id }
    const input = inputOf(room.settled, plan, step)
    if (kind === 'plan.blind') return host.thread.run('blind', origin, day, input)
    const secret = fromHex(present(room.recall<string>(SECRET), 'the key share'))
    this.bindTo(plan, day)
    const [shares] = await Promise.all([
      host.thread.run('decryptionShares', origin, day, secret, input),
      room.synced(),
    ])
    return shares
  }

  /** Two openings that differ in one answer would show that answer, and the organizer's peer alone seals history. */
  private bindTo(plan: Plan, day: number): void {
    const { room } = this
    const { answers, blindings } = transcriptOf(room.settled, plan, day)
    const opened = room.recall<Opened>(OPENED) ?? { answers, blindings: {} }
    if (opened.answers !== answers || (opened.blindings[day] ?? blindings) !== blindings)
      throw new Error('this peer has given shares for other answers or blindings, and gives none for these')
    room.remember(OPENED, { answers, blindings: { ...opened.blindings, [day]: blindings } } satisfies Opened)
  }

  private write<K extends 'plan.join' | StepDue['kind']>(kind: K, body: Body<K>): void {
    const written = this.room.engine.write(present(this.room.anyAuthor(), 'an author'), kind, body)
    if (!('entry' in written)) throw new Error(`${kind} was not written: ${JSON.stringify(written)}`)
  }
}
