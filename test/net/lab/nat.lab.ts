import { randomBytes } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { sha256 } from '../../../src/log/crypto.ts'
import { eventually, found, inStep, refusal, scratch } from '../../peer/stage.ts'
import { behindNat, Switch } from './machines.ts'
import { heals, LabPeer, LabRelay, ways } from './programs.ts'

/** Three voters, each behind a NAT of its own. Only the founder is told of the relay. */
async function threeBehindNats() {
  const internet = new Switch('198.51.100')
  const relay = await new LabRelay(internet.plug(1)).start()
  const peerAt = (name: string, number: number) => new LabPeer(name, behindNat(internet, number, 'hard'))
  const [ann, bob, cy] = [peerAt('ann', 11), peerAt('bob', 12), peerAt('cy', 13)]
  await found(ann)
  await ann.call('net.relay.add', { address: relay.address })
  await bob.join(ann)
  await cy.join(ann)
  const peers = [ann, bob, cy]
  await eventually(async () => expect((await cy.status()).voters).toHaveLength(3))
  await heals(peers, 'relay')
  return { relay, peers, ann, bob, cy }
}

test('three peers that cannot dial each other settle claims and move 100 MB through the relay', async () => {
  const { peers, ann, bob, cy } = await threeBehindNats()
  for (const ref of ['a', 'b', 'c', 'd', 'e']) {
    await ann.announce(ref)
    await inStep(...peers)
    const outcomes = await Promise.all(peers.map((peer) => refusal(peer.call('claim', { ref, wait: true }))))
    expect(outcomes.sort()).toEqual(['claim_conflict', 'claim_conflict', 'none'])
  }

  const folder = scratch()
  const content = randomBytes(100e6)
  writeFileSync(join(folder, 'sent'), content)
  await ann.call('fs.put', { local: join(folder, 'sent'), to: '/big', wait: true })
  await inStep(...peers)
  for (const peer of [bob, cy]) {
    await peer.call('fs.get', { path: '/big', into: join(folder, peer.name) })
    expect(sha256(readFileSync(join(folder, peer.name, 'big')))).toBe(sha256(content))
  }
  expect(new Set(await ways(...peers))).toEqual(new Set(['relay']))
})

test('two peers behind ordinary NATs punch through, and go on without the relay', async () => {
  const internet = new Switch('198.51.100')
  const relay = await new LabRelay(internet.plug(1)).start()
  const ann = await found(new LabPeer('ann', behindNat(internet, 11, 'easy')))
  const bob = new LabPeer('bob', behindNat(internet, 12, 'easy'))
  await ann.call('net.relay.add', { address: relay.address })
  await bob.join(ann)
  await heals([ann, bob], 'direct')
  await relay.stop('SIGKILL')
  expect(await bob.call('post', { body: 'direct', wait: true })).toMatchObject({ settled: true })
  expect(await ways(ann, bob)).toEqual(['direct', 'direct'])
})

test('a relay that is stopped or killed and starts again is used within ten seconds', async () => {
  const { relay, peers, bob } = await threeBehindNats()
  for (const signal of ['SIGTERM', 'SIGKILL'] as const) {
    await relay.stop(signal)
    await eventually(async () => expect(new Set(await ways(...peers))).toEqual(new Set([null])))
    expect(await bob.call('post', { body: signal })).toMatchObject({ settled: false })
    await relay.start()
    await heals(peers, 'relay')
  }
})

test('a split made by dropping packets heals within ten seconds, however long it lasted', async () => {
  const { relay, peers, ann, bob, cy } = await threeBehindNats()
  await ann.announce('fix')
  await inStep(...peers)

  cy.machine.cutOff()
  await eventually(async () => expect((await cy.status()).canSettle).toBe(false))
  await cy.call('claim', { ref: 'fix' })
  await bob.call('claim', { ref: 'fix', wait: true })
  cy.machine.reconnect()
  await heals(peers, 'relay')
  expect(await cy.task('fix')).toMatchObject({ holder: 'bob' })

  // Long enough for every connection to be given up, and a new one to time out.
  relay.machine.cutOff()
  for (const peer of peers) {
    await eventually(async () =>
      expect(JSON.stringify((await peer.status()).notes)).toContain('it does not answer'),
    )
    await peer.call('post', { body: peer.name })
  }
  relay.machine.reconnect()
  await heals(peers, 'relay')
})
