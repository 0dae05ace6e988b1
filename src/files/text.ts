import { isUtf8 } from 'node:buffer'
import { diffArrays } from 'diff'
import { diff3Merge } from 'node-diff3'
import { mergeForms } from './text-form.ts'

/** Bounds on the work of a comparison. They count steps and not time, so that every peer gives up alike. */
const MAX_MATCHES = 4_000_000
const MAX_CHANGED_LINES = 2000

/** Text that comes back as the same bytes, byte-order mark and all. */
export const textOf = (bytes: Buffer) => (isUtf8(bytes) && !bytes.includes(0) ? bytes.toString() : undefined)

/** Each with its own line ending. */
const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? []

export interface Side {
  readonly text: string
  readonly label: string
}

export interface Merged {
  readonly text: string
  readonly isClean: boolean
}

/** How many items all the lists share at their start, and then at their end. */
function sharedEnds(first: ArrayLike<string>, ...others: ArrayLike<string>[]): [start: number, end: number] {
  const shortest = Math.min(first.length, ...others.map(({ length }) => length))
  let [start, end] = [0, 0]
  while (start < shortest && others.every((other) => other[start] === first[start])) start++
  while (
    start + end < shortest &&
    others.every((other) => other[other.length - 1 - end] === first[first.length - 1 - end])
  )
    end++
  return [start, end]
}

/** diff3 takes a step for each pair of equal lines. */
function isAffordable(base: readonly string[], side: readonly string[]): boolean {
  const counts = new Map<string, number>()
  for (const line of base) counts.set(line, (counts.get(line) ?? 0) + 1)
  return side.reduce((matches, line) => matches + (counts.get(line) ?? 0), 0) <= MAX_MATCHES
}

/** diff3 takes changes to neighbouring lines for a conflict. Where no line was added or removed, they are not. */
function lineByLine({ a, o, b }: Record<'a' | 'o' | 'b', string[]>): string[] | undefined {
  const lines = o.map((line, at) =>
    a[at] === line || a[at] === b[at] ? b[at] : b[at] === line ? a[at] : undefined,
  )
  return a.length === o.length && b.length === o.length && lines.every((line) => line !== undefined)
    ? lines
    : undefined
}

/** Merges three ways. Where that fails, both sides stay in the text between markers. */
export function mergeTexts(base: string, ours: Side, theirs: Side): Merged {
  const form = mergeForms(base, ours.text, theirs.text)
  const plainLines = (text: string) => linesOf(form.plain(text))
  const whole = [plainLines(ours.text), plainLines(base), plainLines(theirs.text)] as const
  const [start, end] = sharedEnds(...whole)
  const [a = [], o = [], b = []] = whole.map((lines) => lines.slice(start, lines.length - end))
  const regions =
    isAffordable(o, a) && isAffordable(o, b)
      ? diff3Merge(a, o, b)
      : [{ ok: undefined, conflict: { a, o, b } }]

  let isClean = true
  const middle = regions.map(({ ok, conflict }) => {
    const lines = conflict ? lineByLine(conflict) : ok
    if (lines || !conflict) return lines?.join('')
    isClean = false
    return [
      `<<<<<<< ${ours.label}`,
      `${conflict.a.join('')}=======`,
      `${conflict.b.join('')}>>>>>>> ${theirs.label}`,
      '',
    ].join(form.ending)
  })
  const [lines] = whole
  const plain = lines.slice(0, start).join('') + middle.join('') + lines.slice(lines.length - end).join('')
  return {
    text: form.dressed(plain, plain.endsWith(`>>>>>>> ${theirs.label}${form.ending}`) && !isClean),
    isClean,
  }
}

export type Edit = { retain: number } | { delete: number } | { insert: string }

const isInsidePair = (text: string, at: number) => /[\udc00-\udfff]/.test(text[at] ?? '')

/** Small edits that turn one text into another, as a Yjs delta. */
export function editsBetween(before: string, after: string): Edit[] {
  const changes = diffArrays(linesOf(before), linesOf(after), { maxEditLength: MAX_CHANGED_LINES })
  const edits: Edit[] = []
  const replace = (old: string, fresh: string) => {
    let [start, end] = sharedEnds(old, fresh)
    // Yjs would mend half of a surrogate pair with a replacement character.
    if (isInsidePair(old, start) || isInsidePair(fresh, start)) start--
    if (end > 0 && isInsidePair(old, old.length - end)) end--
    edits.push(
      { retain: start },
      { delete: old.length - start - end },
      { insert: fresh.slice(start, fresh.length - end) },
      { retain: end },
    )
  }
  let removed = changes ? '' : before
  for (const change of changes ?? [{ added: true, removed: false, value: [after] }]) {
    const text = change.value.join('')
    if (change.removed) {
      removed += text
      continue
    }
    replace(removed, change.added ? text : '')
    removed = ''
    if (!change.added) edits.push({ retain: text.length })
  }
  replace(removed, '')
  return edits.filter((edit) => Object.values(edit)[0])
}
