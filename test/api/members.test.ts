import { join } from 'node:path'
import { expect, test } from 'vitest'
import { eventually, found, gather, inStep, pause, Peer, refusal, resume } from '../peer/stage.ts'
import { scratch, threePeers, twoPeers } from '../peer/stage.ts'

const namesIn = async (peer: Peer) => (await peer.call('members', {})).members.map(({ name }) => name)

async function delivered(peer: Peer, ref: string, verdictBy: string): Promise<void> {
  await peer.announce(ref, { verdictBy })
  await peer.call('claim', { ref })
  await peer.call('deliver', { ref, artifact: 'git:1', wait: true })
}

test('a role gives verdicts until it ends', async () => {
  const [ann, bob] = await twoPeers()
  await ann.call('role', { name: 'bob', role: 'reviewer', until: '1h' })
  for (const ref of ['one', 'two']) await delivered(ann, ref, 'reviewer')
  await inStep(ann, bob)
  expect(await refusal(bob.call('role', { name: 'bob', role: 'owner' }))).toBe('not_authorized')
  expect(await bob.call('accept', { ref: 'one', wait: true })).toMatchObject({ task: { state: 'DONE' } })
  await ann.call('role', { name: 'bob', role: 'reviewer', until: '50ms', wait: true })
  await eventually(async () => expect(await bob.call('whoami', {})).toMatchObject({ roles: [] }))
  expect(await refusal(bob.call('accept', { ref: 'two' }))).toBe('not_authorized')
  expect(await refusal(ann.call('role', { name: 'bob', role: 'x', until: '2020-01-01T00:00' }))).toBe(
    'bad_time',
  )
})

test("a joiner that takes a role's name gets a suffix, and no verdicts", async () => {
  const ann = await found(new Peer('ann'))
  await ann.call('role', { name: 'ann', role: 'reviewer' })
  await delivered(ann, 'fix', 'reviewer')
  const eve = new Peer('reviewer')
  expect(await eve.join(ann)).toMatchObject({ name: 'reviewer-2' })
  expect(await refusal(eve.call('accept', { ref: 'fix' }))).toBe('not_authorized')
  expect(await refusal(eve.call('accept', { ref: 'fix', as: 'reviewer-2' }))).toBe('not_authorized')
  expect(await refusal(eve.call('agent.add', { name: 'owner' }))).toBe('bad_name')
})

test("with several participants in a home, verdicts, answers and an owner's acts must say whose they are", async () => {
  const ann = await found(new Peer('ann'))
  await delivered(ann, 'fix', 'ann')
  await ann.call('agent.add', { name: 'bot' })
  await ann.announce('bots', { as: 'bot' })
  const { id } = await ann.call('decide.ask', { question: 'Well?', by: 'ann', deadline: '1h' })
  const unsigned = [
    ann.call('accept', { ref: 'fix' }),
    ann.call('reject', { ref: 'fix', body: 'no' }),
    ann.call('decide.answer', { id, resolution: 'yes' }),
    ann.call('invite', {}),
    ann.call('role', { name: 'bot', role: 'owner' }),
    ann.call('members.remove', { name: 'bot' }),
    ann.call('voters.set', { names: 'ann' }),
    ann.call('cancel', { ref: 'bots' }),
    ann.call('release', { ref: 'bots', force: true }),
  ]
  expect(await Promise.all(unsigned.map(refusal))).toEqual(unsigned.map(() => 'as_required'))
  expect(await refusal(ann.call('post', { body: 'hi', as: 'nobody' }))).toBe('unknown_participant')
  expect(await ann.call('accept', { ref: 'fix', as: 'ann' })).toMatchObject({ task: { state: 'DONE' } })
})

