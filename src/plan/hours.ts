import { MeshError } from '../errors.ts'
import { DAY_MS, HOUR_MS } from '../limits.ts'
import { sinceMidnightMs } from './wall-time.ts'

const HALF_DAY_MS = DAY_MS / 2
const LONGEST_NIGHT_MS = 20 * HOUR_MS

/** Since the day's midnight. The end lies beyond 24 hours if they run into the next day. */
export interface Hours {
  readonly fromMs: number
  readonly toMs: number
}

interface Clock {
  readonly ms: number
  /** Whether it came with am or pm, or can only be on the 24-hour clock, or neither. */
  readonly form: 'twelve' | 'twenty-four' | 'open'
  readonly oneDigit: boolean
}

/** Without the case, the wide digits and the dashes that keyboards and word processors put in. */
export const plain = (typed: string) =>
  typed
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\p{Pd}−]/gu, '-')
    .replace(/\s+/g, ' ')
    .trim()

function readClock(text: string): Clock | undefined {
  const [, digits, minutes = '0', half] =
    /^(\d\d?)(?:[:.h]?([0-5]\d)(?::00)?|h)? ?(?:([ap])(?:\.?m\.?)?)?$/.exec(
      text.replace(/^(12 ?)?noon$/, '12pm').replace(/^(12 ?)?midnight$/, '12am'),
    ) ?? []
  if (digits === undefined) return undefined
  const hour = Number(digits)
  const ms = sinceMidnightMs(hour, Number(minutes))
  const oneDigit = digits.length === 1
  if (half) {
    if (hour < 1 || hour > 12) return undefined
    return { ms: (ms % HALF_DAY_MS) + (half === 'p' ? HALF_DAY_MS : 0), form: 'twelve', oneDigit }
  }
  if (ms > DAY_MS) return undefined
  return {
    ms,
    form: hour > 12 || digits.startsWith('0') || text.includes('h') ? 'twenty-four' : 'open',
    oneDigit,
  }
}

/** From one time of day to the next showing of another, on a clock that goes round in `roundMs`. */
const untilMs = (from: Clock, to: Clock, roundMs: number) =>
  (((to.ms - from.ms) % roundMs) + roundMs) % roundMs || roundMs

/** `6-9` and `10-2` may be morning or evening, and `18-9` may end at 21. `10-12` and `18-1` have one reading. */
function isAmbiguous(from: Clock, to: Clock): boolean {
  if (to.form !== 'open') return false
  if (from.form === 'open') return from.oneDigit || to.oneDigit || to.ms < from.ms
  return to.ms < from.ms && to.ms + HALF_DAY_MS > from.ms && from.form === 'twenty-four'
}

/** Reads `6pm-9pm`, `6-9pm`, `18-21` or `18:30-1:00`. */
export function parseHours(typed: string): Hours {
  const refusal = (cause: string, hint: string) =>
    new MeshError('bad_time', `the hours "${typed}" ${cause}`, hint)
  const sides = plain(typed).split(/ ?(?:-|\.{2,3}|to|until) ?/)
  const [from, to] = sides.map(readClock)
  if (!from || !to || sides.length > 2)
    throw refusal('are not two times of day', 'Write them like 18-21, 18:30-21:00 or 6pm-9pm.')
  if (isAmbiguous(from, to))
    throw refusal(
      'could be in the morning or in the evening',
      'Add am or pm (6-9pm), or use the 24-hour clock with two digits (06-09, 18-21).',
    )
  // One am or pm serves both sides: the other is the nearest that fits, so 11-1pm begins in the morning.
  if (from.form === 'open' && to.form === 'twelve') {
    const lengthMs = untilMs(from, to, HALF_DAY_MS)
    const fromMs = (to.ms - lengthMs + DAY_MS) % DAY_MS
    return { fromMs, toMs: fromMs + lengthMs }
  }
  const roundMs = from.form === 'twelve' && to.form === 'open' ? HALF_DAY_MS : DAY_MS
  const lengthMs = untilMs(from, to, roundMs)
  const toMs = from.ms + lengthMs
  if (from.ms === DAY_MS || (toMs > DAY_MS && (lengthMs > LONGEST_NIGHT_MS || toMs > DAY_MS + HALF_DAY_MS)))
    throw refusal(
      'do not end after they begin',
      'Put the earlier time first. Hours may run past midnight (22-02), and a whole day is 0-24.',
    )
  return { fromMs: from.ms, toMs }
}
