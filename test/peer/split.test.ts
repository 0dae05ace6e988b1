import { expect, test } from 'vitest'
import { run, eventually, inStep, numbered, pause, postAll, resume, threeDaemons } from './stage.ts'

test('a cut-off claim exits 3, loses to a settled one, and keeps its delivery on the task', async () => {
  const [ann, bob, cy] = await threeDaemons()
  await Promise.all(['fix', 'spare'].map((ref) => ann.announce(ref)))
  await inStep(ann, bob, cy)
  await pause(cy)
  expect(await cy.json('claim', 'fix')).toMatchObject({
    exit: 3,
    ok: true,
    settled: false,
    task: { holder: 'cy', settled: false, fence: null },
  })
  expect(await run(cy.args('claim', 'spare'), { env: { MESH_PROVISIONAL: '1' } })).toMatchObject({
    exit: 0,
    out: expect.stringContaining('(provisional)') as string,
  })
  expect(await cy.mesh('post', 'hello', '--wait', '--timeout', '50ms')).toMatchObject({ exit: 3 })
  await cy.call('deliver', { ref: 'fix', artifact: 'git:9c1e07b' })
  expect(await bob.json('claim', 'fix')).toMatchObject({ exit: 0, settled: true })

  await resume(cy)
  await inStep(ann, bob, cy)
  const task = await ann.task('fix')
  expect(task).toMatchObject({ state: 'CLAIMED', holder: 'bob', settled: true })
  expect(task.history.slice(1)).toMatchObject([
    { author: 'bob', performative: 'claim', void: null },
    { author: 'cy', performative: 'claim', void: { code: 'claim_conflict' } },
    { author: 'cy', performative: 'deliver', artifact: 'git:9c1e07b', late: true },
  ])
  expect((await cy.call('inbox', {})).items).toMatchObject([{ kind: 'void', task: 'fix' }])
  expect(await cy.findings()).toEqual(['void_entries'])
  expect(await ann.task('spare')).toMatchObject({ holder: 'cy', settled: true })
})

test('after a three-way split the earliest claim wins, and tasks announced under one ref both survive', async () => {
  const [ann, bob, cy] = await threeDaemons()
  await ann.announce('fix')
  await inStep(ann, bob, cy)
  await pause(ann, bob, cy)
  for (const peer of [cy, bob, ann]) {
    expect(await peer.mesh('claim', 'fix')).toMatchObject({ exit: 3 })
    await peer.announce('docs', { body: `by ${peer.name}` })
  }
  // Whichever two meet first may settle, so the earliest claimant is among them.
  await resume(cy, ann)
  await resume(bob)
  await inStep(ann, bob, cy)
  for (const peer of [ann, bob, cy]) {
    const { tasks } = await peer.call('tasks', {})
    expect(tasks.map(({ ref }) => ref)).toEqual(['fix', 'docs', 'docs-2', 'docs-3'])
    expect(tasks.slice(0, 2)).toMatchObject([{ holder: 'cy', settled: true }, { body: 'by cy' }])
    expect(
      tasks
        .slice(2)
        .map(({ body }) => body)
        .sort(),
    ).toEqual(['by ann', 'by bob'])
  }
  expect((await bob.call('inbox', {})).items.map(({ kind }) => kind).sort()).toEqual(['renamed', 'void'])
})

test('diverged peers converge by connecting alone, and a quiet room settles all by itself', async () => {
  const peers = await threeDaemons()
  const [ann, bob, cy] = peers
  await pause(...peers)
  await Promise.all(peers.map((peer) => postAll(peer, numbered(peer.name, 1200))))
  await resume(...peers)
  await inStep(...peers)
  const posts = await ann.posts()
  expect(new Set(posts).size).toBe(3600)
  expect(await cy.posts()).toEqual(posts)

  // Nobody types anything after this claim.
  await bob.announce('fix', { lease: '300ms' })
  await bob.call('claim', { ref: 'fix', timeout: 0 }).catch(() => undefined)
  await eventually(async () =>
    expect((await cy.call('escalations', {})).escalations).toMatchObject([
      { kind: 'lease_expired', settled: true },
    ]),
  )
  expect(await cy.task('fix')).toMatchObject({ state: 'ANNOUNCED', holder: null, settled: true })
})
