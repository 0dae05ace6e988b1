import { expect, test } from 'vitest'
import { eventually, found, inStep } from '../../peer/stage.ts'
import { Switch, type Machine } from './machines.ts'
import { heals, LabPeer, LabRelay, ways } from './programs.ts'

const renumber = (machine: Machine, address: string) =>
  machine.ip('address flush dev eth0', `address add ${address}/24 dev eth0`)

async function twoOnOneNetwork(office = new Switch('10.77.0')) {
  const [ann, bob] = [new LabPeer('annabel', office.plug(2)), new LabPeer('roberto', office.plug(3))]
  await found(ann)
  await ann.call('net.lan', { state: 'on' })
  await bob.join(ann)
  await bob.call('net.lan', { state: 'on' })
  await heals([ann, bob], 'direct')
  return { ann, bob }
}

/** Prints every mDNS packet of the network as a line of hex. */
const EAVESDROPPER = `
  const socket = require('node:dgram').createSocket({ type: 'udp4', reuseAddr: true })
  socket.on('message', (packet) => console.log(packet.toString('hex')))
  socket.bind(5353, () => { socket.addMembership('224.0.0.251', '10.77.0.9'); console.log('00') })`

test('peers that both changed address while stopped find each other, and the network hears no name', async () => {
  const office = new Switch('10.77.0')
  let packets = ''
  office
    .plug(9)
    .launch(['-e', EAVESDROPPER])
    .stdout.on('data', (lines: Buffer) => (packets += lines.toString().replaceAll('\n', '')))
  await eventually(() => expect(packets).not.toBe(''))

  const { ann, bob } = await twoOnOneNetwork(office)
  await Promise.all([ann.stop(), bob.stop()])
  renumber(ann.machine, '10.77.0.20')
  renumber(bob.machine, '10.77.0.30')
  await Promise.all([ann.status(), bob.call('post', { body: 'moved' })])
  await heals([ann, bob], 'direct')

  const heard = Buffer.from(packets, 'hex').toString('latin1')
  expect(heard).toContain((await ann.status()).peers[0]?.key)
  const { id } = (await ann.call('room.use', { name: 'team' })).room
  for (const secret of ['annabel', 'roberto', 'team', id.slice(0, 8)]) expect(heard).not.toContain(secret)
})

test('a laptop that sleeps, and wakes with both peers at new addresses, is back within ten seconds', async () => {
  const { ann, bob } = await twoOnOneNetwork()
  const pid = await bob.pid()
  process.kill(pid, 'SIGSTOP')
  renumber(bob.machine, '10.77.0.30')
  renumber(ann.machine, '10.77.0.20')
  await ann.call('post', { body: 'while you slept' })
  await eventually(async () => expect(await ways(ann)).toEqual([null]))
  process.kill(pid, 'SIGCONT')
  await heals([ann, bob], 'direct')
  expect((await ann.status()).peers[0]?.addresses).toContainEqual(expect.stringContaining('10.77.0.30'))
})

test('when the direct way is lost the relay takes over, until it is back', async () => {
  const office = new Switch('10.77.0')
  const relay = await new LabRelay(office.plug(1)).start()
  const { ann, bob } = await twoOnOneNetwork(office)
  for (const peer of [ann, bob]) await peer.call('net.relay.add', { address: relay.address })
  bob.machine.cutOff('10.77.0.2')
  await bob.call('post', { body: 'the long way round' })
  await heals([ann, bob], 'relay')
  expect(await ann.posts()).toEqual(['the long way round'])
  bob.machine.reconnect()
  await heals([ann, bob], 'direct')
})

test('a peer that has not turned the local network on sends nothing to it', async () => {
  const office = new Switch('10.77.0')
  const ann = new LabPeer('ann', office.plug(2))
  ann.machine.nft('table ip tally { chain out { type filter hook output priority 0; oif != lo counter; }; }')
  const packetsSent = () => Number(/packets (\d+)/.exec(ann.machine.run(['nft', 'list', 'ruleset']))?.[1])
  await found(ann)
  const { link, reach } = await ann.call('invite', {})
  await inStep(ann)
  expect([reach, packetsSent()]).toEqual(['machine', 0])

  const bob = new LabPeer('bob', office.plug(3))
  await bob.call('init', { name: 'bob' })
  await expect(bob.call('join', { link })).rejects.toMatchObject({
    code: 'unreachable',
    hint: expect.stringContaining('mesh net lan on') as string,
  })
  await ann.call('net.lan', { state: 'on' })
  await eventually(() => expect(packetsSent()).toBeGreaterThan(0))
})
