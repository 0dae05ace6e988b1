import { MeshError } from '../errors.ts'
import { shownRelay } from './relay-address.ts'

const FROM_ITS_OWNER = 'Whoever runs it has the `mesh net relay add` line that it printed.'

const REFUSALS = {
  token: ['asks for an access token, and this address has none or a wrong one', FROM_ITS_OWNER],
  full: ['has as many peers as it takes', 'Try later, or have it started with a larger --max-peers.'],
  identity: [
    'has another identity than this address names',
    `If it lost its data folder, add it again. ${FROM_ITS_OWNER}`,
  ],
} as const

const CAUSES: Record<string, string> = {
  ENOTFOUND: 'its name is not known',
  EAI_AGAIN: 'its name could not be looked up',
  ECONNREFUSED: 'nothing listens there',
  ENETUNREACH: 'there is no route to it',
  EHOSTUNREACH: 'there is no route to it',
  ABORT_ERR: 'it does not answer',
}

export function refusedBy(relay: string, refusal: keyof typeof REFUSALS): MeshError {
  const [fault, hint] = REFUSALS[refusal]
  return new MeshError('relay_refused', `the relay at ${shownRelay(relay)} ${fault}`, hint)
}

export const relayUnreachable = (relay: string, cause: string) =>
  new MeshError(
    'relay_unreachable',
    `the relay at ${shownRelay(relay)} cannot be reached: ${cause}`,
    'Check that mesh-relay runs there, and that no firewall is in the way.',
  )

/** Why a socket did not open. */
export const causeOf = ({ code = '', message }: NodeJS.ErrnoException) => CAUSES[code] ?? message
