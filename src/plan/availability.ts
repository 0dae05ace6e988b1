import { MeshError } from '../errors.ts'
import { overlap, parseRange, type Span } from './range.ts'
import { showDay } from './show-time.ts'
import { midnightOf, wallAt } from './wall-time.ts'
import { offsetsOf } from './zone.ts'

export type { Span }

/** What a person is asked about. */
export interface Slots {
  readonly startsMs: readonly number[]
  readonly durationMs: number
  /** The person's own, in which ranges and times without a zone are read. */
  readonly zone: string
}

/** Ranges override the first that is given of `events`, `allFree` and `draft`. */
export interface Sources {
  readonly events?: readonly Span[]
  readonly allFree?: boolean
  /** Earlier flags. */
  readonly draft?: readonly boolean[]
  readonly busy?: readonly string[]
  readonly free?: readonly string[]
}

export const spansOf = ({ startsMs, durationMs }: Slots): Span[] =>
  startsMs.map((startMs) => ({ startMs, endMs: startMs + durationMs }))

export const extentOf = ({ startsMs, durationMs }: Slots): Span => ({
  startMs: Math.min(...startsMs),
  endMs: Math.max(...startsMs) + durationMs,
})

export const holds = (outer: Span, inner: Span) =>
  outer.startMs <= inner.startMs && inner.endMs <= outer.endMs

const lengthMs = ({ startMs, endMs }: Span) => endMs - startMs

/** An answer is final, so a slip in the month or the year must not pass for being free. */
function rangeAmong(slots: Slots, typed: string): Span {
  const { zone } = slots
  const range = parseRange(typed, zone)
  const { startMs, endMs } = extentOf(slots)
  const dayOf = (timeMs: number) => midnightOf(wallAt(timeMs, offsetsOf(zone)))
  if (dayOf(range.endMs - 1) >= dayOf(startMs) && dayOf(range.startMs) <= dayOf(endMs - 1)) return range
  throw new MeshError(
    'bad_time',
    `the range "${typed}" is outside the plan's days, ${showDay(startMs, zone)} to ${showDay(endMs - 1, zone)} (${zone})`,
    'Correct its date, or leave it out.',
  )
}

function cut({ startMs, endMs }: Span, ranges: Span[]): Span[] {
  const edges = ranges
    .flatMap((range) => [range.startMs, range.endMs])
    .filter((ms) => ms > startMs && ms < endMs)
  const starts = [...new Set([startMs, ...edges])].sort((a, b) => a - b)
  return starts.map((pieceMs, at) => ({ startMs: pieceMs, endMs: starts[at + 1] ?? endMs }))
}

/** A candidate is busy if any moment of it is. Of the ranges that hold a moment the shortest decides, and busy wins a tie. */
export function busyFlags(slots: Slots, sources: Sources): boolean[] {
  const { events, allFree, draft } = sources
  const busy = (sources.busy ?? []).map((typed) => ({ ...rangeAmong(slots, typed), isBusy: true }))
  const free = (sources.free ?? []).map((typed) => ({ ...rangeAmong(slots, typed), isBusy: false }))
  const ranges = [...busy, ...free].sort((a, b) => lengthMs(a) - lengthMs(b))
  // Whoever only says when they are free, other than as an exception to a busy range, is busy the rest of the time.
  const namesFreeTimes = free.some((range) => !busy.some((around) => holds(around, range)))
  const otherwise = (piece: Span, at: number) =>
    events?.some((event) => overlap(event, piece)) ?? (!allFree && (draft?.[at] ?? namesFreeTimes))
  return spansOf(slots).map((slot, at) => {
    const near = ranges.filter((range) => overlap(range, slot))
    return cut(slot, near).some(
      (piece) => near.find((range) => holds(range, piece))?.isBusy ?? otherwise(piece, at),
    )
  })
}
