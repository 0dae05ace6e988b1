import fc from 'fast-check'
import { DAY_MS, MAX_LEASE_MS, MAX_TIME_MS, MINUTE_MS } from '../../src/limits.ts'
import type { Entry } from '../../src/log/entry.ts'
import type { EntryId } from '../../src/log/ids.ts'
import { accesses, files, GRADES, locks } from '../../src/room/file-records.ts'
import { privateFolderOver } from '../../src/room/grants.ts'
import type { Body } from '../../src/room/performatives.ts'
import { escalations, members, questions, tasks } from '../../src/room/records.ts'
import { ROOM_KINDS, type RoomKind } from './kinds.ts'
import { at, deletion, grant, nameKeyOf, subjectOf, version } from './places.ts'
import { among, keysOf, LEASE_MS, peerOf, Person, threePeople, type Story } from './story.ts'

/** A verdict needs three entries before it, so these come up more often. */
const COMMON: RoomKind[] = ['announce', 'claim', 'claim', 'claim', 'deliver', 'deliver', 'accept', 'reject']
const PATHS = ['', 'a', 'a', 'a/b', 'a/b/c', 'd', '/', '__proto__']
const NAMES = ['ann', 'bob', 'bob-2', 'dee', 'owner', 'everyone', 'reviewer', '__proto__']

/** A story is a list of steps, and a step is the dice for one entry, so that a failure shrinks to a few entries. */
export const steps = fc.array(
  fc.uint8Array({ minLength: 24, maxLength: 24 }).map((dice) => [...dice]),
  {
    minLength: 1,
    maxLength: 120,
    size: 'max',
  },
)

type Pick = <T>(choices: readonly T[]) => T

/** Well-formed entries from every key ever introduced, about anything, with any date. */
export function playRandomly(
  story: readonly number[][],
  beforeSeal?: (room: Story, entry: Entry) => void,
): Story {
  const { room, ann, bob, cy } = threePeople()
  const people = [ann, ann, ann, bob, cy]
  const ids = [ann.id]
  let unsealed: Entry[] = []
  for (const dice of story) {
    let thrown = 0
    const pick: Pick = (choices) =>
      choices[(dice[thrown++] ?? 0) % choices.length] as (typeof choices)[number]
    const author = pick(people)
    const kind = pick([...ROOM_KINDS, ...COMMON, ...COMMON, ...COMMON, ...COMMON])
    const entry = author.write(kind, bodies(room, people, ids, pick)[kind](), pick(timesAround(room)))
    if (ids.includes(entry.id)) continue
    ids.push(entry.id)
    beforeSeal?.(room, entry)
    unsealed.push(entry)
    // The fold checks no signatures, so the new key's holder may sign with any.
    const introduces = kind === 'member.admit' || kind === 'agent.add' || kind === 'key.rotate'
    if (introduces)
      people.push(new Person(room, 'any', kind === 'key.rotate' ? author.id : entry.id, entry.id))
    if (!introduces && pick([true, false, false, false])) continue
    room.nowMs += pick([0, 0, 0, 0, 1, 1, MINUTE_MS, MINUTE_MS, LEASE_MS, DAY_MS, -DAY_MS])
    room.seal(...unsealed)
    unsealed = []
  }
  return room
}

const timesAround = ({ nowMs }: Story) => [
  nowMs,
  nowMs,
  nowMs,
  nowMs - LEASE_MS,
  nowMs + LEASE_MS,
  0,
  MAX_TIME_MS,
]

const KEYS = keysOf('any')
const PEERS = ['ann', 'bob', 'cy', 'dee', 'eve'].map(peerOf)

