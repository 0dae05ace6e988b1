import fc from 'fast-check'
import { expect } from 'vitest'
import { encodeCbor } from '../../src/log/cbor.ts'
import { simulateRoom } from '../sim/story.ts'
import type { Sent } from '../sim/watcher.ts'
import { holds } from './holds.ts'
import { byteMutations, valueMutations } from './mutations.ts'

const mutations = fc.oneof(
  byteMutations.map((mutation) => ({ mutation, of: ({ frame }: Sent) => mutation.applyTo(frame) })),
  {
    weight: 3,
    arbitrary: valueMutations.map((mutation) => ({
      mutation,
      of: ({ messages }: Sent) => encodeCbor(mutation.applyTo(messages)),
    })),
  },
)

holds(
  'garbled copies of real frames add nothing to a room, take nothing from it and do not stop it',
  fc.array(mutations, { minLength: 1, maxLength: 40, size: 'max' }),
  (garblings) => {
    const { ann, bob, cy, room, network } = simulateRoom('ann', 'bob', 'cy')
    const eve = room.join('eve', { vote: false })
    room.settle()
    const before = ann.head
    let sentCount = 0
    network.loses = (sent) => {
      // Voters are trusted to vote by the protocol, so a garbled ballot comes from one who is none.
      const from = sent.messages.some((message) => 'ballot' in message) ? eve : sent.from
      const garbling = garblings[sentCount++ % garblings.length]
      if (garbling) network.inject(from, sent.to, garbling.of(sent))
      return false
    }

    // Pushes, votes and certificates; then an election; then pulls.
    const posts = [bob.post('pushed'), eve.post('pushed too')]
    room.pass(100)
    network.cutOff(room.leader())
    posts.push(ann.post('apart'), cy.post('apart too'))
    room.pass(3000)
    network.heal()
    room.pass(1500)

    network.loses = undefined
    for (const one of room.peers) for (const other of room.peers) network.drop(one, other)
    room.settle()
    for (const person of [ann, bob, cy, eve]) {
      expect(posts.map((post) => person.outcomeOf(post))).toEqual(posts.map(() => 'settled'))
      expect(person.head.count).toBe(before.count + posts.length)
      expect(person.engine.replica.ledger.hashAt(before.number)).toBe(before.hash)
      expect(person.engine.chain.halt).toBeUndefined()
    }
  },
  8,
)
