import { expect, test } from 'vitest'
import {
  MAX_ENTRY_BYTES,
  MAX_PARENTS,
  MAX_SEAL_ENTRIES,
  MAX_UNSYNCED_BYTES,
  PAGE_BYTES,
  PUSH_WINDOW_BYTES,
} from '../../src/limits.ts'
import { encodeCbor } from '../../src/log/cbor.ts'
import { signEntry } from '../../src/log/entry.ts'
import { FAIR } from '../sim/network.ts'
import { Person, simulateRoom } from '../sim/story.ts'
import { Traffic } from '../sim/traffic.ts'
import type { Entry } from '../../src/log/entry.ts'

const LONG_TEXT = 'x'.repeat(60_000)

test('two diverged peers converge on connecting alone', () => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy', 'di', 'ed')
  for (const person of room.peers) network.cutOff(person)
  const posts = [bob.post('from bob'), cy.post('from cy')]
  room.pass(30_000)
  network.heal()
  network.topology = (a, b) => [a, b].every((peer) => peer === bob || peer === cy)
  room.pass(300)
  for (const person of [bob, cy])
    expect(posts.map((post) => person.outcomeOf(post))).toEqual(['provisional', 'provisional'])
  const order = ({ engine }: Person) => engine.replica.tail.order().map(({ id }) => id)
  expect(order(bob)).toEqual(order(cy))
  expect(posts.map((post) => ann.outcomeOf(post))).toEqual(['absent', 'absent'])
})

test('the last entry of a quiet room settles everywhere at once', () => {
  const { ann, bob, cy, di, room } = simulateRoom('ann', 'bob', 'cy', 'di')
  const last = di.post('good night')
  room.pass(20)
  for (const person of [ann, bob, cy, di]) expect(person.outcomeOf(last)).toBe('settled')
})

test('a restored store that writes on still reaches the others', () => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob')
  const backup = bob.backUp()
  const forgotten = bob.post('before the restore')
  room.settle()
  network.cutOff(bob)
  bob.restore(backup)
  const branch = bob.post('after the restore')
  network.heal()
  room.settle()
  for (const person of [ann, bob])
    expect([forgotten, branch].map((post) => person.outcomeOf(post))).toEqual(['settled', 'settled'])
})

test.each(['entries', 'accept', 'accepted', 'sealed'])('one dropped %s message blocks nothing', (type) => {
  const { ann, bob, cy, di, room, network } = simulateRoom('ann', 'bob', 'cy', 'di')
  cy.crash()
  room.pass(100)
  const lost = new Set<string>()
  network.loses = ({ from, to, messages }) => {
    const link = `${from.name} ${to.name}`
    return !lost.has(link) && messages.some((message) => message.type === type) && lost.add(link).size > 0
  }
  const posts = [di.post('first')]
  room.pass(10)
  posts.push(di.post('second'))
  expect(room.settle()).toBeLessThan(1000)
  expect(lost.size).toBeGreaterThan(0)
  for (const person of [ann, bob])
    expect(posts.map((post) => person.outcomeOf(post))).toEqual(['settled', 'settled'])
})

test('after a reconnect nothing is sent again, and the link falls quiet', () => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy', 'di', 'ed')
  network.cutOff(ann, bob)
  for (let post = 0; post < 20; post++) ann.post(`post ${post}`)
  room.pass(3000)
  expect([bob.pending, cy.pending]).toEqual([20, 0])
  const traffic = new Traffic(room)
  network.drop(ann, bob)
  room.pass(5000)
  expect(network.isConnected(ann, bob)).toBe(true)
  expect([...traffic.types]).toEqual(['status'])
})

test('a reader that takes nothing is sent a bounded amount, and catches up later', () => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob')
  network.block(ann, bob)
  const traffic = new Traffic(room)
  for (let post = 0; post < 150; post++) {
    ann.post(LONG_TEXT)
    room.pass(10)
  }
  expect(traffic.bytes).toBeLessThan(PUSH_WINDOW_BYTES + 2 * MAX_ENTRY_BYTES)
  network.heal()
  room.settle()
  expect(bob.head).toEqual(ann.head)
})

