import { MAX_VOTERS } from '../limits.ts'
import { listOf, publicKey, type PublicKey } from '../log/ids.ts'
import { byPosition, peers, roomOf, rooms } from './records.ts'
import { ownersOnly } from './roles.ts'
import { refuse, rule } from './rule.ts'
import { update, type State } from './state.ts'

/** Even counts are left out: they need as many voters awake as the next odd count, with one fewer to spare. */
const PROMOTED_COUNTS = [5, 3, 1]

export const presentPeers = (state: State) =>
  state
    .live(peers)
    .filter(({ evicted }) => !evicted)
    .sort(byPosition)

export function replaceVoters(state: State, voters: readonly PublicKey[]): void {
  update(state, rooms, '', { voters, roster: roomOf(state).roster + 1 })
}

/** Whoever was left out on purpose is not promoted afterwards. */
export function chooseVoters(state: State, voters: readonly PublicKey[]): void {
  for (const { key, moved } of presentPeers(state)) {
    const chosen = voters.includes(key)
    update(state, peers, key, {
      candidate: chosen,
      moved: moved && { ...moved, cleared: moved.cleared || chosen },
    })
  }
  replaceVoters(state, voters)
}

/** `voters`, then as many waiting peers, oldest first, as make the largest promoted count in reach. */
function toOddCount(state: State, voters: readonly PublicKey[]): PublicKey[] {
  const taken = roomOf(state).voters
  const waiting = presentPeers(state).filter(
    ({ key, ready, candidate, moved }) =>
      ready && candidate && moved?.cleared !== false && !taken.includes(key),
  )
  const all = [...voters, ...waiting.map(({ key }) => key)]
  return all.slice(0, PROMOTED_COUNTS.find((count) => count <= all.length) ?? 0)
}

/** The voters once `leaving` is evicted. `staying` is known to be alive, so it is the last to lose its vote. */
export function votersWithout(state: State, leaving: PublicKey, staying: PublicKey): readonly PublicKey[] {
  const { voters } = roomOf(state)
  if (!voters.includes(leaving)) return voters
  const rest = voters.filter((key) => key !== leaving)
  return toOddCount(
    state,
    rest.sort((a, b) => Number(b === staying) - Number(a === staying)),
  )
}

export const peerReady = rule({}, (_, { state, author }) => {
  update(state, peers, author.peer, { ready: true })
  const { voters } = roomOf(state)
  const promoted = toOddCount(state, voters)
  if (promoted.length > voters.length) replaceVoters(state, promoted)
})

export const peerMoved = rule({}, (_, { state, author, id }) => {
  update(state, peers, author.peer, { moved: { entry: id, cleared: false } })
})

export const setVoters = rule({ peers: listOf(publicKey, MAX_VOTERS) }, (body, act) => {
  const refusal = ownersOnly(act, 'set the voters')
  if (refusal) return refusal
  if (body.peers.length === 0) return refuse('no_voter', 'the room would have no voter left')
  for (const key of body.peers) {
    const peer = act.state.get(peers, key)
    if (!peer || peer.evicted)
      return refuse('unknown_name', `${peer?.name ?? 'that peer'} is not in the room`)
    if (!peer.ready) return refuse('peer_not_ready', `${peer.name} has not caught up with the room yet`)
  }
  return chooseVoters(act.state, [...new Set(body.peers)])
})
