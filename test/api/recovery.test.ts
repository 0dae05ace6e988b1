import { expect, test } from 'vitest'
import {
  eventually,
  found,
  inStep,
  pause,
  Peer,
  refusal,
  resume,
  threePeers,
  twoPeers,
} from '../peer/stage.ts'

const finds = (peer: Peer, code: string) =>
  eventually(async () => expect(await peer.findings()).toContain(code))

test('a copied home is noticed and does not vote, and its entries arrive while the original runs', async () => {
  const [ann, bob, cy] = await threePeers()
  const copy = await cy.copy()
  await cy.call('post', { body: 'original', wait: true })
  await pause(cy)
  await cy.call('post', { body: 'original, apart' })
  await copy.call('post', { body: 'copy', wait: true })
  await resume(cy)
  await inStep(ann, bob, cy, copy)
  expect((await ann.posts()).sort()).toEqual(['copy', 'original', 'original, apart'])
  expect(await copy.findings()).toContain('home_moved')
  expect(await cy.findings()).toContain('voter_moved')
  expect(await ann.findings()).toEqual(expect.arrayContaining(['voter_moved', 'fork']))

  await Promise.all([cy.stop(), bob.stop()])
  await finds(ann, 'no_majority')
  await inStep(ann, bob, copy)
  await ann.call('voters.set', { names: 'ann,bob,cy', wait: true })
  await inStep(ann, bob, copy)
  await bob.stop()
  expect(await copy.call('post', { body: 'voting again', wait: true })).toMatchObject({ settled: true })
})

test('a voter that was only moved votes again once its user says so', async () => {
  const [ann, bob, cy] = await threePeers()
  const moved = await cy.copy()
  await finds(moved, 'home_moved')
  await finds(ann, 'voter_moved')
  await moved.call('doctor', { confirmMove: true })
  await inStep(ann, bob, moved)
  await bob.stop()
  expect(await moved.call('post', { body: 'voting again', wait: true })).toMatchObject({ settled: true })
})

test('an only voter that was moved settles nothing, across restarts, until its user confirms', async () => {
  const moved = await (await found(new Peer('ann'))).copy()
  expect(await moved.call('post', { body: 'hello' })).toMatchObject({ settled: false })
  await moved.stop()
  expect(await moved.findings()).toContain('home_moved')
  expect(await moved.call('doctor', { confirmMove: true })).toEqual({ findings: [] })
  await inStep(moved)
})

test('an old backup of the founder can neither halt nor rewrite the room, and can come back into it', async () => {
  const ann = await found(new Peer('ann'))
  const [bob, cy] = [new Peer('bob'), new Peer('cy')]
  await bob.join(ann)
  await ann.announce('fix')
  await pause(ann)
  const backup = await ann.copy()
  await resume(ann)
  await cy.join(ann)
  await cy.call('claim', { ref: 'fix', wait: true })
  await inStep(ann, bob, cy)
  await ann.stop()

  await backup.call('doctor', { confirmMove: true })
  expect(await backup.call('claim', { ref: 'fix' })).toMatchObject({ settled: true })
  await resume(backup)
  await finds(bob, 'history_differs')
  expect(await bob.call('post', { body: 'life goes on', wait: true })).toMatchObject({ settled: true })
  expect(await bob.task('fix')).toMatchObject({ holder: 'cy', settled: true })

  await finds(backup, 'history_differs')
  const { findings } = await backup.call('doctor', {})
  const adopt = /--adopt (\w+)/.exec(findings.map(({ remedy }) => remedy).join())?.[1]
  await backup.call('room.recover', { adopt })
  await inStep(backup, bob, cy)
  expect((await backup.task('fix')).history.at(-1)).toMatchObject({
    author: 'ann',
    void: { code: 'claim_conflict' },
  })
})

test('a room that lost two of three voters recovers with every entry, and others follow only by choice', async () => {
  const [ann, bob, cy] = await threePeers()
  await ann.announce('fix')
  await ann.announce('docs')
  await inStep(ann, bob, cy)
  expect(await refusal(cy.call('room.recover', {}))).toBe('majority_in_reach')
  await pause(cy)
  expect(await refusal(cy.call('room.recover', {}))).toBe('paused')
  const lost = await bob.call('claim', { ref: 'docs' })
  await bob.call('post', { body: 'settled on the lost side', wait: true })
  await Promise.all([ann.stop(), bob.stop()])
  await resume(cy)
  await cy.call('post', { body: 'held by the survivor' })
  const held = (await cy.log()).map(({ entry }) => entry)

  const { record, voters } = await cy.call('room.recover', {})
  expect(voters).toEqual(['cy'])
  const { task } = await cy.call('claim', { ref: 'fix' })
  expect(task.fence).toBeGreaterThan(lost.task.fence ?? Infinity)
  expect((await cy.log()).filter(({ settled }) => settled).map(({ entry }) => entry)).toEqual(
    expect.arrayContaining(held),
  )

  await finds(bob, 'recovered_elsewhere')
  expect(await bob.posts()).toEqual(['settled on the lost side'])
  expect(await bob.call('room.recover', { adopt: record })).toMatchObject({ adopted: true })
  await inStep(bob, cy)
  expect(await cy.posts()).toEqual(['held by the survivor', 'settled on the lost side'])
  expect(await bob.call('verify', {})).toMatchObject({ recoveries: 1 })
})

test('a restored home that does not vote writes on, and is heard', async () => {
  const [ann, bob] = await twoPeers()
  const restored = await bob.copy()
  await bob.call('post', { body: 'forgotten', wait: true })
  await bob.stop()
  await restored.call('post', { body: 'restored', wait: true })
  await inStep(ann, restored)
  expect(await restored.posts()).toEqual(['forgotten', 'restored'])
})
