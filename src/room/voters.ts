import * as z from 'zod/mini'
import { MAX_VOTERS } from '../limits.ts'
import { entryId, listOf, publicKey, type PublicKey } from '../log/ids.ts'
import { byPosition, peers, roomOf, rooms } from './records.ts'
import { ownersOnly } from './roles.ts'
import { refuse, rule } from './rule.ts'
import { need, update, type State } from './state.ts'

/** Even counts are left out: they need as many voters awake as the next odd count, with one fewer to spare. */
const PROMOTED_COUNTS = [5, 3, 1]

export const presentPeers = (state: State) =>
  state
    .live(peers)
    .filter(({ evicted }) => !evicted)
    .sort(byPosition)

const mayVote = (state: State, key: PublicKey) => state.get(peers, key)?.moved?.cleared !== false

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
    ({ key, ready, candidate }) => ready && candidate && mayVote(state, key) && !taken.includes(key),
  )
  const all = [...voters, ...waiting.map(({ key }) => key)]
  return all.slice(0, PROMOTED_COUNTS.find((count) => count <= all.length) ?? 0)
}

/**
 * The voters once `leaving` is evicted. Those who have stopped voting are the first to lose their place, and
 * `staying`, which is known to be alive, is the last.
 */
export function votersWithout(state: State, leaving: PublicKey, staying: PublicKey): readonly PublicKey[] {
  const { voters } = roomOf(state)
  if (!voters.includes(leaving)) return voters
  const worth = (key: PublicKey) => (mayVote(state, key) ? 1 + Number(key === staying) : 0)
  const rest = voters.filter((key) => key !== leaving)
  return toOddCount(
    state,
    rest.sort((a, b) => worth(b) - worth(a)),
  )
}

/** With `moved`, the peer's user vouches that the home which wrote that entry was only moved, not copied. */
export const peerReady = rule({ moved: z.optional(entryId) }, (body, { state, author }) => {
  const { moved } = need(state, peers, author.peer)
  update(state, peers, author.peer, {
    ready: true,
    moved: moved && { ...moved, cleared: moved.cleared || moved.entry === body.moved },
  })
  const { voters } = roomOf(state)
  const promoted = toOddCount(state, voters)
  if (promoted.length > voters.length) replaceVoters(state, promoted)
})

/** Void if it would leave no majority, since then the entry that gives the vote back could never settle. */
export const peerMoved = rule({}, (_, { state, author, id }) => {
  const { voters } = roomOf(state)
  const rest = voters.filter((key) => key !== author.peer && mayVote(state, key))
  if (rest.length * 2 <= voters.length)
    return refuse('no_voter', 'too few voters would be left to settle anything')
  return update(state, peers, author.peer, { moved: { entry: id, cleared: false } })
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
