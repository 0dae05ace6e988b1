import { expect, test } from 'vitest'
import { Auditor } from '../../src/engine/audit.ts'
import { entriesOf } from '../../src/engine/ledger.ts'
import { present } from '../../src/invariant.ts'
import { simulateRoom } from '../sim/story.ts'

test('a deleted snapshot is folded again to the same state', () => {
  const { ann, bob, room } = simulateRoom('ann', 'bob', 'cy')
  ann.announce('fix-login')
  room.settle()
  bob.claim('fix-login')
  room.settle()
  bob.crash()
  bob.disk.deleteSnapshot()
  bob.start()
  expect([bob.head, bob.task('fix-login')]).toEqual([ann.head, ann.task('fix-login')])
})

test('a snapshot that went through a restart still matches a fresh fold', () => {
  const { ann, room } = simulateRoom('ann')
  ann.announce('fix-login', 100)
  ann.claim('fix-login')
  room.pass(200)
  ann.crash()
  ann.start()
  ann.claim('fix-login')
  room.settle()
  const { ledger } = ann.engine.replica
  const auditor = new Auditor()
  for (let number = 0; number <= ledger.head.number; number++) {
    const block = present(ledger.block(number), 'block')
    for (const { bytes } of entriesOf(block)) auditor.takeEntry(bytes)
    auditor.takeSeal(block)
  }
  expect(auditor.matches(ledger)).toBe(true)
})

test('an old backup of the founder can neither halt nor rewrite a room', () => {
  const { ann, room, network } = simulateRoom('ann')
  const [bob, backup] = [room.join('bob'), ann.backUp()]
  const cy = room.join('cy')
  ann.announce('fix-login')
  room.settle()
  bob.claim('fix-login')
  room.settle()

  // In the backup ann is the only voter, so she settles a history of her own, and a longer one.
  network.cutOff(ann)
  ann.restore(backup)
  const rewritten = Array.from({ length: 10 }, (_, index) => {
    const post = ann.post(`rewritten ${index}`)
    room.settle(ann)
    return post
  })
  network.heal()
  room.pass(5000)

  const later = cy.post('business as usual')
  room.settle(bob, cy)
  expect([bob.engine.chain.halt, bob.outcomeOf(later), bob.holderOf('fix-login')]).toEqual([
    undefined,
    'settled',
    'bob',
  ])
  expect(new Set(rewritten.map((post) => bob.outcomeOf(post)))).toEqual(new Set(['absent']))
  expect(bob.engine.chain.others.has(ann.key.key)).toBe(true)

  ann.adopt(bob)
  room.settle()
  expect([ann.holderOf('fix-login'), ...new Set(rewritten.map((post) => cy.outcomeOf(post)))]).toEqual([
    'bob',
    'settled',
  ])
})

/** Ann and bob settle a claim that cy never sees, and are lost. Cy recovers the room alone. */
function recoverWithoutTheMajority() {
  const story = simulateRoom('ann', 'bob', 'cy', 'di')
  const { ann, bob, cy, di, room, network } = story
  const announcement = ann.announce('fix-login')
  room.settle()
  network.cutOff(cy, di)
  const lostClaim = bob.claim('fix-login')
  room.settle(ann, bob)
  const lostFence = present(bob.task('fix-login').lease, 'lease').fence
  for (const lost of [ann, bob]) lost.crash()
  const ownClaim = cy.claim('fix-login')
  room.pass(5000)
  expect(cy.outcomeOf(ownClaim)).toBe('provisional')
  cy.engine.recover([])
  room.settle(cy)
  network.heal()
  return { ...story, announcement, lostClaim, lostFence, ownClaim }
}

test('a room that lost two of three voters recovers with every entry that the survivor held', () => {
  const { cy, announcement, ownClaim, lostFence } = recoverWithoutTheMajority()
  expect([cy.voters, cy.outcomeOf(announcement), cy.outcomeOf(ownClaim)]).toEqual([
    ['cy'],
    'settled',
    'settled',
  ])
  expect(cy.task('fix-login').lease?.fence).toBeGreaterThan(lostFence)
})

test('a peer that only lacks the recovery follows it once it has adopted it', () => {
  const { cy, di, room, ownClaim } = recoverWithoutTheMajority()
  room.pass(5000)
  expect([di.head.epoch, di.outcomeOf(ownClaim)]).toEqual([0, 'provisional'])
  di.adopt(cy)
  room.settle()
  expect([di.head.epoch, di.outcomeOf(ownClaim)]).toEqual([1, 'settled'])
})

test('a lost peer that returns follows only after adopting, and what it had settled becomes provisional', () => {
  const { bob, cy, di, room, lostClaim } = recoverWithoutTheMajority()
  di.crash()
  bob.start()
  room.pass(5000)
  expect([bob.head.epoch, bob.outcomeOf(lostClaim), cy.outcomeOf(lostClaim)]).toEqual([
    0,
    'settled',
    'absent',
  ])
  expect(bob.engine.chain.others.get(cy.key.key)?.seal.recovery).toEqual([cy.key.key])

  bob.adopt(cy)
  expect(bob.outcomeOf(lostClaim)).toBe('provisional')
  room.settle()
  expect([bob.outcomeOf(lostClaim), bob.holderOf('fix-login')]).toEqual(['settled claim_conflict', 'cy'])
})

test('a newcomer joins a room that has been recovered', () => {
  const { ann, bob, cy, room } = simulateRoom('ann', 'bob', 'cy')
  for (const lost of [bob, cy]) lost.crash()
  ann.engine.recover([])
  room.settle()
  const di = room.join('di')
  room.settle()
  expect([di.head.epoch, di.head]).toEqual([1, ann.head])
})

test('a voter that is named in a recovery votes once it has adopted it', () => {
  const { ann, bob, cy, di, room } = simulateRoom('ann', 'bob', 'cy', 'di')
  for (const lost of [ann, bob]) lost.crash()
  cy.engine.recover([di.key.key])
  const post = cy.post('after the recovery')
  room.pass(5000)
  expect(cy.outcomeOf(post)).toBe('provisional')
  di.adopt(cy)
  room.settle()
  expect([di.voters, di.outcomeOf(post)]).toEqual([['cy', 'di'], 'settled'])
})

test('voters who forgot their votes and certified two histories halt the room', () => {
  const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
  const backup = bob.backUp()
  network.cutOff(cy)
  ann.post('one history')
  room.settle(ann, bob)
  network.heal()
  network.cutOff(ann)
  bob.restore(backup)
  cy.post('another')
  room.settle(bob, cy)
  network.heal()
  room.pass(5000)
  expect([ann, bob, cy].map(({ engine }) => engine.chain.halt)).toEqual(['conflict', 'conflict', 'conflict'])
})
