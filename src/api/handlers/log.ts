import { setImmediate as nextTurn } from 'node:timers/promises'
import type { Logged } from '../../engine/ledger.ts'
import type { Replica } from '../../engine/replica.ts'
import { MeshError } from '../../errors.ts'
import { present } from '../../invariant.ts'
import type { Handlers } from '../call.ts'
import type { OpenRoom } from '../open-room.ts'
import { entryView, loggedIn } from '../views/entries.ts'

const PAGE_LINES = 1000

/**
 * A place in settled history, which never moves, and how far the tail was read in this peer's order of arrival,
 * which reordering does not touch. So a reader sees each entry at most once as provisional, and once as settled.
 */
interface Cursor {
  readonly epoch: number
  readonly seal: number
  readonly index: number
  readonly arrival: number
}

const START: Cursor = { epoch: 0, seal: 0, index: 0, arrival: 0 }

const textOf = ({ epoch, seal, index, arrival }: Cursor) => `${epoch}.${seal}.${index}.${arrival}`

function parseCursor({ ledger, arrivals }: Replica, typed: string): Cursor {
  if (typed === '0') return START
  const [epoch, seal, index, arrival] = /^(\d+)\.(\d+)\.(\d+)\.(\d+)$/.exec(typed)?.slice(1).map(Number) ?? []
  if (epoch === undefined || seal === undefined || index === undefined || arrival === undefined) {
    throw new MeshError(
      'bad_input',
      `${typed} is not a cursor`,
      'Take the "cursor" of the last line that `mesh log --json` printed.',
    )
  }
  // What an earlier epoch had settled beyond its end became provisional again.
  const endOfEpoch = ledger.head.recoveries[epoch] ?? Infinity
  if (seal >= endOfEpoch) return { epoch: ledger.head.epoch, seal: endOfEpoch, index: 0, arrival: 0 }
  if (seal > ledger.head.number + 1 || arrival > arrivals) {
    throw new MeshError(
      'bad_input',
      `${typed} is beyond the end of this peer's log`,
      'A cursor belongs to the room and the peer that gave it. Start again with: mesh log',
    )
  }
  return { epoch, seal, index, arrival }
}

function cursorBeforeLast({ ledger, tail, arrivals }: Replica, lines: number): Cursor {
  const { epoch, number } = ledger.head
  if (lines <= tail.size) {
    const firstShown = lines === 0 ? undefined : [...tail.since(0)].at(-lines)
    return { epoch, seal: number + 1, index: 0, arrival: firstShown ? firstShown.arrival - 1 : arrivals }
  }
  for (let seal = number, wanted = lines - tail.size; seal >= 0; seal--) {
    const { length } = present(ledger.block(seal), 'a settled block').entries
    if (length >= wanted) return { epoch, seal, index: length - wanted, arrival: 0 }
    wanted -= length
  }
  return START
}

/** The next lines, each with the cursor that goes on after it, and the cursor after them all. */
function pageAfter(room: OpenRoom, from: Cursor): { lines: [Logged, Cursor][]; end: Cursor } {
  const { ledger, tail } = room.engine.replica
  const { epoch } = ledger.head
  const lines: [Logged, Cursor][] = []
  let { seal, index, arrival } = from
  for (; seal <= ledger.head.number && lines.length < PAGE_LINES; seal++, index = 0) {
    for (const logged of ledger.read(seal, index))
      lines.push([logged, { epoch, seal, index: ++index, arrival }])
  }
  if (lines.length > 0) return { lines, end: { epoch, seal, index, arrival } }

  const unread = new Map(Array.from(tail.since(arrival), (held) => [held.entry, held.arrival]))
  const byArrival = unread.keys()
  let oldest = byArrival.next().value
  const shown = new Set<unknown>()
  for (const entry of unread.size > 0 ? tail.order() : []) {
    if (!unread.has(entry)) continue
    // The tail is shown in its order, but the cursor passes an entry only once all that arrived earlier are shown.
    for (shown.add(entry); oldest && shown.has(oldest); oldest = byArrival.next().value)
      arrival = present(unread.get(oldest), 'arrival')
    lines.push([loggedIn(room, entry.id), { epoch, seal, index, arrival }])
  }
  return { lines, end: { epoch, seal, index, arrival } }
}

export const logHandlers: Handlers<'log'> = {
  async log({ follow, since, last }, call, emit) {
    const { room, signal } = call
    const { replica } = room.engine
    if (since !== undefined && last !== undefined)
      throw new MeshError('usage', 'give either --since or --last', 'For example: mesh log --last 20')
    let cursor =
      since !== undefined
        ? parseCursor(replica, since)
        : last !== undefined
          ? cursorBeforeLast(replica, last)
          : START

    // Lines are read only as fast as the reader takes them, so a slow one needs no buffer.
    while (!signal?.aborted) {
      const seen = replica.revision
      const { lines, end } = pageAfter(room, cursor)
      const { view } = call
      const items = lines.map(([logged, after]) => ({ ...entryView(view, logged), cursor: textOf(after) }))
      cursor = end
      await room.synced()
      for (let at = 0; at < items.length; at += PAGE_LINES) await emit(items.slice(at, at + PAGE_LINES))
      if (items.length >= PAGE_LINES) await nextTurn()
      if (items.at(-1)?.settled) continue
      if (!follow) break
      await room.until(() => replica.revision !== seen, { signal })
    }
    return {}
  },
}
