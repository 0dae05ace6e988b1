import { chmodSync, readdirSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { beforeEach, expect, test } from 'vitest'
import { MAX_CODES } from '../../src/limits.ts'
import type { PublicKey } from '../../src/log/ids.ts'
import { ALPHABET, drawCode, parseCode, rendezvousOf } from '../../src/net/code/code.ts'
import { pinNote } from '../../src/net/code/machine.ts'
import { Daemon, found, numbered, pause, Peer, refusal } from '../peer/stage.ts'
import {
  codeOf,
  guessesAt,
  mistyped,
  newcomer,
  onAMachineOfItsOwn,
  outcomeOf,
  recode,
  restart,
} from './coder.ts'

beforeEach(onAMachineOfItsOwn)

test('a code has no look-alikes, and is read however it was typed or pasted', () => {
  const drawn = Array.from({ length: 500 }, drawCode)
  expect([...new Set(drawn.join(''))].sort().join('')).toBe('23456789ABCDEFGHJKMNPQRSTUVWXYZ')
  const typed = [
    'k7q2zp',
    'K7Q-2ZP',
    ' k7 q2 zp\r\n',
    'K7Q–2ZP.',
    '“K7Q\u00a02ZP”',
    '\ufeffＫ７Ｑ２ＺＰ\u200b',
    'mesh join K7Q2ZP',
  ]
  expect(typed.map(parseCode)).toEqual(typed.map(() => 'K7Q2ZP'))
  expect(parseCode('meshlog:hFgg')).toBeUndefined()
  expect(() => parseCode('K7Q2Z')).toThrow('a code has 6 characters, not 5')
  expect(() => parseCode('k7q2zo')).toThrow('no code has the character O')
  expect(() => parseCode('К7Q2ZP')).toThrow('no code has the character К')
})

test('a code says where it works, and joins when typed as two words', async () => {
  const [ann, bob] = [new Daemon('ann'), new Daemon('bob')]
  await Promise.all([found(ann), bob.call('init', { name: 'bob' })])
  const { out } = await ann.mesh('invite', '--code')
  expect(out).toMatch(/The code works only in your other homes on this machine.*mesh net lan on/)
  const words = /^mesh join (\w{3})(\w{3})\n/.exec(out.toLowerCase())?.slice(1) ?? []
  expect(await bob.json('join', ...words)).toMatchObject({
    exit: 0,
    name: 'bob',
    settled: true,
    openedLan: false,
  })
})

test('a code and its link are one invite, with the same terms and one count of uses', async () => {
  const ann = await found(new Peer('ann'))
  const [bob, cy, dee] = await Promise.all([newcomer('bob'), newcomer('cy'), newcomer('dee')])
  const { code, link } = await codeOf(ann, { uses: 2, role: 'reviewer', noVote: true })
  const byCode = await bob.call('join', { link: code })
  await cy.call('join', { link })
  const admissions = (await ann.log()).filter(({ performative }) => performative === 'member.admit')
  expect(admissions).toHaveLength(2)
  for (const peer of [bob, cy]) expect(await peer.call('whoami', {})).toMatchObject({ roles: ['reviewer'] })
  expect(await ann.call('voters', {})).toMatchObject({ voters: ['ann'] })
  expect(await outcomeOf(dee, code)).toBe('invite_used: the code has been used as often as it allows')
  expect(await bob.call('join', { link: code })).toMatchObject({ entry: byCode.entry })
  expect(guessesAt(ann)).toEqual([0])
})

test('a wrong, unknown, expired, own or unanswered code says which it is, and leaves no room behind', async () => {
  const [ann, bob] = await Promise.all([found(new Peer('ann')), newcomer('bob')])
  const { code } = await codeOf(ann)
  expect(await outcomeOf(bob, mistyped(code))).toMatch(
    /^code_wrong: an inviter was found, but the code is not/,
  )
  expect(await outcomeOf(bob, mistyped(code, 1, 0))).toMatch(
    /^code_unknown: nobody on this machine or on the local/,
  )
  expect(await outcomeOf(bob, (await codeOf(ann, { expires: 0 })).code)).toBe(
    'invite_expired: the code has expired',
  )
  expect(await outcomeOf(ann, code)).toBe('bad_code: this peer made that code itself')
  await pause(ann)
  expect(await outcomeOf(bob, code)).toMatch(
    /^unreachable: an inviter was found but not reached: .* did not answer/,
  )
  expect(await bob.call('room.list', {})).toEqual({ rooms: [] })
})

test('ten wrong guesses burn a code, whatever restarts or succeeds between them, and leave its link valid', async () => {
  const [ann, bob, cy] = await Promise.all([found(new Peer('ann')), newcomer('bob'), newcomer('cy')])
  const { code, link } = await codeOf(ann, { uses: 2 })
  for (let by = 1; by <= 9; by++) expect(await outcomeOf(cy, mistyped(code, by))).toMatch(/^code_wrong/)
  await restart(ann)
  expect(await outcomeOf(bob, code)).toBe('joined team')
  expect(await outcomeOf(cy, mistyped(code, 10))).toMatch(/^code_wrong/)
  expect(await outcomeOf(cy, code)).toMatch(/^code_burnt/)
  expect(await outcomeOf(cy, link)).toBe('joined team')
})

test('a joiner tries one code three times, at once or across a restart', async () => {
  const [ann, bob] = await Promise.all([found(new Peer('ann')), newcomer('bob')])
  const { code } = await codeOf(ann)
  await Promise.all(numbered('try', 5).map(() => outcomeOf(bob, mistyped(code))))
  await restart(bob)
  expect(await outcomeOf(bob, mistyped(code))).toMatch(/^code_wrong: that code has failed 3 times here/)
  expect(guessesAt(ann)).toEqual([3])
  expect(await outcomeOf(bob, code)).toBe('joined team')
})

test('codes that share a rendezvous each lead to their own room', async () => {
  const joins = ['ann', 'bob', 'cy'].map(async (name, at) => {
    const [inviter, joiner] = await Promise.all([newcomer(name), newcomer('dee')])
    await inviter.call('room.create', { name: `of-${name}` })
    const code = mistyped('K7Q2ZP', at)
    await recode(inviter, (await codeOf(inviter)).code, code)
    return () => outcomeOf(joiner, code)
  })
  const outcomes = (await Promise.all(joins)).map((join) => join())
  expect(await Promise.all(outcomes)).toEqual(['joined of-ann', 'joined of-bob', 'joined of-cy'])
})

test("a code avoids the rendezvous of its peer's and its neighbours' others, and one too many replaces only a dead one", async () => {
  const ann = await found(new Peer('ann'))
  const taken = Array.from(ALPHABET).flatMap((second) => ['A', 'B', 'C'].map((first) => first + second))
  pinNote('ab'.repeat(32) as PublicKey, [], taken)
  const made = await Promise.all(numbered('code', MAX_CODES - 1).map(() => codeOf(ann)))
  expect(new Set([...taken, ...made.map(({ code }) => rendezvousOf(code))]).size).toBe(
    taken.length + made.length,
  )
  await codeOf(ann, { expires: 0 })
  expect([await refusal(codeOf(ann)), await refusal(codeOf(ann))]).toEqual(['none', 'too_large'])
})

test('a folder that others can write is no rendezvous, and a damaged book ends no link', async () => {
  const [ann, bob] = await Promise.all([found(new Peer('ann')), newcomer('bob')])
  const { code, link } = await codeOf(ann)
  const [folder = ''] = readdirSync(tmpdir()).filter((name) => name.startsWith('meshlog-codes'))
  chmodSync(join(tmpdir(), folder), 0o777)
  expect(await outcomeOf(bob, code)).toMatch(/^code_unknown/)
  expect((await codeOf(ann)).codeReach).toEqual([])
  await restart(ann, () => writeFileSync(join(ann.home, 'codes.json'), '{'))
  await expect(codeOf(ann)).rejects.toThrow('codes.json is damaged')
  expect(await outcomeOf(bob, link)).toBe('joined team')
})
