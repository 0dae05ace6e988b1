import { expect, test, vi } from 'vitest'
import { among, keysOf, threePeople } from './story.ts'

// Every peer folds every entry, so one whose cost grows with the room would let a participant stall them all.
test('signals, mentions and removals read neither others’ tasks nor those who have left', () => {
  const recordsListed = (size: number) => {
    const { room, ann, bob, cy } = threePeople()
    for (let n = 0; n < size; n++) {
      ann.does('claim', { task: ann.announce('task') })
      ann.does('member.remove', { member: cy.addAgent('bot').id, peer: false })
    }
    const live = vi.spyOn(room.state, 'live')
    bob.does('signal', { condition: 'stuck', auto: true })
    bob.does('request', { text: 'look', mentions: among('everyone') })
    bob.does('agent.add', { name: 'own', ...keysOf('own') })
    bob.does('member.remove', { member: bob.id, peer: true })
    return live.mock.results.flatMap(({ value }) => value as unknown[]).length
  }
  expect(recordsListed(10)).toBe(recordsListed(1))
})
