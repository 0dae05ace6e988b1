import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from '../../limits.ts'
import { dayFilter, modulo, monthOf, monthStart, weekStart } from './rule-days.ts'
import type { Rule } from './rule.ts'

const CLOCK_PARTS = [
  { frequency: 'HOURLY', list: 'BYHOUR', unitMs: HOUR_MS, count: 24 },
  { frequency: 'MINUTELY', list: 'BYMINUTE', unitMs: MINUTE_MS, count: 60 },
  { frequency: 'SECONDLY', list: 'BYSECOND', unitMs: SECOND_MS, count: 60 },
] as const

type ClockPart = (typeof CLOCK_PARTS)[number]

const dayOf = (wallMs: number) => Math.floor(wallMs / DAY_MS)
const partOf = (wallMs: number, { unitMs, count }: ClockPart) => modulo(Math.floor(wallMs / unitMs), count)

/** The days, weeks, months or years of a rule, numbered from the one that it starts in. */
function periodsOf(rule: Rule, firstDay: number) {
  if (rule.FREQ === 'MONTHLY' || rule.FREQ === 'YEARLY') {
    const months = rule.FREQ === 'YEARLY' ? 12 : 1
    const origin = monthOf(firstDay) - modulo(monthOf(firstDay), months)
    return {
      holding: (day: number) => Math.floor((monthOf(day) - origin) / months),
      start: (period: number) => monthStart(origin + period * months),
    }
  }
  const [days, origin] = rule.FREQ === 'WEEKLY' ? [7, weekStart(firstDay, rule)] : [1, firstDay]
  return {
    holding: (day: number) => Math.floor((day - origin) / days),
    start: (period: number) => origin + period * days,
  }
}

const positioned = ({ BYSETPOS }: Rule, times: number[]) =>
  BYSETPOS
    ? times.filter((_, at) => BYSETPOS.includes(at + 1) || BYSETPOS.includes(at - times.length))
    : times

/** All that a rule names in the periods that touch `fromMs` to `toMs`, in order, without regard to its ends. */
function* pattern(rule: Rule, startMs: number, fromMs: number, toMs: number): Generator<number[]> {
  const suits = dayFilter(rule, dayOf(startMs))
  // The parts of the clock that are finer than the frequency multiply the occurrences, and the others thin them out.
  const coarse = CLOCK_PARTS.slice(0, CLOCK_PARTS.findIndex(({ frequency }) => frequency === rule.FREQ) + 1)
  const within = CLOCK_PARTS.slice(coarse.length).reduce(
    (sums, part) =>
      sums.flatMap((sum) =>
        (rule[part.list] ?? [partOf(startMs, part)]).map((each) => sum + each * part.unitMs),
      ),
    [0],
  )

  const unitMs = coarse.at(-1)?.unitMs
  if (unitMs) {
    const originMs = startMs - modulo(startMs, unitMs)
    const stepMs = unitMs * rule.INTERVAL
    const chosen = positioned(rule, within)
    for (let day = dayOf(fromMs); day <= dayOf(toMs); day++) {
      if (!suits(day)) continue
      const dayMs = day * DAY_MS
      for (let atMs = dayMs + modulo(originMs - dayMs, stepMs); atMs < dayMs + DAY_MS; atMs += stepMs) {
        if (coarse.every((part) => rule[part.list]?.includes(partOf(atMs, part)) ?? true))
          yield chosen.map((ms) => atMs + ms)
      }
    }
    return
  }

  const periods = periodsOf(rule, dayOf(startMs))
  const last = periods.holding(dayOf(toMs))
  const { INTERVAL } = rule
  for (let at = Math.ceil(periods.holding(dayOf(fromMs)) / INTERVAL) * INTERVAL; at <= last; at += INTERVAL) {
    const times: number[] = []
    for (let day = periods.start(at), next = periods.start(at + 1); day < next; day++) {
      if (suits(day)) for (const ms of within) times.push(day * DAY_MS + ms)
    }
    if (times.length > 0) yield positioned(rule, times)
  }
}

/**
 * The wall times from `fromMs` to `toMs` at which a rule repeats what began at `startMs`, which is not among them. Only
 * a rule with a COUNT is followed from its start, and none beyond `toMs`, so one that never matches ends like any other.
 * The caller owes the test against UNTIL, which needs a zone.
 */
export function* repeats(rule: Rule, startMs: number, fromMs: number, toMs: number): Generator<number> {
  const sinceMs = rule.COUNT ? startMs : Math.max(startMs, fromMs)
  const untilMs = Math.min(toMs, (rule.UNTIL?.wallMs ?? Infinity) + DAY_MS)
  if (untilMs < Math.max(startMs, fromMs)) return
  // The start counts as the first occurrence, whether or not the rule names it.
  let left = (rule.COUNT ?? Infinity) - 1
  for (const times of pattern(rule, startMs, sinceMs, untilMs)) {
    for (const wallMs of times) {
      if (wallMs <= startMs) continue
      if (wallMs > untilMs || left-- === 0) return
      if (wallMs >= fromMs) yield wallMs
    }
  }
}

/** An UNTIL that is a date includes its whole day. */
export function isWithinUntil({ UNTIL }: Rule, wallMs: number, instant: () => number): boolean {
  if (!UNTIL || wallMs < UNTIL.wallMs - DAY_MS) return true
  if (UNTIL.form === 'date') return wallMs < UNTIL.wallMs + DAY_MS
  return (UNTIL.form === 'utc' ? instant() : wallMs) <= UNTIL.wallMs
}
