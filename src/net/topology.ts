import type { PublicKey } from '../log/ids.ts'

const RING_STEPS = [-2, -1, 1, 2]

/**
 * Every peer links with the voters, and with its neighbours in order of joining so that the room holds together
 * without them. Up to a dozen peers or so that is nearly everyone; beyond, links grow with the room, not its square.
 */
export function neighboursOf(
  self: PublicKey,
  all: readonly PublicKey[],
  voters: readonly PublicKey[],
): PublicKey[] {
  const at = all.indexOf(self)
  const ring = RING_STEPS.map((step) => all.at((at + step) % all.length))
  return all.filter(
    (peer) => peer !== self && (voters.includes(self) || voters.includes(peer) || ring.includes(peer)),
  )
}
