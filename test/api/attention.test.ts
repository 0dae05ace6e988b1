import { expect, test } from 'vitest'
import { eventually, found, gather, inStep, pause, Peer, refusal, twoPeers } from '../peer/stage.ts'

const escalationsOf = async (peer: Peer) => (await peer.call('escalations', {})).escalations
const memberOf = async (peer: Peer, name: string) =>
  (await peer.call('members', {})).members.find((member) => member.name === name)

test('a wake-up sent to a busy agent is kept, across a restart, until it is marked', async () => {
  const [ann, bob] = await twoPeers()
  await ann.call('post', { body: 'look at this, @bob.' })
  await inStep(ann, bob)
  await bob.stop()
  expect((await bob.call('wait', {})).items).toMatchObject([{ kind: 'mention', from: 'ann' }])
  expect((await bob.call('inbox', { mark: true })).items).toHaveLength(1)
  await bob.stop()
  expect(await bob.call('inbox', {})).toEqual({ items: [] })

  const waiting = bob.call('wait', { tasks: true })
  await ann.announce('fix')
  expect(await waiting).toEqual({ items: [], ready: 1 })
})

test('an agent does not wake itself', async () => {
  const ann = await found(new Peer('ann'))
  const { entry } = await ann.call('post', { body: '@ann @owner @everyone' })
  await ann.call('post', { body: 'me again', replyTo: entry.slice(0, 8) })
  const { id } = await ann.call('decide.ask', { question: 'Well?', by: 'ann', deadline: '1h' })
  await ann.call('decide.answer', { id, resolution: 'fine' })
  await ann.announce('fix')
  await ann.call('claim', { ref: 'fix' })
  await ann.call('signal', { condition: 'stuck' })
  await ann.call('deliver', { ref: 'fix', artifact: 'git:1' })
  await ann.call('accept', { ref: 'fix' })
  expect(await refusal(ann.call('wait', { timeout: 0 }))).toBe('timeout')
})

test('an overdue question escalates, is taken once, and can still be answered, once', async () => {
  const [ann, bob] = await twoPeers()
  const { id } = await bob.call('decide.ask', {
    question: 'Ship?',
    by: 'owner',
    deadline: '50ms',
    option: ['yes', 'no'],
  })
  const [escalation] = await eventually(async () => {
    const open = await escalationsOf(ann)
    expect(open).toMatchObject([{ kind: 'question_overdue', question: id, settled: true }])
    return open
  })
  expect(await ann.findings()).toEqual(['question_overdue'])
  await bob.call('ack', { id: escalation?.id ?? '', wait: true })
  expect(await refusal(ann.call('ack', { id: escalation?.id ?? '' }))).toBe('already_acked')

  expect(await refusal(bob.call('decide.answer', { id, resolution: 'yes' }))).toBe('not_authorized')
  expect(await refusal(ann.call('decide.answer', { id, resolution: 'maybe' }))).toBe('invalid_option')
  await ann.call('decide.answer', { id, resolution: 'Yes' })
  expect(await refusal(ann.call('decide.answer', { id, resolution: 'no' }))).toBe('already_answered')
  expect((await bob.call('wait', {})).items).toMatchObject([{ kind: 'answered', body: 'yes' }])
  expect((await bob.call('decide.list', {})).questions).toMatchObject([
    { state: 'answered', answeredBy: 'ann' },
  ])
  expect(await escalationsOf(bob)).toEqual([])
})

test('a hung agent is signalled stuck and loses its lease, though its peer lives', async () => {
  const [ann, bob] = await gather(new Peer('ann'), new Peer('bob', undefined, 100))
  await bob.announce('fix', { lease: '2500ms' })
  await bob.call('claim', { ref: 'fix' })
  await eventually(async () =>
    expect(await escalationsOf(ann)).toMatchObject([{ kind: 'lease_expired', settled: true }]),
  )
  expect(await ann.log()).toContainEqual(expect.objectContaining({ author: 'bob', detail: 'stuck' }))
  expect(await ann.task('fix')).toMatchObject({ state: 'ANNOUNCED', holder: null })
  expect(await refusal(bob.call('deliver', { ref: 'fix', artifact: 'git:1' }))).toBe('lease_expired')
  expect((await bob.call('inbox', {})).items).toContainEqual(expect.objectContaining({ kind: 'lease_lost' }))
})

test('a condition is published on change only, and a peer that stops is gone and unreachable', async () => {
  const [ann, bob] = await twoPeers()
  await bob.announce('fix')
  await bob.call('claim', { ref: 'fix' })
  await bob.call('signal', { condition: 'stuck', body: 'no password' })
  await bob.call('post', { body: 'anyone?', wait: true })
  expect(await memberOf(ann, 'bob')).toMatchObject({
    condition: 'stuck',
    note: 'no password',
    reachable: true,
  })
  expect(await escalationsOf(ann)).toMatchObject([{ kind: 'holder_stuck', task: 'fix' }])
  await bob.stop()
  await eventually(async () =>
    expect(await memberOf(ann, 'bob')).toMatchObject({ condition: 'gone', reachable: false }),
  )
  const signals = (await ann.log()).filter(
    ({ performative, author }) => performative === 'signal' && author === 'bob',
  )
  expect(signals.map(({ detail }) => detail)).toEqual(['working', 'stuck', 'gone'])
})

test('a waiting agent that is cut off learns that its lease has run out', async () => {
  const [ann, bob] = await twoPeers()
  await bob.announce('fix')
  await bob.call('claim', { ref: 'fix' })
  await pause(ann)
  await bob.call('renew', { ref: 'fix', lease: '100ms' })
  expect((await bob.call('wait', {})).items).toMatchObject([{ kind: 'lease_lost', task: 'fix' }])
})

test('the brief has what an agent holds, owes and could take, read or not', async () => {
  const ann = await found(new Peer('ann'))
  await ann.call('agent.add', { name: 'bot' })
  for (const ref of ['held', 'given', 'free']) await ann.announce(ref)
  for (const ref of ['held', 'given']) await ann.call('claim', { ref, as: 'bot' })
  await ann.call('deliver', { ref: 'given', artifact: 'git:1', as: 'bot' })
  await ann.call('decide.ask', { question: 'Which?', by: 'ann', deadline: '1h', as: 'bot' })
  expect(await ann.call('brief', { as: 'bot' })).toMatchObject({
    me: { name: 'bot' },
    holding: [{ ref: 'held' }],
    delivered: [{ ref: 'given' }],
    asked: [{ question: 'Which?' }],
    ready: [{ ref: 'free' }],
  })
  await ann.call('inbox', { mark: true })
  expect((await ann.call('brief', {})).inbox).toMatchObject([{ kind: 'verdict_due' }, { kind: 'answer_due' }])
})
