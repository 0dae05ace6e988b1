import { describe, expect, test } from 'vitest'
import { MAX_PEERS } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'
import type { PublicKey } from '../../src/log/ids.ts'
import { MAX_HOSTED } from '../../src/limits.ts'
import { peers } from '../../src/room/records.ts'
import { isOwner, presentMembers } from '../../src/room/roles.ts'
import { admission, among, claimedTask, keysOf, peerOf, Person, START_MS, threePeople } from './story.ts'

describe('joining', () => {
  test('an owner admits a peer once, with the role that the owner chose', () => {
    const { ann } = threePeople()
    expect(ann.admit('dee', { role: 'reviewer' }).record.roles).toEqual([{ name: 'reviewer' }])
    expect(ann.tries('member.admit', admission('dee'))).toBe('already_member')
  })

  test('a key that a void entry introduced can write, to no effect', () => {
    const { room, bob } = threePeople()
    const { id, outcome } = bob.say('member.admit', admission('dee'))
    expect(outcome).toBe('not_authorized')
    expect(new Person(room, 'dee', id).tries('request', { text: 'hello' })).toBe('not_member')
  })

  test('an agent lives on its author’s peer and has none of its roles', () => {
    const { ann } = threePeople()
    expect(ann.addAgent('bot').record).toMatchObject({ peer: ann.peer, roles: [] })
  })

  test('a peer’s participants are bounded, without using up another peer’s', () => {
    const { room, ann, bob } = threePeople()
    const bot = bob.addAgent('bot')
    const keys = keysOf('bot')
    const add = (n: number) => bob.write('agent.add', { name: `bot${n}`, ...keys }, n)
    const outcomes = room.seal(...Array.from({ length: MAX_HOSTED - 1 }, (_, n) => add(n)))
    expect(outcomes.slice(-2)).toEqual(['applied', 'room_full'])
    expect(ann.tries('agent.add', { name: 'own', ...keys })).toBe('applied')
    bot.does('member.remove', { member: bot.id, peer: false })
    expect(room.seal(add(MAX_HOSTED))).toEqual(['applied'])
  })

  test('a room’s peers are bounded', () => {
    const { room, ann } = threePeople()
    const body = admission('dee')
    const admit = (n: number) => ann.write('member.admit', { ...body, peer: sha256<PublicKey>(`${n}`) }, n)
    const outcomes = room.seal(...Array.from({ length: MAX_PEERS - 2 }, (_, n) => admit(n)))
    expect(outcomes.slice(-2)).toEqual(['applied', 'room_full'])
  })
})

describe('removal', () => {
  test('only an owner removes another, and only once', () => {
    const { ann, bob, cy } = threePeople()
    const removal = { member: cy.id, peer: false }
    expect(bob.tries('member.remove', removal)).toBe('not_authorized')
    expect(ann.tries('member.remove', removal)).toBe('applied')
    expect(ann.tries('member.remove', removal)).toBe('unknown_name')
  })

  test('a removed participant’s offline verdict has no effect, however dated', () => {
    const { room, ann, bob, cy } = threePeople()
    const task = ann.announce('fix', { verdictBy: among(cy) })
    const offline = cy.write('accept', { task, delivery: bob.complete(task) }, 0)
    ann.does('member.remove', { member: cy.id, peer: true })
    expect(room.seal(offline)).toEqual(['not_member'])
  })

  test('it frees the tasks that were held', () => {
    const { ann, bob, cy, task } = claimedTask()
    ann.does('member.remove', { member: bob.id, peer: false })
    expect(cy.tries('claim', { task })).toBe('applied')
  })

  test('evicting a peer ends all of its participants, and admitting it again brings none back', () => {
    const { room, ann, bob } = threePeople()
    const bot = bob.addAgent('bot')
    ann.does('member.remove', { member: bob.id, peer: true })
    ann.admit('bob')
    expect(presentMembers(room.state).map(({ name }) => name)).toEqual(['ann', 'cy', 'bob-2'])
    expect(bot.tries('request', { text: 'hello' })).toBe('not_member')
  })

  test('anyone may leave, and a peer goes with its last participant', () => {
    const { room, bob } = threePeople()
    const bot = bob.addAgent('bot')
    bob.does('member.remove', { member: bob.id, peer: false })
    expect(room.state.get(peers, bob.peer)?.evicted).toBe(false)
    bot.does('member.remove', { member: bot.id, peer: false })
    expect(room.state.get(peers, bob.peer)?.evicted).toBe(true)
  })

  test('a person takes their agents along, but an agent cannot take its person', () => {
    const { bob } = threePeople()
    const bot = bob.addAgent('bot')
    expect(bot.tries('member.remove', { member: bot.id, peer: true })).toBe('not_authorized')
    bob.does('member.remove', { member: bob.id, peer: true })
    expect(bot.record.removed).toBe(true)
  })

  test.each([
    ['ann', -1],
    ['bob', 1],
  ])('two owners who remove each other leave exactly one, who votes: %s', (first, offsetMs) => {
    const { room, ann, bob } = threePeople()
    ann.does('role.grant', { member: bob.id, role: 'owner' })
    bob.does('peer.ready', {})
    room.seal(
      ann.write('member.remove', { member: bob.id, peer: true }, START_MS + offsetMs),
      bob.write('member.remove', { member: ann.id, peer: true }),
    )
    expect(presentMembers(room.state).filter(isOwner)).toMatchObject([{ name: first }])
    expect(room.voters).toEqual([peerOf(first)])
  })
})
