import * as z from 'zod/mini'
import { MeshError } from '../../errors.ts'
import { MAX_CODE_TRIES, MAX_CODES, MINUTE_MS } from '../../limits.ts'
import { listOf, publicKey, type PublicKey } from '../../log/ids.ts'
import type { Network } from '../network.ts'
import { shownRelay } from '../relay-address.ts'
import { relayUnreachable } from '../relay-faults.ts'
import { rendezvous } from './code.ts'

export const RENDEZVOUS_PROTOCOL = '/meshlog/rendezvous/1'

/** An inviter says this often which rendezvous it waits at, and a relay forgets one that has missed two turns. */
export const RENEW_MS = MINUTE_MS
export const HOLD_MS = 3 * RENEW_MS

const waitingAt = listOf(rendezvous, MAX_CODES)
export const rendezvousRequest = z.union([
  z.strictObject({ hold: waitingAt }),
  z.strictObject({ find: rendezvous }),
])

export const busy = z.literal('busy')
export const held = z.strictObject({ held: waitingAt })
export const found = z.strictObject({ inviters: listOf(publicKey, MAX_CODE_TRIES) })

export type RendezvousRequest = z.infer<typeof rendezvousRequest>
export type RendezvousAnswer = z.infer<typeof busy | typeof held | typeof found>

async function ask<T>(
  network: Network,
  relay: string,
  request: RendezvousRequest,
  shape: z.ZodMiniType<T, T>,
): Promise<T> {
  const channel = await network.openAtRelay(relay, RENDEZVOUS_PROTOCOL)
  channel.greet(request)
  const answer = await channel.greeting<T | 'busy'>(z.union([busy, shape])).finally(() => channel.close())
  if (answer === undefined) throw relayUnreachable(relay, 'it broke off when asked about a code')
  if (answer !== 'busy') return answer
  throw new MeshError(
    'relay_refused',
    `the relay at ${shownRelay(relay)} has been asked about too many codes from this address`,
    'Try again in a minute, or use the link.',
  )
}

/** Replaces what this peer holds at a relay. Gives those that the relay took. */
export const holdAt = async (network: Network, relay: string, hold: string[]): Promise<string[]> =>
  (await ask(network, relay, { hold }, held)).held

export const findAt = async (network: Network, relay: string, find: string): Promise<PublicKey[]> =>
  (await ask(network, relay, { find }, found)).inviters
