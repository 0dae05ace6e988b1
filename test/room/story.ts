import { foundingEntry } from '../../src/engine/setup.ts'
import { BEFORE_FOUNDING, foldSeal, foundingSeal } from '../../src/engine/settled.ts'
import { invariant } from '../../src/invariant.ts'
import { DAY_MS, DEFAULT_LEASE_MS } from '../../src/limits.ts'
import { commitmentTo, scopeOf, type Scope } from '../../src/log/crypto.ts'
import { signEntry, type Entry } from '../../src/log/entry.ts'
import type { EntryId, PublicKey } from '../../src/log/ids.ts'
import { headsOf, inOrder } from '../../src/log/order.ts'
import { isWellFormed, type Body, type Kind } from '../../src/room/performatives.ts'
import { escalations, members, notices, roomOf, tasks, type Audience } from '../../src/room/records.ts'
import type { RefusalCode } from '../../src/room/rule.ts'
import { need, Overlay } from '../../src/room/state.ts'
import { digestOf, makeSeal, type Seal } from '../../src/seal/seal.ts'
import { keyFor } from '../fixtures/keys.ts'

export const START_MS = Date.UTC(2027, 0)
export const LEASE_MS = DEFAULT_LEASE_MS

export type Outcome = RefusalCode | 'applied'
interface Said {
  readonly id: EntryId
  readonly outcome: Outcome
}

/** People by id, and roles by name. */
export const among = (...named: (Person | string)[]): Audience => ({
  members: named.flatMap((one) => (typeof one === 'string' ? [] : [one.id])),
  roles: named.filter((one) => typeof one === 'string'),
})

/** The key that `label` holds after some rotations, and its commitment to the next. */
export const keysOf = (label: string, rotations = 0) => ({
  key: keyFor(`${label}/${rotations}`).key,
  next: commitmentTo(keyFor(`${label}/${rotations + 1}`).key),
})

export const peerOf = (label: string) => keyFor(`peer/${label}`).key

export const announcement = (ref: string, verdictBy: Audience): Body<'announce'> => ({
  ref,
  text: `do ${ref}`,
  verdictBy,
  leaseMs: LEASE_MS,
  unclaimedMs: DAY_MS,
  priority: 0,
  dependsOn: [],
})

/** One room's settled history, with no network and no votes. Ann founds it. */
export class Story {
  readonly state = new Overlay()
  readonly seals: { seal: Seal; entries: readonly Entry[] }[] = []
  readonly scope: Scope
  readonly ann: Person
  head = BEFORE_FOUNDING
  nowMs = START_MS

  constructor() {
    const body = { room: 'demo', name: 'ann', peer: peerOf('ann'), next: keysOf('ann').next }
    const founding = foundingEntry(body, keyFor('ann/0'), START_MS)
    this.scope = scopeOf('entry', founding.id)
    this.fold(foundingSeal(founding), [founding])
    this.ann = new Person(this, 'ann', founding.id)
  }

  get voters(): readonly PublicKey[] {
    return roomOf(this.state).voters
  }

  /** Settles entries together, now. The outcomes are in the order of the arguments, not of the seal. */
  seal(...written: Entry[]): Outcome[] {
    const entries = inOrder(written)
    const voids = new Map(this.fold(this.nextSeal(entries), entries))
    return written.map((entry) => voids.get(entries.indexOf(entry))?.code ?? 'applied')
  }

  /** Moves the clock, in either direction, and lets a seal expire what is due. */
  wait(durationMs: number): void {
    this.nowMs += durationMs
    this.seal()
  }

  recover(voters: readonly PublicKey[]): void {
    this.fold(this.nextSeal([], voters), [])
  }

  task(id: EntryId) {
    return need(this.state, tasks, id)
  }

  escalation(subject: EntryId) {
    return this.state.get(escalations, subject)
  }

