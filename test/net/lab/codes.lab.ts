import { expect, test } from 'vitest'
import { codeOf, mistyped, onAMachineOfItsOwn, outcomeOf } from '../../api/coder.ts'
import { found } from '../../peer/stage.ts'
import { behindNat, Switch, type Machine } from './machines.ts'
import { heals, LabPeer, LabRelay } from './programs.ts'

/** Namespaces share their files, so each daemon is started with a temporary folder of its own. */
async function peerOn(machine: Machine, name: string, start = init): Promise<LabPeer> {
  onAMachineOfItsOwn()
  const peer = new LabPeer(name, machine)
  await start(peer)
  return peer
}

const init = (peer: LabPeer): Promise<unknown> => peer.call('init', { name: peer.name })

test('two peers on one bridge join by code alone, beside one that has no codes', async () => {
  const office = new Switch('10.77.0')
  const ann = await peerOn(office.plug(2), 'ann', found)
  const bob = await peerOn(office.plug(3), 'bob')
  const bystander = await peerOn(office.plug(4), 'cy', found)
  await bystander.call('net.lan', { state: 'on' })
  const { code } = await codeOf(ann)
  expect(await outcomeOf(bob, code)).toMatch(/^code_unknown/)

  await ann.call('net.lan', { state: 'on' })
  expect(await outcomeOf(bob, mistyped(code))).toMatch(/^code_wrong/)
  expect((await bob.mesh('join', code)).out).toMatch(
    /^Joined team as bob\nThis peer now listens on the local network/,
  )
  await heals([ann, bob], 'direct')
  expect((await codeOf(ann)).codeReach).toEqual(['machine', 'lan'])
})

test('a code crosses two NATs through the relay, also after the relay was killed', async () => {
  const internet = new Switch('198.51.100')
  const relay = await new LabRelay(internet.plug(1)).start()
  const ann = await peerOn(behindNat(internet, 11, 'hard'), 'ann', found)
  const bob = await peerOn(behindNat(internet, 12, 'hard'), 'bob')
  await ann.call('net.relay.add', { address: relay.address })
  const { code, codeRelay } = await codeOf(ann)
  expect(await outcomeOf(bob, code)).toMatch(/^code_unknown/)

  await relay.stop('SIGKILL')
  await relay.start()
  await expect.poll(() => outcomeOf(bob, code, codeRelay), { timeout: 10_000 }).toBe('joined team')
  await heals([ann, bob], 'relay')
})
