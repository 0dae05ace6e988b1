import { inWords } from '../../duration.ts'
import type { Logged } from '../../engine/ledger.ts'
import { MeshError } from '../../errors.ts'
import { SECOND_MS } from '../../limits.ts'
import { forkedSigners } from '../../log/forks.ts'
import { authorOf } from '../../room/fold.ts'
import { signingKeys } from '../../room/records.ts'
import { need } from '../../room/state.ts'
import { presentPeers } from '../../room/voters.ts'
import type { Call, Handlers } from '../call.ts'
import type { OpenRoom } from '../open-room.ts'
import type { Output } from '../operations.ts'
import type { Finding } from '../results.ts'
import { escalationView, openEscalations } from '../views/attention.ts'
import { loggedIn, nameIn, shortId } from '../views/entries.ts'
import { peerNames } from '../views/people.ts'
import { troubleIn } from '../views/status.ts'
import { peersNamed } from './members.ts'

/** How far back the doctor looks for forks and void entries. */
const RECENT_ENTRIES = 10_000
const SKEW_MS = 5 * SECOND_MS
const FETCH_MS = 60 * SECOND_MS
const LISTED = 5

function recentEntries(room: OpenRoom): Logged[] {
  const { ledger, tail } = room.engine.replica
  const blocks = [
    tail
      .order()
      .slice(-RECENT_ENTRIES)
      .map(({ id }) => loggedIn(room, id)),
  ]
  for (let seal = ledger.head.number, held = tail.size; seal >= 0 && held < RECENT_ENTRIES; seal--) {
    held += blocks[blocks.push(ledger.read(seal)) - 1]?.length || 1
  }
  return blocks.reverse().flat()
}

function* examine({ peer, room, view }: Call): Generator<Finding> {
  const { engine } = room
  yield* troubleIn(peer, room)
  for (const link of engine.links) {
    const skewMs = engine.reach.skewMs(link) ?? 0
    if (!link.isUp || Math.abs(skewMs) < SKEW_MS) continue
    const message = `${peerNames(view, [link.peer]).join()}'s clock is ${inWords(Math.abs(skewMs))} ${skewMs > 0 ? 'ahead of' : 'behind'} this machine's`
    yield {
      code: 'clock_skew',
      message,
      remedy:
        "Turn on network time on the machine that is wrong. The room's time follows most of its voters.",
    }
  }
  for (const { key, name, moved } of presentPeers(view)) {
    // The copy itself has been told above. Its original, which shares its key, has not.
    const isTold = key === peer.home.key.key && room.isSuspect
    if (moved?.cleared !== false || isTold || !engine.replica.room.voters.includes(key)) continue
    yield {
      code: 'voter_moved',
      message: `${name}'s home was copied or restored, so it does not vote`,
      remedy: 'Once only one copy of it runs, an owner names it again with: mesh voters set <name>...',
    }
  }

  const recent = recentEntries(room)
  for (const signer of forkedSigners(recent.map(({ entry }) => entry))) {
    const message = `${nameIn(view, need(view, signingKeys, signer).member)}'s key wrote two histories, as a copied or restored home does; both are kept`
    yield {
      code: 'fork',
      message,
      remedy: 'Run only one copy of that home. If there is none, the key may be stolen: mesh key rotate',
    }
  }
  const hosted = new Set(room.hosted(view).map(({ id }) => id))
  const voids = recent.filter(({ entry, refusal }) => refusal && hosted.has(authorOf(view, entry)))
  const last = voids.at(-1)
  if (last) {
    const message = `${voids.length} of this peer's recent entries went void, the last being ${last.entry.kind} ${shortId(last.entry.id)}: ${last.refusal?.message}`
    yield {
      code: 'void_entries',
      message,
      remedy: 'A lost race is normal. See what needs doing again with: mesh inbox',
    }
  }
  const open = openEscalations(view).filter(({ ackedBy }) => !ackedBy)
  for (const escalation of open.slice(0, LISTED)) {
    const { id, kind, message } = escalationView(room, view, escalation)
    yield { code: kind, message, remedy: `Take it on with: mesh ack ${id}` }
  }
  if (open.length > LISTED)
    yield {
      code: 'escalations',
      message: `${open.length - LISTED} more escalations are open`,
      remedy: 'List them with: mesh escalations',
    }
}

async function recover(call: Call, voters: readonly string[]): Promise<Output<'room.recover'>> {
  const { room, me, signal } = call
  const { engine } = room
  // The new epoch builds on the highest certificate in reach, so that as little as can be is unsettled.
  const isLevel = () =>
    [...engine.links].every(({ isUp, isExchanged, offer }) => !isUp || (isExchanged && !offer))
  await room.until(() => isLevel() || engine.chain.halt !== undefined, { timeoutMs: FETCH_MS, signal })
  // Only voters are believed here: any member could claim to know of a leader.
  const { hasMajority, hearsLeader } = engine.reach.surroundings(engine.voter.mayVote)
  if ((hasMajority || hearsLeader) && !engine.chain.halt)
    throw new MeshError(
      'majority_in_reach',
      'a majority of the voters is in reach, so there is nothing to recover',
      'Change the voters with: mesh voters set <name>...',
    )
  if (engine.chain.pin || engine.chain.halt === 'upgrade')
    throw new MeshError(
      'history_differs',
      `${me.name}'s peer does not hold the room's whole history`,
      'Recover on another peer. See why with: mesh doctor',
    )
  const { hash, epoch, recovery = [] } = engine.recover(peersNamed(call, [me.name, ...voters]))
  room.setSuspect(false)
  return { record: shortId(hash), epoch, voters: peerNames(call.view, recovery), adopted: false }
}

async function adopt(call: Call, record: string): Promise<Output<'room.recover'>> {
  const { room, view, signal } = call
  const offered = () =>
    [...room.engine.chain.others.values()].find((other) => shortId(other.record) === record.toLowerCase())
  await room.until(() => offered() !== undefined, { timeoutMs: 3 * SECOND_MS, signal })
  const other = offered()
  if (!other)
    throw new MeshError(
      'unknown_entry',
      `no peer in reach offers the record ${record}`,
      'Connect to the peer that made it. `mesh doctor` lists the records on offer.',
    )
  const { seal, shared } = other
  const voters = peerNames(view, seal.recovery ?? [])
  // In the same epoch it may have voted in the history that it is to follow, and forgotten.
  if (!seal.recovery) room.setSuspect(true)
  const reopened = await call.follow(shared, { number: seal.number, hash: seal.hash, peer: other.peer })

  await reopened.until(() => !reopened.engine.chain.pin, { timeoutMs: FETCH_MS, signal })
  return { record, epoch: seal.epoch, voters, adopted: true }
}

export const doctorHandlers: Handlers<'doctor' | 'room.recover'> = {
  async doctor({ confirmMove }, call) {
    const { peer } = call
    for (const room of confirmMove ? peer.rooms : []) {
      room.confirmMove()
      await room.synced()
    }
    await peer.connectivity.triedFor(call.room)
    return { findings: [...examine(call)] }
  },

  async 'room.recover'({ voters, adopt: record }, call) {
    if (voters && record)
      throw new MeshError(
        'usage',
        'give either --voters or --adopt',
        'For example: mesh room recover --voters bob',
      )
    // While the network is paused, every majority looks lost.
    await call.peer.connectivity.up()
    await call.peer.connectivity.triedFor(call.room)
    return record === undefined ? recover(call, voters ?? []) : adopt(call, record)
  },
}