function bodies(
  room: Story,
  people: Person[],
  ids: EntryId[],
  pick: Pick,
): { [K in RoomKind]: () => Body<K> } {
  const { state } = room
  const some = <T>(choices: readonly T[]) => Array.from({ length: pick([0, 1, 1, 2]) }, () => pick(choices))
  const mostly = (apt: (EntryId | undefined)[]) => pick([...apt, ...apt, ...apt, undefined]) ?? pick(ids)
  const member = () => mostly(state.live(members).map(({ id }) => id))
  const audience = () => pick([among('everyone'), among('everyone'), among(pick(people)), among(pick(NAMES))])
  const leaseMs = () => pick([1, LEASE_MS, LEASE_MS, MAX_LEASE_MS])
  const text = 'text'
  const task = mostly(state.live(tasks).map(({ id }) => id))
  const known = state.get(tasks, task)
  const claim = () => mostly([(known?.lease ?? known?.lapsed)?.claim])
  const delivery = () => mostly([known?.delivery])
  const path = pick(PATHS)
  const place = { ...at(path), folder: privateFolderOver(state, path)?.private?.id }
  const versions = () => some([...(state.get(files, path)?.heads.map(({ id }) => id) ?? []), pick(ids)])
  const subject = () => pick(['everyone', 'everyone', pick(people), pick(NAMES)])
  return {
    'file.write': () => ({ ...version(path, ...versions()), ...place }),
    'file.delete': () => deletion(path, ...versions()),
    'file.lock': () => ({ ...place, leaseMs: leaseMs() }),
    'file.unlock': () => ({ ...place, lock: mostly([state.get(locks, path)?.id]) }),
    'file.request': () => ({ ...place, grade: pick(GRADES) }),
    'file.grant': () => grant(subject(), path, pick(GRADES)),
    'file.revoke': () => ({
      ...at(path),
      subject: state.get(accesses, path)?.grants[0]?.subject ?? subjectOf(subject()),
    }),
    'file.keys': () => ({
      path,
      boxes: [{ secret: nameKeyOf(pick(PATHS)), needs: 'see', to: member(), box: text }],
    }),
    request: () => ({ text, mentions: audience() }),
    inform: () => ({ task, text, mentions: audience() }),
    announce: () => ({
      ref: pick(NAMES),
      text,
      verdictBy: audience(),
      leaseMs: leaseMs(),
      unclaimedMs: pick([0, DAY_MS, MAX_TIME_MS]),
      priority: 0,
      dependsOn: pick([[], [], [task]]),
    }),
    claim: () => ({ task, leaseMs: pick([undefined, leaseMs()]) }),
    renew: () => ({ task, claim: claim(), leaseMs: pick([undefined, leaseMs()]) }),
    release: () => ({ task, claim: claim(), force: pick([false, true]) }),
    deliver: () => ({ task, claim: claim(), artifact: text }),
    accept: () => ({ task, delivery: delivery() }),
    reject: () => ({ task, delivery: delivery(), text }),
    cancel: () => ({ task }),
    signal: () => ({ condition: pick(['working', 'stuck', 'gone'] as const), auto: true }),
    'decide.request': () => ({
      text,
      by: audience(),
      deadlineMs: pick(timesAround(room)),
      options: some(NAMES),
    }),
    'decide.resolve': () => ({
      question: mostly(state.live(questions).map(({ id }) => id)),
      resolution: pick(NAMES),
    }),
    'escalate.ack': () => ({ subject: task, id: state.get(escalations, task)?.id ?? '' }),
    'key.rotate': () => KEYS,
    'member.admit': () => ({
      name: pick(NAMES),
      peer: pick(PEERS),
      vote: true,
      role: some(NAMES)[0],
      ...KEYS,
    }),
    'member.remove': () => ({ member: member(), peer: pick([false, true]) }),
    'agent.add': () => ({ name: pick(NAMES), ...KEYS }),
    'role.grant': () => ({ member: member(), role: pick(NAMES), untilMs: some(timesAround(room))[0] }),
    'role.revoke': () => ({ member: member(), role: pick(['owner', 'reviewer']) }),
    'peer.ready': () => ({ moved: some(ids)[0] }),
    'peer.moved': () => ({}),
    'voters.set': () => ({ peers: some(PEERS) }),
  }
}
