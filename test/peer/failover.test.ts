import { expect, test } from 'vitest'
import { present } from '../../src/invariant.ts'
import { Daemon, eventually, found, inStep, numbered, threeDaemons } from './stage.ts'

test('with the founder killed, the other two settle a claim within 3 seconds', async () => {
  const [ann, bob, cy] = await threeDaemons()
  await ann.announce('fix')
  await inStep(ann, bob, cy)
  const killedMs = performance.now()
  await ann.kill()
  const claimed = await bob.json('claim', 'fix')
  expect(performance.now() - killedMs).toBeLessThan(3000)
  expect(claimed).toMatchObject({ exit: 0, settled: true, task: { holder: 'bob' } })

  await inStep(ann, bob, cy)
  expect(await ann.task('fix')).toMatchObject({ holder: 'bob', settled: true })
})

test('a frozen leader is replaced, and catches up when it thaws', async () => {
  const peers = await threeDaemons()
  await peers[0].announce('fix')
  await inStep(...peers)
  const { leader } = await peers[0].status()
  const frozen = present(
    peers.find(({ name }) => name === leader),
    'a leader',
  )
  const other = present(
    peers.find((peer) => peer !== frozen),
    'a follower',
  )
  const pid = await frozen.pid()
  process.kill(pid, 'SIGSTOP')
  try {
    expect(await other.call('claim', { ref: 'fix' })).toMatchObject({ settled: true })
  } finally {
    process.kill(pid, 'SIGCONT')
  }
  await expect(frozen.call('claim', { ref: 'fix', wait: true })).rejects.toMatchObject({
    code: 'claim_conflict',
  })
  await inStep(...peers)
})

test('after SIGKILL every acknowledged entry is there, and a retry with its key writes none twice', async () => {
  const ann = await found(new Daemon('ann'))
  const tried: string[] = []
  const acknowledged = new Map<string, string>()
  const keepPosting = async (writer: string) => {
    for (let count = 0; ; count++) {
      const body = `${writer}/${count}`
      tried.push(body)
      acknowledged.set(body, (await ann.call('post', { body, key: body })).entry)
    }
  }
  for (const round of [1, 2, 3]) {
    const pid = await ann.pid()
    const writers = Promise.allSettled(numbered(`${round}/`, 8).map(keepPosting))
    const goal = acknowledged.size + 100
    await eventually(() => expect(acknowledged.size).toBeGreaterThan(goal))
    process.kill(pid, 'SIGKILL')
    await writers
    await ann.stop()
    const held = new Set((await ann.log()).map(({ entry }) => entry))
    expect([...acknowledged.values()].filter((entry) => !held.has(entry))).toEqual([])
  }

  const retried = await Promise.all(
    tried.map(async (body) => [body, (await ann.call('post', { body, key: body })).entry] as const),
  )
  expect(Object.fromEntries(retried)).toMatchObject(Object.fromEntries(acknowledged))
  expect((await ann.posts()).sort()).toEqual(tried.sort())
  expect(await ann.call('verify', {})).toMatchObject({ room: 'team' })
})

test('what was settled survives SIGKILL of all three peers at once', async () => {
  const peers = await threeDaemons()
  const [ann, bob, cy] = peers
  await ann.announce('fix')
  await inStep(...peers)
  const { task } = await cy.call('claim', { ref: 'fix' })
  await bob.call('post', { body: 'last words' })
  await Promise.all(peers.map((peer) => peer.kill()))
  await inStep(...peers)
  expect(await ann.task('fix')).toMatchObject({ holder: 'cy', fence: task.fence, settled: true })
  expect(await ann.posts()).toEqual(['last words'])
})

test('SIGKILL in the middle of rotations loses no key', async () => {
  const ann = await found(new Daemon('ann'))
  let rotations = 0
  const keepRotating = async () => {
    for (; ; rotations++) await ann.call('key.rotate', {})
  }
  for (const round of [1, 2, 3, 4]) {
    const pid = await ann.pid()
    const rotating = keepRotating().catch((error: unknown) => error)
    const goal = rotations + round
    await eventually(() => expect(rotations).toBeGreaterThan(goal))
    process.kill(pid, 'SIGKILL')
    expect(await rotating).toMatchObject({ code: 'daemon' })
    await ann.stop()
    expect(await ann.call('post', { body: 'still me', wait: true })).toMatchObject({ settled: true })
  }
  expect(await ann.call('key.rotate', { wait: true })).toMatchObject({ settled: true })
})
