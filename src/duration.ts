import { DAY_MS, HOUR_MS, MINUTE_MS, SECOND_MS } from './limits.ts'

const UNITS = [
  { suffix: 'd', word: 'day', ms: DAY_MS },
  { suffix: 'h', word: 'hour', ms: HOUR_MS },
  { suffix: 'm', word: 'minute', ms: MINUTE_MS },
  { suffix: 's', word: 'second', ms: SECOND_MS },
  { suffix: 'ms', word: 'millisecond', ms: 1 },
] as const

/** Reads `500ms`, `90s`, `1.5h` or `1h30m`. A bare number has no unit, so it is not a duration. */
export function parseDuration(typed: string): number | undefined {
  const compact = typed.toLowerCase().replaceAll(' ', '')
  if (!/^(\d+(\.\d+)?(ms|[smhd]))+$/.test(compact)) return undefined
  let total = 0
  for (const [, amount, suffix] of compact.matchAll(/([\d.]+)([a-z]+)/g)) {
    total += Number(amount) * (UNITS.find((unit) => unit.suffix === suffix)?.ms ?? 0)
  }
  return Math.round(total)
}

/** Rounded, in the largest unit that gives at least two: "28 minutes". */
export function inWords(durationMs: number): string {
  const unit = UNITS.find(({ ms }) => durationMs >= 2 * ms || durationMs === ms) ?? UNITS[4]
  const amount = Math.round(durationMs / unit.ms)
  return `${amount} ${unit.word}${amount === 1 ? '' : 's'}`
}
