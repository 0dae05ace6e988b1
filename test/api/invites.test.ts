import { expect, test } from 'vitest'
import { decodeLink, encodeLink } from '../../src/net/invite-link.ts'
import { found, numbered, pause, Peer, postAll, refusal } from '../peer/stage.ts'
import { newcomer } from './coder.ts'

test('a link admits as many peers as it says, however they race, and a second try uses up nothing', async () => {
  const ann = await found(new Peer('ann'))
  await postAll(ann, numbered('post', 1500))
  const { link } = await ann.call('invite', { uses: 2, role: 'reviewer' })
  const bob = await newcomer('bob')
  const joined = await bob.call('join', { link: `mesh join ${link.slice(0, 70)}\n  ${link.slice(70)}` })
  expect(await bob.posts()).toHaveLength(1500)
  expect(await bob.call('whoami', {})).toMatchObject({ roles: ['reviewer'] })
  expect(await bob.call('join', { link })).toMatchObject({ entry: joined.entry })
  expect(await refusal(bob.call('invite', {}))).toBe('not_authorized')

  const racers = await Promise.all(['cy', 'dee'].map(newcomer))
  const outcomes = await Promise.all(racers.map((peer) => refusal(peer.call('join', { link }))))
  expect(outcomes.sort()).toEqual(['invite_used', 'none'])
})

test('an expired, garbled, guessed or unanswered link says which it is, and leaves no room behind', async () => {
  const ann = await found(new Peer('ann'))
  const bob = await newcomer('bob')
  const tried = (link: string) => refusal(bob.call('join', { link }))
  const { link } = await ann.call('invite', {})
  expect(await tried((await ann.call('invite', { expires: 0 })).link)).toBe('invite_expired')
  expect(await tried(link.slice(0, -9))).toBe('bad_link')
  expect(await tried('https://example.org/join')).toBe('bad_link')
  expect(await tried(encodeLink({ ...decodeLink(link), secret: new Uint8Array(16) }))).toBe('invite_unknown')
  expect(await refusal(ann.call('join', { link }))).toBe('bad_link')
  await pause(ann)
  expect(await tried(link)).toBe('unreachable')
  expect(await bob.call('room.list', {})).toEqual({ rooms: [] })
})

test("a link outlives a restart, but not its maker's ownership", async () => {
  const ann = await found(new Peer('ann'))
  const { link } = await ann.call('invite', { uses: 2, role: 'owner' })
  await ann.stop()
  await ann.call('net.resume', {})
  expect(await (await newcomer('bob')).call('join', { link })).toMatchObject({ name: 'bob' })
  await ann.call('role', { name: 'ann', role: 'owner', remove: true })
  expect(await refusal((await newcomer('cy')).call('join', { link }))).toBe('not_authorized')
})
