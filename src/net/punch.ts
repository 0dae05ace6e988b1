import { once } from 'node:events'
import { connect, isIPv4, type Socket } from 'node:net'
import { setTimeout as delay } from 'node:timers/promises'
import * as z from 'zod/mini'
import type { PublicKey } from '../log/ids.ts'
import { addressOf, parseEndpoint, type Endpoint } from './address.ts'
import { GREETING_MS, type Channel } from './channel.ts'
import { peerIdOf, type Node } from './node.ts'
import { relayAddressOf } from './relay-address.ts'
import { WHERE_AM_I } from './relay-protocol.ts'
import { opened, SocketConnection } from './socket-connection.ts'
import { channelOn, IDLE_MS } from './transport.ts'

// libp2p's hole punching (DCUtR: connect, connect, sync), between members only. Its JavaScript module cannot do this
// over TCP, since its sockets never leave from the port that the relay saw. Here both sides ask the relay where a
// socket of theirs appears to be, and then dial each other from those very ports at the same moment.

export const place = z.strictObject({
  host: z.string().check(z.refine(isIPv4)),
  port: z.int().check(z.minimum(1), z.maximum(0xffff)),
})
const signalled = z.literal(true)

/** A socket that is bound before it connects can share its port with another. */
const BOUND = { localAddress: '0.0.0.0', family: 4, noDelay: true }

function dialFrom(localPort: number | undefined, to: Endpoint, signal: AbortSignal): Promise<Socket> {
  const socket = connect({ ...BOUND, host: to.host, port: to.port, localPort })
  return opened(socket, once(socket, 'connect', { signal }))
}

/** The probe stays open meanwhile, so that the NAT keeps its port. */
async function withProbe<T>(
  relay: string,
  use: (outside: Endpoint, dial: (to: Endpoint) => Promise<Socket>) => Promise<T>,
): Promise<T> {
  const signal = AbortSignal.timeout(GREETING_MS)
  const probe = await dialFrom(undefined, relayAddressOf(relay), signal)
  try {
    const { localPort } = probe
    probe.write(Uint8Array.of(WHERE_AM_I))
    const [answer] = (await once(probe, 'data', { signal })) as [Buffer]
    const outside = parseEndpoint(answer.toString())
    if (!outside) throw new Error('the relay did not say where this peer is')
    return await use(outside, (to) => dialFrom(localPort, to, AbortSignal.timeout(GREETING_MS)))
  } finally {
    probe.destroy()
  }
}

async function next<T>(circuit: Channel, shape: z.ZodMiniType<T, T>): Promise<T> {
  const message = await circuit.greeting(shape)
  if (message === undefined) throw new Error('the other side gave up')
  return message
}

function carrying(node: Node, socket: Socket, role: 'inbound' | 'outbound', to: Endpoint, peer: PublicKey) {
  socket.setTimeout(IDLE_MS, () => socket.destroy())
  return new SocketConnection(node, socket, role, `${addressOf(to)}/p2p/${peerIdOf(peer)}`)
}

/** Turns a circuit into a direct channel to the same peer, if both NATs keep a socket's port whoever it talks to. */
export function punch(node: Node, circuit: Channel, relay: string, protocol: string): Promise<Channel> {
  return withProbe(relay, async (outside, dial) => {
    circuit.greet(outside)
    const other = await next(circuit, place)
    circuit.greet(true)
    await next(circuit, signalled)
    const socket = carrying(node, await dial(other), 'outbound', other, circuit.peer)
    const signal = AbortSignal.timeout(GREETING_MS)
    const { upgrader } = node.services.inner.components
    return channelOn(await socket.orAbort(upgrader.upgradeOutbound(socket, { signal })), protocol)
  })
}

/** The other half. The connection then arrives like any that was dialled. */
export function answerPunch(node: Node, circuit: Channel, relay: string): Promise<void> {
  return withProbe(relay, async (outside, dial) => {
    const other = await next(circuit, place)
    const sentMs = performance.now()
    circuit.greet(outside)
    await next(circuit, signalled)
    circuit.greet(true)
    await delay((performance.now() - sentMs) / 2)
    const socket = carrying(node, await dial(other), 'inbound', other, circuit.peer)
    const signal = AbortSignal.timeout(GREETING_MS)
    await socket.orAbort(node.services.inner.components.upgrader.upgradeInbound(socket, { signal }))
  })
}
