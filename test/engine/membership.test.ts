import { expect, test } from 'vitest'
import { encodeCbor } from '../../src/log/cbor.ts'
import {
  announcementOf,
  badCertificates,
  badEntries,
  badFrames,
  pageOf,
  pushOf,
  type Forger,
} from '../sim/forgeries.ts'
import { Person, simulateRoom } from '../sim/story.ts'
import { Traffic } from '../sim/traffic.ts'

type Forge = (forger: Forger) => Uint8Array

const framed = (noun: string, forgeries: Record<string, Forge>, frame: (bytes: Uint8Array) => Uint8Array) =>
  Object.entries(forgeries).map(([how, forge]): [string, Forge] => [
    `${noun} ${how}`,
    (forger) => frame(forge(forger)),
  ])

test.each([
  ...framed('an entry', badEntries, pushOf),
  ...framed('a certificate', badCertificates, announcementOf),
  ...framed('a frame', badFrames, (frame) => frame),
])('%s harms nothing', (_, forge) => {
  const { ann, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  const before = [ann.head, ann.disk.batches]
  network.inject(cy, ann, forge({ peer: cy, author: cy.authorFor(cy.member), random: room.random }))
  room.pass(100)
  expect([ann.head, ann.disk.batches]).toEqual(before)
  const post = cy.post('still here')
  expect(room.settle()).toBeLessThan(100)
  expect(ann.outcomeOf(post)).toBe('settled')
})

test.each(Object.entries(badCertificates))('history under a certificate %s is not taken', (_, forge) => {
  const { ann, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  const before = ann.head
  const page = pageOf(forge({ peer: cy, author: cy.authorFor(cy.member), random: room.random }))
  let asked = 0
  network.loses = ({ from, messages }) => {
    if (from === ann && messages.some(({ type }) => type === 'want') && ++asked) network.inject(cy, ann, page)
    return false
  }
  // Only a page that was asked for is read, so the forger first claims to be ahead.
  const status = [...ann.engine.links].find(({ peer }) => peer === cy.key.key)?.status
  network.inject(cy, ann, encodeCbor([{ ...status, seal: before.number + 1 }]))
  room.pass(100)
  expect(asked).toBeGreaterThan(0)
  expect([ann.head, ann.engine.chain.halt]).toEqual([before, undefined])
})

test('a peer that is not a member is not admitted, even if it has the first entry', () => {
  const { ann, room } = simulateRoom('ann', 'bob')
  const eve = new Person('eve', room)
  const send = () => expect.unreachable('nothing is sent to a stranger')
  expect(ann.engine.connect(eve.key.key, { send, close: () => undefined })).toBeUndefined()
  room.peers.push(eve)
  eve.plant(room.founding)
  room.pass(5000)
  expect(eve.head.count).toBe(1)
})

test("a removed peer's offline verdict has no effect, and it can no longer sync", () => {
  const { ann, bob, cy, di, room, network } = simulateRoom('ann', 'bob', 'cy', 'di')
  di.announce('fix-login')
  room.settle()
  bob.claim('fix-login')
  bob.deliver('fix-login')
  room.settle()
  network.cutOff(cy, di)
  ann.say('member.remove', { member: di.member.id, peer: true })
  room.settle(ann, bob)
  // It reaches the room through a peer that has not heard of the removal.
  const verdict = di.accept('fix-login')
  room.pass(100)
  network.heal()
  room.settle(ann, bob, cy)
  expect(ann.outcomeOf(verdict)).toBe('settled not_member')
  expect(ann.task('fix-login').state).toBe('DELIVERED')

  room.pass(100)
  const traffic = new Traffic(room)
  const secret = cy.post('now that di has gone')
  room.pass(20_000)
  expect(di.outcomeOf(secret)).toBe('absent')
  expect(traffic.receivers).toEqual(new Set([ann, bob, cy]))
})

test('a peer that is removed while connected is told so', () => {
  const { ann, bob, room } = simulateRoom('ann', 'bob')
  const removal = ann.say('member.remove', { member: bob.member.id, peer: true })
  room.pass(100)
  expect([bob.outcomeOf(removal), bob.engine.links.size]).toEqual(['settled', 0])
})

test('a peer that said it was moved does not vote until the voters are set with it', () => {
  const { ann, bob, cy, room } = simulateRoom('ann', 'bob', 'cy')
  cy.say('peer.moved', {})
  room.settle()
  bob.crash()
  const post = ann.post('is that a majority?')
  room.pass(10_000)
  expect(ann.outcomeOf(post)).toBe('provisional')

  bob.start()
  ann.setVoters(ann, bob, cy)
  room.settle()
  bob.crash()
  const later = ann.post('now it is')
  room.settle()
  expect(cy.outcomeOf(later)).toBe('settled')
})

test('a voter that slept through a join settles with the joiner once the founder is gone', () => {
  const { ann, bob, room } = simulateRoom('ann', 'bob')
  bob.crash()
  const cy = room.join('cy')
  room.settle()
  ann.crash()
  bob.start()
  const post = cy.post('two of three')
  room.settle()
  expect([bob.voters, bob.outcomeOf(post)]).toEqual([['ann', 'bob', 'cy'], 'settled'])
})

test("an admission lets in only the peer that it names, and not after that peer's eviction", () => {
  const { ann, bob, room } = simulateRoom('ann', 'bob')
  bob.crash()
  const cy = room.join('cy', { vote: false })
  room.settle()
  const { credential } = cy.engine.door
  ann.say('member.remove', { member: cy.member.id, peer: true })
  room.settle(ann)
  cy.crash()
  bob.start()
  const admits = ({ key: { key } }: Person, shown = credential) => {
    bob.engine.door.examine(key, shown)
    return bob.engine.door.admits(key)
  }
  const forged = credential?.map((byte, at) => (at === 0 ? byte ^ 1 : byte))
  expect([admits(new Person('eve', room)), admits(cy, forged), admits(cy)]).toEqual([false, false, true])
  room.settle()
  expect(admits(cy)).toBe(false)
})
