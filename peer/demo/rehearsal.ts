import { randomBytes } from 'node:crypto'
import { BEFORE_FOUNDING, foldSeal, foundingSeal } from '../../src/engine/settled.ts'
import { foundingEntry } from '../../src/engine/setup.ts'
import { invariant, present } from '../../src/invariant.ts'
import { commitmentTo, scopeOf, sha256, signerFromSeed } from '../../src/log/crypto.ts'
import { signEntry, type Entry } from '../../src/log/entry.ts'
import { fromHex, type EntryId, type PublicKey } from '../../src/log/ids.ts'
import { headsOf, inOrder } from '../../src/log/order.ts'
import type { Body, Kind } from '../../src/room/performatives.ts'
import { termsOf } from '../../src/room/plan-proposals.ts'
import { plans, type Contract, type Plan } from '../../src/room/plan-records.ts'
import { inputOf, stepsDue, type StepDue } from '../../src/room/plan-steps.ts'
import type { Refusal } from '../../src/room/rule.ts'
import { need, Overlay } from '../../src/room/state.ts'
import { digestOf, makeSeal, type Seal } from '../../src/seal/seal.ts'
import { encryptAnswer } from '../../src/plan/answer.ts'
import { loadSodium, randomScalar } from '../../src/plan/group.ts'
import { blind, decryptionShares, keyShare, type Origin } from '../../src/plan/intersection.ts'
import { newPersonSeed, personKeyOf, signStatement } from '../../src/plan/person.ts'

const newSigner = () => signerFromSeed(randomBytes(32))

/** A plan held in memory, on the real fold and the real cryptography, with no disk, network or votes. */
export class Rehearsal {
  readonly state = new Overlay()
  readonly players: Player[] = []
  readonly organizer: Player
  readonly seals: { seal: Seal; entries: readonly Entry[] }[] = []
  head = BEFORE_FOUNDING
  /** Whether each peer takes its steps as soon as they are due, as a daemon does. */
  isAutomatic = true

  private constructor(
    contract: Contract,
    name: string,
    public nowMs: number,
  ) {
    const organizer = (this.organizer = new Player(this, name))
    const founding = foundingEntry(
      { room: 'plan', ...organizer.introduction, plan: contract },
      organizer.key,
      nowMs,
    )
    this.fold(foundingSeal(founding), [founding])
    organizer.id = founding.id
    this.seat(organizer)
  }

  static async begin(contract: Contract, organizer: string, nowMs = Date.now()): Promise<Rehearsal> {
    await loadSodium()
    return new Rehearsal(contract, organizer, nowMs)
  }

  get plan(): Plan {
    return need(this.state, plans, '')
  }

  /** Lets a peer in, which has yet to take its seat. */
  admit(name: string): Player {
    const player = new Player(this, name)
    const admission = this.organizer.write('member.admit', { ...player.introduction, vote: false })
    invariant(!this.seal(admission)[0], `${name} is admitted`)
    player.id = admission.id
    return player
  }

  join(name: string): Player {
    return this.seat(this.admit(name))
  }

  start(): Refusal | undefined {
    return this.organizer.say('plan.start', {})
  }

  /** Settles entries together, now. The refusals are in the order of the arguments, not of the seal. */
  seal(...written: Entry[]): (Refusal | undefined)[] {
    const entries = inOrder(written)
    const seal = makeSeal({
      epoch: 0,
      number: this.head.number + 1,
      previous: this.head.hash,
      roster: 0,
      heads: headsOf(entries),
      digest: digestOf(entries.map(({ id }) => id)),
      timeMs: this.nowMs,
    })
    const voids = this.fold(seal, entries)
    if (this.isAutomatic) this.takeSteps()
    return written.map((entry) => voids.find(([index]) => entries[index] === entry)?.[1])
  }

  /** One round: every step that is due now, in one seal. */
  takeSteps(): void {
    const steps = this.players.flatMap((player) =>
      player.stepsDue.map((step) => player.write(step.kind, player.contribution(step))),
    )
    if (steps.length > 0) invariant(!this.seal(...steps).some(Boolean), 'honest steps are applied')
  }

  private fold(seal: Seal, entries: readonly Entry[]) {
    const { head, voids } = foldSeal(this.state, this.head, seal, entries)
    this.head = head
    this.seals.push({ seal, entries })
    return voids
  }

  private seat(player: Player): Player {
    const share = keyShare(player.origin, player.secret)
    const person = personKeyOf(player.personSeed) as PublicKey
    invariant(!player.say('plan.join', { person, ...share }), `${player.name} takes a seat`)
    this.players.push(player)
    return player
  }
}

/** A person, their agent and their peer. Each act is settled at once, and gives its refusal if it is void. */
export class Player {
  readonly key = newSigner()
  readonly peer = newSigner().key
  readonly secret = randomScalar()
  readonly personSeed = newPersonSeed()
  id = '' as EntryId

  constructor(
    private readonly room: Rehearsal,
    readonly name: string,
  ) {}

  get introduction() {
    return { name: this.name, peer: this.peer, key: this.key.key, next: commitmentTo(newSigner().key) }
  }

  get origin(): Origin {
    return { plan: this.room.plan.id, seat: this.id }
  }

  get stepsDue(): StepDue[] {
    return stepsDue(this.room.state, this.room.plan, this.peer, this.room.nowMs)
  }

  /** Only signs. */
  write<K extends Kind>(kind: K, body: Body<K>, timeMs = this.room.nowMs): Entry {
    const draft = { signer: this.id, parents: this.room.head.heads, timeMs, kind, body }
    return signEntry(draft, this.key, scopeOf('entry', this.room.plan.id))
  }

  say<K extends Kind>(kind: K, body: Body<K>): Refusal | undefined {
    return this.room.seal(this.write(kind, body))[0]
  }

  answerParts(free: readonly boolean[]): Body<'plan.answer'>[] {
    const proven = encryptAnswer(this.origin, fromHex(present(this.room.plan.jointKey, 'a joint key')), free)
    const parts = proven.map(({ points }) => sha256(points))
    return proven.map((part) => ({ parts, ...part }))
  }

  answer(free: readonly boolean[]): Refusal | undefined {
    return this.answerParts(free)
      .map((part) => this.say('plan.answer', part))
      .find(Boolean)
  }

  contribution(step: StepDue): Body<StepDue['kind']> {
    const { kind, day } = step
    const input = inputOf(this.room.state, this.room.plan, step)
    const { origin, secret } = this
    return {
      day,
      ...(kind === 'plan.blind' ? blind(origin, day, input) : decryptionShares(origin, day, secret, input)),
    }
  }

  /** Signed by the person, for any version that there has been. */
  verdict(act: 'approve' | 'decline', version: number): Body<'plan.approve'> {
    const proposal = this.room.plan.proposals[version - 1]
    const statement = { ...this.origin, act, version, ...(proposal && termsOf(proposal)) }
    return { version, signature: fromHex(signStatement(this.personSeed, statement)) }
  }

  approve = (version: number) => this.say('plan.approve', this.verdict('approve', version))
  decline = (version: number) => this.say('plan.decline', this.verdict('decline', version))
}
