import type { Entry } from '../../../src/log/entry.ts'
import type { EntryId, PublicKey } from '../../../src/log/ids.ts'
import { taskIn, utteranceOf } from '../../../src/room/performatives.ts'
import { tasks } from '../../../src/room/records.ts'
import type { State } from '../../../src/room/state.ts'
import { FileModel } from './file-model.ts'
import { check, short } from './violation.ts'

interface Person {
  readonly peer: PublicKey
  signer: EntryId
  isOwner: boolean
}

interface Hold {
  readonly claim: EntryId
  readonly holder: Person
  lengthMs: number
  endsMs: number
  hasLapsed: boolean
}

interface Work {
  readonly leaseMs: number
  hold?: Hold
  delivery?: EntryId
  isFinished?: boolean
  fenced?: { readonly claim: EntryId; readonly fence: number }
}

const OWNERS_ONLY = ['member.admit', 'role.grant', 'role.revoke', 'voters.set', 'file.grant', 'file.revoke']

/** A second, naive account of who holds what and who may act. It is told what the fold applied, and objects. */
export class Model {
  private readonly people = new Map<EntryId, Person>()
  private readonly works = new Map<EntryId, Work>()
  private readonly files = new FileModel()
  private readonly judged = new Set<EntryId>()

  applied(entry: Entry, timeMs: number): void {
    const { id, signer } = entry
    const { kind, body } = utteranceOf(entry)
    if (kind === 'room.create') return this.enrol(id, body.peer, true)
    const author = [...this.people.values()].find((person) => person.signer === signer)
    check(author, 'checked', () => `${kind} ${short(id)} counts, though its key is retired or removed`)
    check(author.isOwner || !OWNERS_ONLY.includes(kind), 'checked', () => `${kind} counts without an owner`)

    this.files.applied(entry)
    if (kind === 'member.admit') this.enrol(id, body.peer, body.role === 'owner')
    if (kind === 'agent.add') this.enrol(id, author.peer, false)
    if (kind === 'key.rotate') author.signer = id
    if (kind === 'member.remove') this.remove(body.member, body.peer)
    if ((kind === 'role.grant' || kind === 'role.revoke') && body.role === 'owner') {
      const person = this.people.get(body.member)
      if (person) person.isOwner = kind === 'role.grant'
    }
    if (kind === 'announce') this.works.set(id, { leaseMs: body.leaseMs })
    if (kind === 'escalate.ack') lapse(this.works.get(body.subject)?.hold, timeMs)
    const task = taskIn(entry)
    const work = task && this.works.get(task)
    if (work) this.appliedTo(work, entry, author, timeMs)
  }

  /** After a seal's entries, with the state that the fold gave. */
  sealed(state: State, timeMs: number): void {
    this.files.sealed(state)
    const hasOwner = [...this.people.values()].some(({ isOwner }) => isOwner)
    check(hasOwner, 'checked', () => 'the room has no owner left')
    for (const [id, work] of this.works) {
      const { hold, fenced } = work
      if (hold && !hold.hasLapsed) hold.endsMs = Math.min(hold.endsMs, timeMs + hold.lengthMs)
      lapse(hold, timeMs)
      const task = state.get(tasks, id)
      const shown = task?.state === 'CLAIMED' ? task.lease?.claim : undefined
      const held = hold?.hasLapsed === false ? hold.claim : undefined
      check(shown === held, 'settled', () => `task ${short(id)} is held under ${shown}, not ${held}`)
      if (!task?.lease) continue
      const least = fenced ? fenced.fence + Number(fenced.claim !== task.lease.claim) : 1
      check(task.lease.fence >= least, 'settled', () => `the fence of task ${short(id)} did not grow`)
      work.fenced = task.lease
    }
  }

  private appliedTo(work: Work, entry: Entry, author: Person, timeMs: number): void {
    const { kind, body } = utteranceOf(entry)
    const { hold } = work
    const isHolder = hold?.holder === author && timeMs < hold.endsMs
    if (kind === 'claim') {
      const isFree = !work.delivery && !work.isFinished && (!hold || hold.hasLapsed || timeMs >= hold.endsMs)
      check(isFree, 'settled', () => `claim ${short(entry.id)} makes a second holder`)
      const lengthMs = body.leaseMs ?? work.leaseMs
      work.hold = { claim: entry.id, holder: author, lengthMs, endsMs: timeMs + lengthMs, hasLapsed: false }
    }
    if (kind === 'renew' || kind === 'deliver' || (kind === 'release' && !body.force)) {
      check(isHolder && hold.claim === body.claim, 'settled', () => `${kind} counts without its lease`)
    }
    if (kind === 'inform' && isHolder) hold.endsMs = Math.max(hold.endsMs, timeMs + hold.lengthMs)
    if (kind === 'renew' && hold) {
      const keptMs = hold.hasLapsed || body.leaseMs !== undefined ? 0 : hold.endsMs
      hold.lengthMs = body.leaseMs ?? hold.lengthMs
      hold.endsMs = Math.max(keptMs, timeMs + hold.lengthMs)
      hold.hasLapsed = false
    }
    if (kind === 'deliver') work.delivery = entry.id
    if (kind === 'accept' || kind === 'reject') {
      const { delivery } = body
      const isFirst = delivery && delivery === work.delivery && !this.judged.has(delivery)
      check(isFirst, 'settled', () => `${kind} ${short(entry.id)} is a second verdict, or one on nothing`)
      this.judged.add(delivery)
      work.delivery = undefined
    }
    if (kind === 'deliver' || kind === 'release' || kind === 'cancel') work.hold = undefined
    if (kind === 'accept' || kind === 'cancel') work.isFinished = true
  }

  private enrol(id: EntryId, peer: PublicKey, isOwner: boolean): void {
    this.people.set(id, { peer, signer: id, isOwner })
  }

  private remove(member: EntryId, withPeer: boolean): void {
    const peer = this.people.get(member)?.peer
    for (const [id, person] of this.people) {
      if (id !== member && !(withPeer && person.peer === peer)) continue
      this.people.delete(id)
      for (const work of this.works.values()) if (work.hold?.holder === person) work.hold = undefined
    }
  }
}

function lapse(hold: Hold | undefined, timeMs: number): void {
  if (hold && hold.endsMs <= timeMs) hold.hasLapsed = true
}
