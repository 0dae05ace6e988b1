import { MeshError } from '../../errors.ts'
import { MAX_ADDRESSES } from '../../limits.ts'
import { addressOf, endpointOf } from '../../net/address.ts'
import { freeEndpoint } from '../../net/ports.ts'
import { relayOf, shownRelay } from '../../net/relay-address.ts'
import type { Settings } from '../../store/home.ts'
import type { Handlers } from '../call.ts'
import type { Operation } from '../operations.ts'
import { peerNames } from '../views/people.ts'
import { statusOf } from '../views/status.ts'

function checkDirect({ direct }: Settings): void {
  if (!direct)
    throw new MeshError('usage', 'this peer is set to use relays only', 'Undo that with: mesh net direct on')
}

export const networkHandlers: Handlers<'status' | Extract<Operation, `net.${string}`>> = {
  async status({ wait, count = 0, timeout }, { peer, room, signal }) {
    const { tail, ledger } = room.engine.replica
    const isThere = () => ledger.head.count >= count && !(wait && tail.size > 0)
    if (!(await room.until(isThere, { timeoutMs: timeout, signal }))) {
      const fault = `${ledger.head.count} entries are settled and ${tail.size} provisional`
      throw new MeshError('timeout', fault, 'See what is in the way with: mesh doctor')
    }
    // A room that settles alone answers at once; any other would look cut off while the daemon is still starting.
    if (!room.engine.canSettle) await peer.connectivity.triedFor(room)
    return statusOf(peer, room)
  },

  async 'net.pause'(_, { peer: { home, connectivity } }) {
    home.change({ paused: true })
    await connectivity.restart()
    return { paused: true }
  },

  async 'net.resume'(_, { peer }) {
    const { home, connectivity } = peer
    if (home.settings.paused) await connectivity.restart(() => home.change({ paused: false }))
    await Promise.all(peer.rooms.map((room) => connectivity.triedFor(room)))
    return { paused: false }
  },

  async 'net.listen'({ address, remove }, { peer: { home, connectivity } }) {
    const wanted = endpointOf(address)
    const { listen } = home.settings
    if (!remove) checkDirect(home.settings)
    if (remove && !listen.includes(addressOf(wanted))) {
      throw new MeshError(
        'bad_address',
        `${address} is not among the addresses that were added`,
        `Those are: ${listen.join(' ') || 'none'}`,
      )
    }
    if (!remove && listen.length >= MAX_ADDRESSES)
      throw new MeshError(
        'too_large',
        `a peer listens on at most ${MAX_ADDRESSES} addresses`,
        'Drop one with --remove.',
      )
    await connectivity.restart(async () => {
      const added = remove ? [] : [addressOf(await freeEndpoint(wanted))]
      // One port serves one address, so a new host for a port replaces the old.
      const kept = home.settings.listen.filter((other) => endpointOf(other).port !== wanted.port)
      home.change({ listen: [...kept, ...added] })
    })
    return { listening: connectivity.network?.addresses ?? home.settings.listen }
  },

  async 'net.lan'({ state }, { peer: { home, connectivity } }) {
    if (state === 'on') checkDirect(home.settings)
    await connectivity.setLan(state === 'on')
    return { lan: home.settings.lan, listening: connectivity.network?.addresses ?? [] }
  },

  async 'net.direct'({ state }, { peer: { home, connectivity } }) {
    const direct = state === 'on'
    if (direct !== home.settings.direct) await connectivity.restart(() => home.change({ direct }))
    return { direct }
  },

  async 'net.relay.add'(input, { peer: { connectivity } }) {
    const address = relayOf(input.address)
    const fault = await connectivity.relays.add(address)
    return { relay: { address: shownRelay(address), connected: !fault }, fault: fault?.message ?? null }
  },

  async 'net.relay.remove'({ address }, { peer: { connectivity } }) {
    await connectivity.relays.remove(relayOf(address))
    return { relays: connectivity.relays.views() }
  },

  async 'net.dial'(input, { peer, room }) {
    const address = addressOf(endpointOf(input.address))
    checkDirect(peer.home.settings)
    const network = await peer.connectivity.up()
    const { peer: key, isLinked } = await network.link(room.id, { addresses: [address] }).catch(() => {
      throw new MeshError(
        'unreachable',
        `no other meshlog peer answered at ${address}`,
        'On that machine, `mesh status` shows where it listens, and `mesh net listen` opens an address.',
      )
    })
    if (!isLinked)
      throw new MeshError(
        'not_member',
        `the peer at ${address} and this one do not know each other as members of this room`,
        'Bring a new peer in with `mesh invite` and `mesh join`.',
      )
    room.book.learn(key, 'named', [address])
    return { peer: peerNames(room.engine.view(), [key]).join() }
  },
}
