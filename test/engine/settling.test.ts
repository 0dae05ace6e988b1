import { expect, test } from 'vitest'
import { HOUR_MS, MINUTE_MS } from '../../src/limits.ts'
import { encodeCbor } from '../../src/log/cbor.ts'
import { tasks } from '../../src/room/records.ts'
import { FAIR } from '../sim/network.ts'
import { simulateRoom } from '../sim/story.ts'

test('a founder alone settles its own entries', () => {
  const { ann, room } = simulateRoom('ann')
  const post = ann.post('hello')
  room.settle()
  expect(ann.outcomeOf(post)).toBe('settled')
})

test('peers are promoted to odd counts of voters only', () => {
  const { ann, room } = simulateRoom('ann')
  const counts = ['bob', 'cy', 'di', 'ed', 'flo'].map((name) => room.join(name) && ann.voters.length)
  expect(counts).toEqual([1, 3, 3, 5, 5])
})

test('a claim made offline loses to a settled one', () => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  ann.announce('fix-login')
  room.settle()
  network.cutOff(cy)
  const offline = cy.claim('fix-login')
  room.pass(100)
  bob.claim('fix-login')
  room.settle(ann, bob)
  expect(cy.outcomeOf(offline)).toBe('provisional')
  network.heal()
  room.settle()
  expect(cy.outcomeOf(offline)).toBe('settled claim_conflict')
  expect(cy.holderOf('fix-login')).toBe('bob')
})

test('after a split in which nobody could settle, the earliest claim wins', () => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  ann.announce('fix-login')
  room.settle()
  for (const person of [ann, bob, cy]) network.cutOff(person)
  room.pass(3000)
  const claims = [cy, bob, ann].map((person) => {
    room.pass(100)
    return person.claim('fix-login')
  })
  // The two later claimers find each other first, and are a majority.
  network.heal()
  network.cutOff(cy)
  room.until(() => ann.engine.canSettle)
  network.heal()
  room.settle()
  expect(claims.map((claim) => ann.outcomeOf(claim))).toEqual([
    'settled',
    'settled claim_conflict',
    'settled claim_conflict',
  ])
})

test('a backdated claim does not unseat a settled one', () => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  ann.announce('fix-login')
  room.settle()
  network.cutOff(cy)
  bob.claim('fix-login')
  room.pass(3000)
  cy.clockErrorMs = -HOUR_MS
  const backdated = cy.claim('fix-login')
  network.heal()
  room.settle()
  expect(ann.outcomeOf(backdated)).toBe('settled claim_conflict')
})

test('a lease expires with nobody typing anything', () => {
  const { ann, bob, cy, room } = simulateRoom('ann', 'bob', 'cy')
  const { id } = ann.announce('fix-login', 5000)
  room.settle()
  bob.claim('fix-login')
  const settledState = () => cy.engine.replica.ledger.state.get(tasks, id)?.state
  room.pass(4990)
  expect(settledState()).toBe('CLAIMED')
  room.pass(30)
  expect(settledState()).toBe('ANNOUNCED')
})

test('an idle room writes nothing', () => {
  const { room } = simulateRoom('ann', 'bob', 'cy', 'di')
  const batches = () => room.peers.map(({ disk }) => disk.batches)
  const before = batches()
  room.pass(MINUTE_MS)
  expect(batches()).toEqual(before)
})

test.each([
  ['dies', 'crash'],
  ['goes silent', 'cutOff'],
] as const)('when the leader %s, the other two settle a claim within 3 seconds', (_, fate) => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  ann.announce('fix-login')
  room.settle()
  expect(room.leader()).toBe(ann)
  if (fate === 'crash') ann.crash()
  else network.cutOff(ann)
  const claim = cy.claim('fix-login')
  expect(room.settle(bob, cy)).toBeLessThan(3000)
  expect(bob.outcomeOf(claim)).toBe('settled')
})

test('a minority settles nothing, and still takes writes', () => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob', 'cy', 'di', 'ed')
  network.cutOff(ann, bob)
  const post = ann.post('anyone there?')
  room.pass(20_000)
  expect([ann.outcomeOf(post), bob.outcomeOf(post)]).toEqual(['provisional', 'provisional'])
  expect(ann.engine.canSettle).toBe(false)
})

test.each([
  ['ann', HOUR_MS],
  ['ann', -HOUR_MS],
  ['bob', HOUR_MS],
  ['bob', -HOUR_MS],
] as const)('one wrong clock in three changes nothing: %s is off by %i ms', (name, errorMs) => {
  const story = simulateRoom('ann', 'bob', 'cy')
  const { ann, bob, cy, room } = story
  ann.announce('fix-login', 20_000)
  story[name].clockErrorMs = errorMs
  room.settle()
  bob.claim('fix-login')
  room.pass(19_000)
  expect([ann, bob, cy].map((person) => person.holderOf('fix-login'))).toEqual(['bob', 'bob', 'bob'])
  room.pass(2000)
  expect([ann, bob, cy].map((person) => person.holderOf('fix-login'))).toEqual([
    undefined,
    undefined,
    undefined,
  ])
  expect(Math.abs(cy.head.timeMs - cy.wallMs)).toBeLessThan(2000)
})

test.each(
  [3, 5].flatMap((voters) => ['leader', 'follower', 'non-voter'].map((who) => [voters, who] as const)),
)('among %i voters 50 ms apart, the claim of a %s settles in two round trips or fewer', (voters, who) => {
  const { ann, bob, room, network } = simulateRoom('ann', 'bob', 'cy')
  if (voters === 5) for (const name of ['di', 'ed']) room.join(name)
  const guest = room.join('guest', { vote: false })
  room.syncMs = 0
  network.weather = { ...FAIR, latencyMs: 50 }
  ann.announce('fix-login')
  room.pass(5000)
  expect([room.leader(), ann.voters.length]).toEqual([ann, voters])
  const claimer = who === 'leader' ? ann : who === 'follower' ? bob : guest
  const claim = claimer.claim('fix-login')
  expect(room.until(() => claimer.outcomeOf(claim) === 'settled')).toBeLessThanOrEqual(200)
})

test('a leader that missed its own replacement stands down, even in a quiet room', () => {
  const { room, network } = simulateRoom('ann', 'bob', 'cy')
  const old = room.leader()
  const leaders = () => room.running.filter(({ engine }) => engine.voter.isLeader)
  const statuses = room.running.flatMap((peer) =>
    [...peer.engine.links]
      .filter((link) => link.peer === old.key.key)
      .map(({ status }) => ({ peer, status })),
  )
  network.loses = ({ from, to }) => from === old || to === old
  for (const { peer, status } of statuses)
    network.inject(old, peer, encodeCbor([{ ...status, hopsToLeader: undefined }]))
  room.until(() => leaders().length === 2)
  network.loses = undefined
  room.until(() => leaders().length === 1)
  expect(leaders()).not.toContain(old)
})
