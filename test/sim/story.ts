import type { Written } from '../../src/engine/replica.ts'
import { invariant, present } from '../../src/invariant.ts'
import { DAY_MS, DEFAULT_LEASE_MS, MINUTE_MS } from '../../src/limits.ts'
import type { Entry } from '../../src/log/entry.ts'
import { refs } from '../../src/room/names.ts'
import type { Body, Kind } from '../../src/room/performatives.ts'
import { nameOf, peers, tasks, type Member, type Task } from '../../src/room/records.ts'
import { need } from '../../src/room/state.ts'
import { leaseOf } from '../../src/room/task-state.ts'
import { Peer } from './peer.ts'
import { haveSettled, World } from './world.ts'

/** A peer with one participant, who names things as a person would. A refused write throws. */
export class Person extends Peer {
  get member(): Member {
    return present(this.hosted()[0], `${this.name}'s membership`)
  }

  get voters(): string[] {
    const { ledger, room } = this.engine.replica
    return room.voters.map((key) => need(ledger.state, peers, key).name)
  }

  say<K extends Kind>(kind: K, body: Body<K>): Entry {
    const written: Written = this.write(this.authorFor(this.member, kind), kind, body)
    if ('entry' in written) return written.entry
    throw new Error('refusal' in written ? written.refusal.code : written.invalid)
  }

  post(text: string): Entry {
    return this.say('request', { text })
  }

  announce(ref: string, leaseMs = DEFAULT_LEASE_MS): Entry {
    const verdictBy = { members: [this.member.id], roles: [] }
    const terms = { leaseMs, unclaimedMs: DAY_MS, priority: 0, dependsOn: [] }
    return this.say('announce', { ref, text: ref, verdictBy, ...terms })
  }

  claim(ref: string): Entry {
    return this.say('claim', { task: this.task(ref).id })
  }

  deliver(ref: string): Entry {
    const { id, lease } = this.task(ref)
    return this.say('deliver', { task: id, claim: lease?.claim, artifact: 'the work' })
  }

  accept(ref: string): Entry {
    const { id, delivery } = this.task(ref)
    return this.say('accept', { task: id, delivery })
  }

  setVoters(...voters: Person[]): Entry {
    return this.say('voters.set', { peers: voters.map(({ key }) => key.key) })
  }

  task(ref: string): Task {
    const view = this.engine.view()
    return need(view, tasks, present(view.get(refs, ref)?.id, ref))
  }

  holderOf(ref: string): string | undefined {
    const lease = leaseOf(this.task(ref))
    return lease && nameOf(this.engine.view(), lease.holder)
  }

  /** 'settled' or 'provisional', followed by the code if it is void; or 'absent'. */
  outcomeOf({ id }: Pick<Entry, 'id'>): string {
    const logged = this.engine.replica.find(id, this.engine.reach.nowMs())
    if (!logged) return 'absent'
    const standing = logged.seal === undefined ? 'provisional' : 'settled'
    return logged.refusal ? `${standing} ${logged.refusal.code}` : standing
  }
}

/** A world in which nothing goes wrong unless the story says so. */
export class Story extends World {
  /** The founder invites one more, who catches up and reports ready. */
  join(name: string, { vote = true } = {}): Person {
    const founder = present(this.peers[0], 'the founder')
    const joiner = new Person(name, this)
    this.invite(founder, joiner, vote)
    this.until(() => founder.engine.replica.ledger.state.get(peers, joiner.key.key)?.ready === true)
    return joiner
  }

  pass(durationMs: number): void {
    this.timeline.pass(durationMs)
  }

  /** Returns how long it took. Throws if that would be over a minute. */
  until(holds: () => boolean): number {
    const startMs = this.timeline.nowMs
    invariant(this.timeline.passUntil(holds, MINUTE_MS, 1), `within a minute, ${String(holds)}`)
    return this.timeline.nowMs - startMs
  }

  /** Waits until these peers, or all that run, have settled all that they hold. */
  settle(...some: Peer[]): number {
    return this.until(() => haveSettled(some.length > 0 ? some : this.running))
  }

  leader(): Person {
    return present(
      this.running.find(({ engine }) => engine.voter.isLeader),
      'a leader',
    ) as Person
  }
}

/** A room that the first has founded and the others have joined, at rest under a leader. */
export function simulateRoom<Name extends string>(founder: Name, ...joiners: Name[]) {
  const room = new Story(1)
  const first = new Person(founder, room)
  room.found(first)
  const people = [first, ...joiners.map((name) => room.join(name))]
  room.pass(3000)
  const byName = Object.fromEntries(people.map((person) => [person.name, person])) as Record<Name, Person>
  return { ...byName, room, network: room.network }
}
