/** What is wrong with a calendar, or with one thing in it. */
export class Unreadable extends Error {}

export interface Property {
  readonly name: string
  /** As written, each with its semicolon. */
  readonly parameters: string
  readonly value: string
}

export interface Component {
  readonly name: string
  readonly line: number
  readonly properties: Property[]
  readonly children: Component[]
  /** A line that is no property, where it may have been part of a time. */
  brokenLine?: number
}

const TIMES = new Set(
  'DTSTART DTEND DURATION RRULE RDATE EXDATE EXRULE RECURRENCE-ID FREEBUSY TZOFFSETFROM TZOFFSETTO'.split(
    ' ',
  ),
)
/** The rest, which is most of a file, is not kept. */
const KEPT = new Set([
  ...TIMES,
  ...'BEGIN END VERSION CALSCALE METHOD TZID UID SEQUENCE SUMMARY STATUS TRANSP ATTENDEE'.split(' '),
  'X-WR-TIMEZONE',
  'X-WR-CALNAME',
  'X-MICROSOFT-CDO-BUSYSTATUS',
])

const [TAB, LF, CR, SPACE] = [9, 10, 13, 32]

/** Unfolds before it decodes, since a fold may fall inside a character (RFC 5545, 3.1). Leaves out empty lines. */
function unfold(bytes: Uint8Array): { lines: string[]; numbers: number[] } {
  const joined = new Uint8Array(bytes.length)
  const numbers = [1]
  let length = 0
  let number = 1
  let lineEnded = false
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0
    if (byte === LF || byte === CR) {
      if (byte === LF || bytes[at + 1] !== LF) number++
      lineEnded = true
      continue
    }
    if (lineEnded) {
      lineEnded = false
      if (byte === SPACE || byte === TAB) continue
      joined[length++] = LF
      numbers.push(number)
    }
    joined[length++] = byte
  }
  return { lines: new TextDecoder().decode(joined.subarray(0, length)).split('\n'), numbers }
}

function valueStart(name: string, line: string): number {
  // No time has a colon, but some programs leave one unquoted in a zone's name.
  if (TIMES.has(name) && line.includes('(')) return line.lastIndexOf(':') + 1
  let quoted = false
  for (let at = name.length; at < line.length; at++) {
    if (line[at] === '"') quoted = !quoted
    else if (line[at] === ':' && !quoted) return at + 1
  }
  return 0
}

/** The VCALENDARs of a file. Text around them is passed over. */
export function readComponents(bytes: Uint8Array): Component[] {
  const file: Component = { name: '', line: 0, properties: [], children: [] }
  const enclosing: Component[] = []
  let open = file
  let afterTime = false
  const { lines, numbers } = unfold(bytes)
  for (const [at, untrimmed] of lines.entries()) {
    const text = untrimmed.trim()
    const line = numbers[at] ?? 0
    const name = /^[\w-]*/.exec(text)?.[0].toUpperCase() ?? ''
    const isNamed = /^[a-z]/i.test(name) && (text[name.length] === ':' || text[name.length] === ';')
    const start = isNamed && KEPT.has(name) ? valueStart(name, text) : 0
    if (start === 0 && text !== '' && (TIMES.has(name) || (afterTime && !isNamed))) open.brokenLine ??= line
    afterTime = TIMES.has(name)
    // Otherwise a calendar whose events are indented would pass for an empty one.
    if (open.name === 'VCALENDAR' && /.BEGIN:V(EVENT|FREEBUSY)/i.test(text))
      throw new Unreadable(`an event is indented, which makes it part of line ${line}`)
    if (start === 0) continue

    const value = text.slice(start).trim()
    if (name === 'BEGIN') {
      const child = { name: value.toUpperCase(), line, properties: [], children: [] }
      if (open === file && child.name !== 'VCALENDAR')
        throw new Unreadable(`line ${line} begins a ${child.name} outside any VCALENDAR`)
      if (child.name === 'VCALENDAR' ? open !== file : child.name === 'VEVENT' && open.name !== 'VCALENDAR')
        throw new Unreadable(`the ${open.name} that begins on line ${open.line} has no end`)
      open.children.push(child)
      enclosing.push(open)
      open = child
    } else if (name === 'END') {
      if (value.toUpperCase() !== open.name)
        throw new Unreadable(`line ${line} has END:${value} where ${open.name || 'nothing'} is open`)
      open = enclosing.pop() ?? file
    } else open.properties.push({ name, parameters: text.slice(name.length, start - 1), value })
  }
  if (open !== file)
    throw new Unreadable(`it is cut short: the ${open.name} that begins on line ${open.line} has no end`)
  return file.children
}

export const all = ({ properties }: Component, name: string) =>
  properties.filter((property) => property.name === name && property.value !== '')

export const first = ({ properties }: Component, name: string) =>
  properties.find((property) => property.name === name)

/** For values that are names, in which case does not count. */
export const word = (component: Component, name: string) => first(component, name)?.value.toUpperCase()

export function only(component: Component, name: string): Property | undefined {
  const [one, ...others] = all(component, name)
  if (others.some(({ value, parameters }) => value !== one?.value || parameters !== one.parameters))
    throw new Unreadable(`it has more than one ${name}`)
  return one
}

export function parameter({ parameters }: Property, name: string): string | undefined {
  for (const [, key, value] of parameters.matchAll(/;\s*([\w-]+)=((?:"[^"]*"|[^";])*)/g)) {
    if (key?.toUpperCase() === name) return value?.replaceAll('"', '').trim()
  }
  return undefined
}

export const unescaped = (text: string) =>
  text.replace(/\\(.)/g, (_, letter: string) => (letter.toLowerCase() === 'n' ? ' ' : letter))

export function checkWhole({ brokenLine }: Component): void {
  if (brokenLine !== undefined) throw new Unreadable(`line ${brokenLine} is damaged`)
}