test('the rooms of one home are apart, and an agent comes into another when it acts there', async () => {
  const [ann, bob] = await twoPeers()
  await ann.call('agent.add', { name: 'bot' })
  await ann.call('room.create', { name: 'private' })
  await ann.call('post', { body: 'secret', as: 'bot' })
  await ann.call('post', { body: 'shared', room: 'team', wait: true })
  expect([await ann.posts(), await namesIn(ann)]).toEqual([['secret'], ['ann', 'bot']])
  await ann.call('room.use', { name: 'team' })
  await inStep(ann, bob)
  expect(await bob.posts()).toEqual(['shared'])
  expect(await refusal(bob.call('tasks', { room: 'private' }))).toBe('unknown_room')

  const cy = await found(new Peer('cy'))
  await bob.join(cy)
  expect((await bob.call('room.list', {})).rooms).toMatchObject([
    { name: 'team', current: false },
    { name: expect.stringMatching(/^team-/) as string, current: true },
  ])
})

test('voters are promoted to odd counts, never against --no-vote, and an owner may choose them', async () => {
  const [ann, bob] = await twoPeers()
  const [cy, dee] = [new Peer('cy'), new Peer('dee')]
  await cy.join(ann, { noVote: true })
  expect(await ann.status()).toMatchObject({ voters: ['ann'], notes: [{ code: 'one_voter' }] })
  await dee.join(ann)
  await eventually(async () =>
    expect(await cy.call('voters', {})).toEqual({ voters: ['ann', 'bob', 'dee'], pending: null }),
  )
  await ann.call('voters.set', { names: 'cy', wait: true })
  await inStep(ann, bob, cy, dee)
  await Promise.all([ann.stop(), dee.stop()])
  expect(await bob.call('post', { body: 'by cy alone', wait: true })).toMatchObject({ settled: true })
})

test("an evicted peer's offline verdict has no effect, and it can no longer sync", async () => {
  const [ann, bob, cy] = await threePeers()
  await delivered(bob, 'fix', 'cy')
  await inStep(ann, bob, cy)
  const file = join(scratch(), 'cy.meshlog')
  await pause(cy)
  await cy.call('accept', { ref: 'fix' })
  await cy.call('export', { file })
  await ann.call('members.remove', { name: 'cy', peer: true, wait: true })
  await ann.call('post', { body: 'after cy', wait: true })
  await inStep(ann, bob)

  await resume(cy)
  for (const peer of [ann, bob]) {
    const [address = ''] = (await peer.status()).listening
    expect(await refusal(cy.call('net.dial', { address }))).toBe('not_member')
  }
  expect(await cy.posts()).toEqual([])
  await bob.call('import', { file })
  await inStep(ann, bob)
  expect(await ann.task('fix')).toMatchObject({ state: 'DELIVERED', settled: true })
})

test('two owners removing each other leave exactly one', async () => {
  const [ann, bob, cy] = await threePeers()
  await ann.call('role', { name: 'bob', role: 'owner' })
  await inStep(ann, bob, cy)
  await pause(ann, bob)
  await ann.call('members.remove', { name: 'bob' })
  await bob.call('members.remove', { name: 'ann' })
  await resume(ann, bob)
  await eventually(async () => {
    const { members } = await cy.call('members', {})
    expect(members.map(({ roles }) => roles)).toEqual([['owner'], []])
    expect(await cy.status()).toMatchObject({ pending: 0, canSettle: true })
  })
})

test('a peer leaves, and comes back by a link from someone who joined meanwhile', async () => {
  const [ann, bob] = await gather(new Peer('ann'), new Peer('bob'))
  expect(await refusal(ann.call('room.leave', {}))).toBe('last_owner')
  await bob.call('room.leave', { wait: true })
  expect(await refusal(bob.call('post', { body: 'hi' }))).toBe('not_member')
  expect(await bob.status()).toMatchObject({ notes: [{ code: 'not_member' }] })

  const cy = new Peer('cy')
  await cy.join(ann, { role: 'owner' })
  expect(await bob.join(cy)).toMatchObject({ name: 'bob-2' })
  await bob.call('post', { body: 'back', wait: true })
  await inStep(ann, bob, cy)
  expect([await ann.posts(), await namesIn(ann)]).toEqual([['back'], ['ann', 'cy', 'bob-2']])
})