test('a reader with a slow disk holds a bounded amount that is not synced', () => {
  const { ann, bob, room } = simulateRoom('ann', 'bob')
  bob.syncMs = 1500
  let mostBytes = 0
  room.timeline.afterStep = () => (mostBytes = Math.max(mostBytes, bob.engine.journal.unsyncedBytes))
  for (let post = 0; post < 400; post++) {
    ann.post(LONG_TEXT)
    room.pass(2)
  }
  room.settle()
  // Each entry counts twice while it is both in the tail and in a block.
  expect(mostBytes).toBeLessThan(MAX_UNSYNCED_BYTES + 2 * PUSH_WINDOW_BYTES + 4 * PAGE_BYTES)
})

test.each([
  ['one votes', false],
  ['all three vote', true],
])('a chain A-B-C works when %s', (_, vote) => {
  const { ann, room, network } = simulateRoom('ann')
  const [bob, cy] = [room.join('bob', { vote }), room.join('cy', { vote })]
  network.topology = (a, b) => a === bob || b === bob
  network.drop(ann, cy)
  room.pass(3000)
  expect(ann.voters).toHaveLength(vote ? 3 : 1)
  const settling = (entry: Entry) =>
    room.until(() => [ann, bob, cy].every((peer) => peer.outcomeOf(entry) === 'settled'))
  expect(settling(ann.announce('fix-login'))).toBeLessThan(20)
  expect(settling(cy.claim('fix-login'))).toBeLessThan(20)
  expect(ann.holderOf('fix-login')).toBe('cy')
})

test('catch-up goes on after a cut from where it had got to', () => {
  const { ann, room, network } = simulateRoom('ann')
  for (let post = 0; post < 100; post++) {
    ann.post(LONG_TEXT)
    room.settle()
  }
  network.weather = { ...FAIR, latencyMs: 20 }
  const traffic = new Traffic(room)
  const bob = new Person('bob', room)
  room.invite(ann, bob)
  room.until(() => bob.running !== undefined && bob.head.number > 50)
  room.pass(5)
  bob.crash()
  bob.start()
  expect(bob.head.number).toBeLessThan(90)
  room.settle()
  expect(traffic.bytes).toBeLessThan(100 * LONG_TEXT.length + 3 * PAGE_BYTES)
})

test('a peer that asks for the same page many times at once is sent it once', () => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob')
  ann.post(LONG_TEXT)
  room.settle()
  const traffic = new Traffic(room)
  const want = { type: 'want', seal: 0, cursor: 0, have: [] }
  for (let asked = 0; asked < 100; asked++) network.inject(bob, ann, encodeCbor([want]))
  room.pass(10)
  expect(Math.floor(traffic.bytes / LONG_TEXT.length)).toBe(1)
})

test('a tail longer than a page and a seal settles after a split', () => {
  const { ann, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  const { count } = ann.head
  network.cutOff(cy)
  room.pass(15_000)
  for (let post = 0; post <= MAX_SEAL_ENTRIES; post++) cy.post('x'.repeat(500))
  network.heal()
  room.settle()
  expect(ann.head.count).toBe(count + MAX_SEAL_ENTRIES + 1)
})

test('more branches than a status can name all settle after a split', () => {
  const { ann, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  const { count } = ann.head
  const { signer, key } = cy.authorFor(cy.member)
  network.cutOff(cy)
  for (let branch = 0; branch < 3 * MAX_PARENTS; branch++) {
    const draft = {
      signer,
      parents: [],
      timeMs: cy.wallMs,
      kind: 'request',
      body: { text: `branch ${branch}` },
    }
    cy.engine.takeEntry(signEntry(draft, key, cy.engine.replica.entryScope).bytes)
  }
  room.pass(100)
  network.heal()
  cy.post('the newest alone gets through')
  room.settle()
  expect(ann.head.count).toBe(count + 3 * MAX_PARENTS + 1)
})

test.each([
  ['nothing follows them', 0],
  ['more is written after them', 1],
])('a stray page that skips entries does not hide them for good when %s', (_, more) => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob')
  let isLossy = true
  network.loses = ({ messages }) => {
    const types = messages.map(({ type }) => type)
    if (!isLossy || !types.includes('page')) return isLossy && types.includes('entries')
    // In its place comes the answer to an earlier request, which took up further on.
    const cursor = bob.engine.replica.arrivals
    const stray = { type: 'page', blocks: [], entries: [], seal: 0, cursor, more: false }
    network.inject(bob, ann, encodeCbor([stray]))
    isLossy = false
    return true
  }
  const skipped = bob.post('lost on the way')
  room.until(() => !isLossy)
  for (let post = 0; post < more; post++) bob.post('and another')
  room.settle()
  expect(ann.outcomeOf(skipped)).toBe('settled')
})
