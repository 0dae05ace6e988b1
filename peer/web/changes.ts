import { EventEmitter, once } from 'node:events'
import { setTimeout as delay } from 'node:timers/promises'
import type { LocalPeer } from '../../src/api/local-peer.ts'
import type { OpenRoom } from '../../src/api/open-room.ts'
import { SECOND_MS } from '../../src/limits.ts'
import { sha256 } from '../../src/log/crypto.ts'

function standingOf(peer: LocalPeer, room: OpenRoom): unknown {
  const { replica, canSettle, links, voter } = room.engine
  const linked = [...links].map(({ isUp, neighbours, status }) => [
    isUp,
    [...neighbours],
    status?.hopsToLeader,
  ])
  return [room.id, replica.revision, canSettle, voter.isLeader, linked, peer.shareOf(room).changes]
}

/** A deadline can pass with no entry or seal to show for it, as it does on a peer that is cut off. */
const untilDeadlineMs = (room: OpenRoom) => Math.max(room.engine.view().quietUntilMs - room.nowMs, 1)

/** Tells pages when to look again, so that an idle one asks for nothing. */
export class Changes {
  private readonly events = new EventEmitter().setMaxListeners(0)
  private nudges = 0

  constructor(private readonly peer: LocalPeer) {}

  /** For what no log shows, such as a new room, a draft or what has been read. */
  nudge(): void {
    this.nudges++
    this.events.emit('nudge')
  }

  /** Gives a mark of how the home, or `only` one room, stands, once it may stand otherwise than at the mark `seen`. */
  async after(seen: unknown, signal: AbortSignal, only?: OpenRoom): Promise<string> {
    const { peer } = this
    const rooms = () => (only ? [only] : peer.rooms)
    const mark = () =>
      sha256(JSON.stringify([only ? 0 : this.nudges, rooms().map((room) => standingOf(peer, room))]))
    if (mark() !== seen) return mark()

    const over = new AbortController()
    const end = () => over.abort()
    signal.addEventListener('abort', end)
    const waits: Promise<unknown>[] = rooms().map((room) =>
      room.until(() => mark() !== seen, { signal: over.signal, timeoutMs: untilDeadlineMs(room) }),
    )
    if (!only) waits.push(once(this.events, 'nudge', { signal: over.signal }))
    // Nothing tells of a room that comes back after a fault of the disk.
    if (peer.rooms.length < peer.home.settings.rooms.length) waits.push(delay(SECOND_MS))
    // A room that is closed, to be opened anew, is a change too.
    await Promise.race(waits).catch(() => undefined)
    end()
    return mark()
  }
}
