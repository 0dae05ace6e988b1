import { expect, test } from 'vitest'
import {
  eventually,
  found,
  inStep,
  numbered,
  pause,
  Peer,
  refusal,
  threePeers,
  twoPeers,
} from '../peer/stage.ts'

const refsOf = async (peer: Peer, input = {}) => (await peer.call('tasks', input)).tasks.map(({ ref }) => ref)

test('claim --next goes by priority, and a task waits for those that it depends on', async () => {
  const ann = await found(new Peer('ann'))
  await ann.announce('low', { priority: -1 })
  await ann.announce('base')
  await ann.announce('top', { priority: 9, dependsOn: 'base' })
  expect(await refsOf(ann, { ready: true })).toEqual(['base', 'low'])
  expect(await refusal(ann.call('claim', { ref: 'top' }))).toBe('task_blocked')
  expect(await ann.call('claim', { next: true })).toMatchObject({ task: { ref: 'base' } })
  expect(await refsOf(ann, { mine: true })).toEqual(['base'])
  await ann.call('deliver', { ref: 'base', artifact: 'git:1' })
  await ann.call('accept', { ref: 'base' })
  expect(await ann.call('claim', { next: true })).toMatchObject({ task: { ref: 'top' } })
})

test('the next holder sees why the last delivery was rejected', async () => {
  const [ann, bob] = await twoPeers()
  await bob.announce('fix', { verdictBy: 'ann' })
  await bob.call('claim', { ref: 'fix' })
  await bob.call('deliver', { ref: 'fix', artifact: 'git:1', wait: true })
  await ann.call('reject', { ref: 'fix', body: 'no test' })
  const { task } = await ann.call('claim', { next: true })
  expect(task.rejection).toMatchObject({ author: 'ann', body: 'no test' })
})

test('only the announcer or an owner cancels or forces a release, and the holder is told', async () => {
  const [ann, bob] = await twoPeers()
  await ann.announce('fix')
  await ann.announce('after', { dependsOn: 'fix' })
  await inStep(ann, bob)
  await bob.call('claim', { ref: 'fix' })
  expect(await refusal(bob.call('cancel', { ref: 'fix' }))).toBe('not_authorized')
  expect(await refusal(bob.call('release', { ref: 'fix', force: true }))).toBe('not_authorized')
  expect(await refusal(ann.call('release', { ref: 'fix' }))).toBe('not_holder')
  await ann.call('release', { ref: 'fix', force: true })
  expect((await bob.call('wait', { mark: true })).items).toMatchObject([
    { message: 'ann ended your lease on fix' },
  ])

  expect(await ann.call('cancel', { ref: 'fix' })).toMatchObject({ task: { state: 'CANCELLED' } })
  expect(await refusal(ann.call('claim', { ref: 'fix' }))).toBe('invalid_transition')
  expect((await ann.call('escalations', {})).escalations).toMatchObject([
    { kind: 'dependency_cancelled', task: 'after' },
  ])
})

test("the holder's inform extends its lease, another's does not, and neither changes the state", async () => {
  const ann = await found(new Peer('ann'))
  await ann.call('agent.add', { name: 'bot' })
  await ann.announce('fix')
  const { leaseEnds } = (await ann.call('claim', { ref: 'fix', as: 'bot' })).task
  const inform = async (as: string) => (await ann.call('inform', { ref: 'fix', body: 'news', as })).task
  expect(await inform('ann')).toMatchObject({ state: 'CLAIMED', leaseEnds })
  await eventually(async () => expect((await inform('bot')).leaseEnds).not.toBe(leaseEnds))
  expect(await ann.task('fix')).toMatchObject({ state: 'CLAIMED', holder: 'bot' })
})

test('cut-off peers prefer different tasks', async () => {
  const peers = await threePeers()
  await Promise.all(numbered('task', 100).map((ref) => peers[0].announce(ref)))
  await inStep(...peers)
  await pause(...peers)
  const taken = new Set<string>()
  for (const peer of [...peers, ...peers, ...peers])
    taken.add((await peer.call('claim', { next: true })).task.ref)
  // In one shared order they would take the same three. By chance they do so once in 10^10 runs.
  expect(taken.size).toBeGreaterThan(3)
})

test('listings go on past a first page, or say what they left out', async () => {
  const ann = await found(new Peer('ann'))
  const refs = numbered('task', 1100)
  const operations = refs.flatMap((ref) => [
    { op: 'announce', ref, body: 'b' },
    { op: 'cancel', ref },
  ])
  await ann.call('batch', { operations, wait: true })
  expect(await ann.call('tasks', {})).toMatchObject({ omitted: 1080 })
  expect(await refsOf(ann, { all: true })).toEqual(refs)
  expect(await refsOf(ann, { state: 'CANCELLED' })).toEqual(refs)
  const log = await ann.log()
  expect(log).toHaveLength((await ann.status()).settled.count)
  expect(await ann.log({ last: 1500 })).toEqual(log.slice(-1500))
  expect(await ann.log({ since: log[99]?.cursor })).toEqual(log.slice(100))
  expect(await refusal(ann.log({ since: '0.99999.0.0' }))).toBe('bad_input')
})

test('a key stands for one write of one participant, across a restart', async () => {
  const ann = await found(new Peer('ann'))
  await ann.call('agent.add', { name: 'bot' })
  for (const ref of ['one', 'two']) await ann.announce(ref)
  const first = await ann.call('claim', { next: true, key: 'k' })
  await ann.stop()
  expect(await ann.call('claim', { next: true, key: 'k' })).toMatchObject({
    entry: first.entry,
    task: { ref: 'one' },
  })
  expect(await refusal(ann.call('post', { body: 'other', key: 'k' }))).toBe('key_reused')
  expect(await ann.call('claim', { next: true, key: 'k', as: 'bot' })).toMatchObject({ task: { ref: 'two' } })

  await ann.call('release', { ref: 'one' })
  expect(await refusal(ann.call('claim', { next: true, key: 'k' }))).toBe('lease_expired')
})
