import { describe, expect, test } from 'vitest'
import { roomOf } from '../../src/room/records.ts'
import { peerOf, Story, threePeople } from './story.ts'

function threeVoters() {
  const people = threePeople()
  for (const person of [people.bob, people.cy]) person.does('peer.ready', {})
  return people
}

describe('promotion', () => {
  test('goes to 1, 3 and 5 voters as peers catch up, oldest first', () => {
    const room = new Story()
    const joiners = ['b', 'c', 'd', 'e', 'f', 'g'].map((name) => room.ann.admit(name))
    const counts = joiners.map((joiner) => {
      joiner.does('peer.ready', {})
      return room.voters.length
    })
    expect(counts).toEqual([1, 3, 3, 5, 5, 5])
    expect(room.voters).toEqual(['ann', 'b', 'c', 'd', 'e'].map(peerOf))
    expect(roomOf(room.state).roster).toBe(2)
  })

  test('passes over a peer that was invited without a vote', () => {
    const { room, ann, bob } = threePeople()
    for (const person of [bob, ann.admit('dee', { vote: false })]) person.does('peer.ready', {})
    expect(room.voters).toEqual([ann.peer])
  })

  test('passes over those whom an owner left out', () => {
    const { room, ann, bob, cy } = threeVoters()
    ann.does('voters.set', { peers: [bob.peer, bob.peer] })
    cy.does('peer.ready', {})
    expect(room.voters).toEqual([bob.peer])
  })
})

test('only an owner sets the voters, to at least one peer that is present and has caught up', () => {
  const { ann, bob, cy } = threePeople()
  ann.does('member.remove', { member: cy.id, peer: true })
  expect(bob.tries('voters.set', { peers: [ann.peer] })).toBe('not_authorized')
  expect(ann.tries('voters.set', { peers: [] })).toBe('no_voter')
  expect(ann.tries('voters.set', { peers: [bob.peer] })).toBe('peer_not_ready')
  expect(ann.tries('voters.set', { peers: [cy.peer] })).toBe('unknown_name')
  expect(ann.tries('voters.set', { peers: [peerOf('stranger')] })).toBe('unknown_name')
})

test('a recovery replaces the voters', () => {
  const { room, cy } = threeVoters()
  room.recover([cy.peer])
  expect(room.voters).toEqual([cy.peer])
})

describe('when a voter is evicted', () => {
  test('a waiting peer takes its place', () => {
    const { room, ann, bob } = threeVoters()
    ann.admit('dee').does('peer.ready', {})
    ann.does('member.remove', { member: bob.id, peer: true })
    expect(room.voters).toEqual(['ann', 'cy', 'dee'].map(peerOf))
  })

  test('and none waits, the vote stays with the peer that is known to be alive', () => {
    const { room, ann, bob, cy } = threeVoters()
    ann.does('role.grant', { member: cy.id, role: 'owner' })
    cy.does('member.remove', { member: bob.id, peer: true })
    expect(room.voters).toEqual([cy.peer])
  })

  test('the vote is never left with a peer that has stopped voting', () => {
    const { room, ann, bob, cy } = threeVoters()
    ann.does('peer.moved', {})
    ann.does('member.remove', { member: bob.id, peer: true })
    expect(room.voters).toEqual([cy.peer])
  })

  test('the eviction is void if no voter would be left', () => {
    const { ann, bob } = threePeople()
    ann.does('role.grant', { member: bob.id, role: 'owner' })
    expect(bob.tries('member.remove', { member: ann.id, peer: true })).toBe('no_voter')
  })
})

describe('a moved peer', () => {
  test('cannot take the majority with it, so no agent can halt a room', () => {
    expect(new Story().ann.addAgent('bot').tries('peer.moved', {})).toBe('no_voter')
    const { bob, cy } = threeVoters()
    expect([bob, cy].map((person) => person.tries('peer.moved', {}))).toEqual(['applied', 'no_voter'])
  })

  test('is not promoted until its user vouches for that very move', () => {
    const { room, bob, cy } = threePeople()
    const moved = bob.does('peer.moved', {})
    cy.does('peer.ready', {})
    bob.does('peer.ready', {})
    expect(room.voters).toHaveLength(1)
    bob.does('peer.ready', { moved })
    expect(room.voters).toHaveLength(3)
  })

  test('counts again once an owner names it', () => {
    const { room, ann, bob, cy } = threeVoters()
    bob.does('peer.moved', {})
    ann.does('voters.set', { peers: [...room.voters] })
    expect(cy.tries('peer.moved', {})).toBe('applied')
  })
})
