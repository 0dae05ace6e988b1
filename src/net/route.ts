import { MeshError } from '../errors.ts'
import { isLoopback } from './address.ts'
import { shownRelay } from './relay-address.ts'

/** The ways to a peer. */
export interface Route {
  readonly addresses?: readonly string[]
  readonly relays?: readonly string[]
}

/** How far away somebody can be and still get through. */
export type Reach = 'machine' | 'network' | 'relay'

export const reachOf = ({ addresses = [], relays = [] }: Route): Reach =>
  relays.length > 0 ? 'relay' : addresses.every(isLoopback) ? 'machine' : 'network'

const MUST_BE_ONLINE = 'That peer must be online: check that its daemon runs, with `mesh status` there.'
const HINTS = {
  machine: `${MUST_BE_ONLINE} It listens on its own machine only. For another machine, it runs \`mesh net lan on\` or \`mesh net relay add <address>\` and invites again.`,
  network: `${MUST_BE_ONLINE} If it is on another network or behind a firewall, it runs \`mesh net relay add <address>\` and invites again.`,
  relay: `${MUST_BE_ONLINE} That also shows whether it is connected to the relay.`,
}

/** Says at which step each way failed. `relayFaults` has one for each relay; any but a MeshError came after reaching it. */
export function unreached(route: Route, relayFaults: readonly unknown[]): MeshError {
  const { addresses = [], relays = [] } = route
  const steps = relays.map((relay, at) => {
    const fault = relayFaults[at]
    return fault instanceof MeshError
      ? fault.message
      : `the relay at ${shownRelay(relay)} answered, but the peer is not connected to it`
  })
  if (addresses.length > 0) steps.push(`the peer did not answer at ${addresses.join(' or ')}`)
  const [first] = relayFaults
  const isRelaysFault = first instanceof MeshError && relayFaults.every((fault) => fault instanceof MeshError)
  return isRelaysFault
    ? new MeshError(first.code, steps.join('; '), first.hint)
    : new MeshError('unreachable', steps.join('; ') || 'the peer has no address', HINTS[reachOf(route)])
}
