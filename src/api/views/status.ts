import { MAX_SEAL_ENTRIES } from '../../limits.ts'
import { shownRelay } from '../../net/relay-address.ts'
import { peers } from '../../room/records.ts'
import { planIn } from '../../room/plan-records.ts'
import { presentPeers } from '../../room/voters.ts'
import type { LocalPeer } from '../local-peer.ts'
import type { OpenRoom } from '../open-room.ts'
import type { Finding, Status } from '../results.ts'
import { shortId } from './entries.ts'
import { peerNames, roomView } from './people.ts'

/** How many entries the furthest peer in reach holds. */
export const furthestInReach = ({ engine }: OpenRoom) =>
  Math.max(0, ...[...engine.links].map(({ isUp, status }) => (isUp && status ? status.arrivals : 0)))

export function statusOf(peer: LocalPeer, room: OpenRoom): Status {
  const { engine } = room
  const { ledger, tail, arrivals } = engine.replica
  const { voters } = engine.replica.room
  const view = engine.view()
  const { network } = peer.connectivity
  const self = peer.home.key.key
  const up = [...engine.links].filter(({ isUp }) => isUp)
  const leader = engine.voter.isLeader ? self : up.find(({ status }) => status?.hopsToLeader === 0)?.peer
  const others = presentPeers(view).filter(({ key }) => key !== self)
  const furthest = furthestInReach(room)
  const [onlyVoter] = voters.length === 1 && others.length > 0 ? peerNames(view, voters) : []
  const notes = troubleIn(peer, room)
  if (onlyVoter && !planIn(view) && room.hosted(view).length > 0) {
    notes.push({
      code: 'one_voter',
      message: `${onlyVoter} is the only voter, so nothing settles while that peer is away`,
      remedy:
        'With three peers, any one may be away. An owner can move or share the vote with: mesh voters set <name>...',
    })
  }
  return {
    room: roomView(peer, room).name,
    settled: { count: ledger.head.count, hash: ledger.head.outcomes },
    pending: tail.size,
    canSettle: engine.canSettle,
    voters: peerNames(view, voters),
    leader: leader ? (view.get(peers, leader)?.name ?? null) : null,
    peers: others.map(({ key, name }) => {
      const connected = up.some((link) => link.peer === key)
      const relay = connected ? network?.relayTo(room.id, key) : undefined
      return {
        name,
        key,
        voter: voters.includes(key),
        connected,
        via: relay ? 'relay' : connected ? 'direct' : null,
        relay: relay ? shownRelay(relay) : null,
        addresses: room.book.of(key),
      }
    }),
    paused: peer.home.settings.paused,
    listening: network?.addresses ?? [],
    lan: peer.home.settings.lan,
    relays: peer.connectivity.relays.views(room.id),
    mail: peer.mail.viewOf(room),
    catchingUpTo: furthest > arrivals + MAX_SEAL_ENTRIES ? furthest : null,
    notes,
  }
}

/** What stands in the way of settling or syncing. It is cheap to find, so `status` says it as well as `doctor`. */
export function troubleIn({ home, connectivity, mail }: LocalPeer, room: OpenRoom): Finding[] {
  const { engine } = room
  const { chain, replica } = engine
  const view = engine.view()
  const findings = connectivity.faultsOf(room).map(({ code, message, hint }): Finding => ({
    code,
    message,
    remedy: hint,
  }))
  const find = (code: string, message: string, remedy: string) => findings.push({ code, message, remedy })

  if (room.settled.get(peers, home.key.key)?.evicted) {
    return [
      {
        code: 'not_member',
        message: 'this peer is no longer in the room, so its copy is as it was then',
        remedy: 'To come back, ask an owner for a new link.',
      },
    ]
  }
  findings.push(...mail.findingsIn(room))
  if (chain.halt === 'upgrade')
    find(
      'upgrade',
      'the room has settled entries that this version cannot read',
      'Upgrade meshlog, then: meshl stop',
    )
  if (chain.halt === 'conflict') {
    find(
      'halted',
      'a majority of the voters signed something that contradicts this history, so nothing more settles here',
      'Agree on whose history stands. That peer runs `mesh room recover`, and the others adopt its record.',
    )
  }
  for (const { seal, peer, record } of chain.others.values()) {
    if (replica.ledger.hashAt(seal.number) === seal.hash) continue
    const [name] = peerNames(view, [peer])
    const adopt = `mesh room recover --adopt ${shortId(record)}`
    if (seal.recovery) {
      find(
        'recovered_elsewhere',
        `${name} follows a recovery that makes ${peerNames(view, seal.recovery).join(', ')} the voters`,
        `If that was agreed, follow it with: ${adopt}`,
      )
    } else {
      find(
        'history_differs',
        `${name}'s settled history differs from this one, so no entries pass between them`,
        `The peer that was restored from a backup should follow the other. If that is this one: ${adopt}`,
      )
    }
  }
  if (room.isSuspect && replica.room.voters.includes(home.key.key)) {
    find(
      'home_moved',
      'this home was copied, restored, moved or damaged, so it does not vote: it may have forgotten votes',
      'If it was only moved and no other copy has run: `mesh doctor --confirm-move`. Otherwise an owner names it again with `mesh voters set`, or, with no majority left, run `mesh room recover`.',
    )
  }
  if (home.settings.paused) find('paused', 'the network is paused', 'Resume it with: mesh net resume')
  else if (!engine.canSettle && !chain.halt) {
    const voters = peerNames(view, replica.room.voters).join(', ')
    find(
      'no_majority',
      `no majority of the voters (${voters}) is in reach, so what is written stays provisional`,
      'Start their daemons, or reach them with `mesh net lan on`, `mesh net relay add <address>` or `mesh net dial <address>`. If they are lost for good: mesh room recover',
    )
  }
  return findings
}