  private nextSeal(entries: readonly Entry[], recovery?: readonly PublicKey[]): Seal {
    return makeSeal({
      epoch: this.head.epoch + (recovery ? 1 : 0),
      number: this.head.number + 1,
      previous: this.head.hash,
      roster: roomOf(this.state).roster,
      heads: headsOf(entries),
      digest: digestOf(entries.map(({ id }) => id)),
      timeMs: this.nowMs,
      recovery,
    })
  }

  private fold(seal: Seal, entries: readonly Entry[]) {
    const { head, voids } = foldSeal(this.state, this.head, seal, entries)
    this.head = head
    this.seals.push({ seal, entries })
    return voids
  }
}

/** Whoever holds one key of a participant. `write` only signs; every other act is settled at once. */
export class Person {
  constructor(
    private readonly room: Story,
    private readonly label: string,
    readonly id: EntryId,
    readonly signer = id,
    private readonly rotations = 0,
  ) {}

  get record() {
    return need(this.room.state, members, this.id)
  }

  get peer(): PublicKey {
    return this.record.peer
  }

  get notices() {
    return notices.from(this.room.state, this.id).map(({ kind }) => kind)
  }

  write<K extends Kind>(kind: K, body: Body<K>, timeMs = this.room.nowMs): Entry {
    const draft = { signer: this.signer, parents: this.room.head.heads, timeMs, kind, body }
    invariant(isWellFormed(draft), `${kind} is well formed`)
    const key = keyFor(`${this.label}/${this.rotations + (kind === 'key.rotate' ? 1 : 0)}`)
    return signEntry(draft, key, this.room.scope)
  }

  say<K extends Kind>(kind: K, body: Body<K>, timeMs?: number): Said {
    const entry = this.write(kind, body, timeMs)
    return { id: entry.id, outcome: this.room.seal(entry)[0] as Outcome }
  }

  /** For the steps that only set a scene: it throws if the entry is void. */
  does<K extends Kind>(kind: K, body: Body<K>, timeMs?: number): EntryId {
    const { id, outcome } = this.say(kind, body, timeMs)
    invariant(outcome === 'applied', `${kind} is applied, not ${outcome}`)
    return id
  }

  tries<K extends Kind>(kind: K, body: Body<K>, timeMs?: number): Outcome {
    return this.say(kind, body, timeMs).outcome
  }

  admit(name: string, change: Partial<Body<'member.admit'>> = {}): Person {
    return new Person(this.room, name, this.does('member.admit', { ...admission(name), ...change }))
  }

  addAgent(name: string): Person {
    const label = `${this.label}/${name}`
    return new Person(this.room, label, this.does('agent.add', { name, ...keysOf(label) }))
  }

  /** Returns the holder of the new key. This one keeps the old. */
  rotate(): Person {
    const signer = this.does('key.rotate', keysOf(this.label, this.rotations + 1))
    return new Person(this.room, this.label, this.id, signer, this.rotations + 1)
  }

  announce(ref: string, change: Partial<Body<'announce'>> = {}): EntryId {
    return this.does('announce', { ...announcement(ref, among(this)), ...change })
  }

  /** Claims and delivers. Returns the delivery. */
  complete(task: EntryId): EntryId {
    return this.does('deliver', { task, claim: this.does('claim', { task }), artifact: 'pr/1' })
  }
}

export const admission = (name: string): Body<'member.admit'> => ({
  name,
  peer: peerOf(name),
  vote: true,
  ...keysOf(name),
})

/** Ann owns the room. Bob and Cy have a peer each and no role. */
export function threePeople() {
  const room = new Story()
  return { room, ann: room.ann, bob: room.ann.admit('bob'), cy: room.ann.admit('cy') }
}

/** As `threePeople`, where Ann has announced a task and Bob holds it. */
export function claimedTask() {
  const people = threePeople()
  const task = people.ann.announce('fix')
  return { ...people, task, claim: people.bob.does('claim', { task }) }
}
