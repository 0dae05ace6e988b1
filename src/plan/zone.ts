import { MeshError } from '../errors.ts'
import { DAY_MS } from '../limits.ts'
import { midnightOf, sinceMidnightMs, type Offsets } from './wall-time.ts'

const AREAS = ['Europe', 'America', 'Asia', 'Africa', 'Australia', 'Pacific', 'Atlantic', 'Indian']

/** Intl takes these, but reads BST as Bangladesh and EST as a zone without summer time. */
const isAbbreviation = (name: string) => /^(?!GMT|CET)[a-z]{1,3}T$/i.test(name)

/** The name as the zone database spells it, if it is one of its names. */
export function knownZone(name: string): string | undefined {
  if (!/^[a-z][\w+/-]{1,63}$/i.test(name) || isAbbreviation(name)) return undefined
  try {
    const { timeZone } = new Intl.DateTimeFormat('en-US', { timeZone: name }).resolvedOptions()
    if (timeZone === 'UTC' || timeZone.toLowerCase() === name.toLowerCase()) return timeZone
    // Intl may answer with a former name, such as Calcutta for Kolkata.
    return name.replace(/[a-z]+/gi, (word) =>
      word.length < 4 && word === name.split('/')[0]
        ? word.toUpperCase()
        : word.charAt(0).toUpperCase() + word.slice(1).toLowerCase(),
    )
  } catch {
    return undefined
  }
}

export function localZone(): string {
  // A TZ that Intl cannot name leaves this undefined, or Etc/Unknown.
  const { timeZone = '' } = new Intl.DateTimeFormat().resolvedOptions() as { timeZone?: string }
  const zone = knownZone(timeZone)
  if (zone) return zone
  // POSIX has these mean UTC. A browser has no `process`.
  if (typeof process === 'object' && /^((UTC|GMT)0)?$/.test(process.env.TZ ?? 'unset')) return 'UTC'
  throw new MeshError(
    'bad_time',
    "this machine's time zone has no name",
    'Set TZ to a zone such as Europe/Berlin.',
  )
}

/** Reads `europe/berlin`, `New York` or `UTC+2`. */
export function parseZone(typed: string): string {
  const name = typed
    .normalize('NFKD')
    .replace(/\p{M}/gu, '')
    .trim()
    .replace(/\s+/g, '_')
    // The database counts these the other way round.
    .replace(
      /^(?:UTC|GMT)?_?([+-])0?(\d\d?)(?::?00)?$/i,
      (_, sign: string, hours: string) => `Etc/GMT${sign === '+' ? '-' : '+'}${Number(hours)}`,
    )
  for (const spelling of [name, ...AREAS.map((area) => `${area}/${name}`)]) {
    const zone = knownZone(spelling)
    if (zone) return zone
  }
  throw new MeshError(
    'bad_time',
    isAbbreviation(name)
      ? `"${typed}" is an abbreviation, which does not tell one time zone from another`
      : `"${typed}" is not a known time zone`,
    'Name the zone by its city, such as Europe/Berlin, America/Chicago or Tokyo.',
  )
}

const zones = new Map<string, Offsets>()

export function offsetsOf(zone: string): Offsets {
  const offsets = zones.get(zone) ?? askedOnceADay(askIntl(zone))
  zones.set(zone, offsets)
  return offsets
}

function askIntl(timeZone: string): Offsets {
  const format = new Intl.DateTimeFormat('en-US', { timeZone, timeZoneName: 'longOffset' })
  return (timeMs) => {
    const [, sign, hours = 0, minutes = 0, seconds = 0] =
      /GMT(\D)(\d\d):(\d\d)(?::(\d\d))?/.exec(format.format(timeMs)) ?? []
    const offsetMs = sinceMidnightMs(Number(hours), Number(minutes), Number(seconds))
    return sign === '+' ? offsetMs : 0 - offsetMs
  }
}

/** Asking is slow, and a day that ends with the offset that it began with had no other. */
export function askedOnceADay(ask: Offsets): Offsets {
  const atMidnight = new Map<number, number>()
  const at = (midnightMs: number) => {
    const offsetMs = atMidnight.get(midnightMs) ?? ask(midnightMs)
    atMidnight.set(midnightMs, offsetMs)
    return offsetMs
  }
  return (timeMs) => {
    const midnightMs = midnightOf(timeMs)
    return at(midnightMs) === at(midnightMs + DAY_MS) ? at(midnightMs) : ask(timeMs)
  }
}
