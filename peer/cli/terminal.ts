import { writeSync } from 'node:fs'
import { inWords } from '../../src/duration.ts'
import { exitCodeOf, type MeshError } from '../../src/errors.ts'

/** Controls, line breaks and the marks that turn text around. */
// oxlint-disable-next-line no-control-regex
const UNSAFE = /[\x00-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]/g
// oxlint-disable-next-line no-control-regex
const STYLE = /\x1b\[\d+m/g
const WIDE =
  /[\u1100-\u115f\u2e80-\ua4cf\uac00-\ud7a3\uf900-\ufaff\ufe30-\ufe6f\uff00-\uff60\u{1f300}-\u{1faff}\u{20000}-\u{3fffd}]/u

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Anyone's text as one harmless line. */
export const safe = (text: string) =>
  text.replace(UNSAFE, (character) =>
    character === '\n' ? '\\n' : character === '\t' ? ' ' : escaped(character),
  )

/** Anyone's text with its lines kept, behind a bar so that none can pass for ours. */
export const quoted = (text: string, indent = '  ') =>
  text
    .trimEnd()
    .split(/\r?\n/)
    .map((line) => `${indent}${dim('│')} ${safe(line)}`)

/** The start of anyone's text, for a table. */
export function excerpt(text: string, length = 60): string {
  const whole = text.trim().replace(/\s+/g, ' ')
  return safe(
    whole.length > length ? `${whole.slice(0, length - 1).replace(/[\ud800-\udbff]$/, '')}…` : whole,
  )
}

export const jsonLine = (value: unknown) => `${JSON.stringify(value).replace(UNSAFE, escaped)}\n`

const isColoured = () =>
  process.env.FORCE_COLOR
    ? process.env.FORCE_COLOR !== '0'
    : process.stdout.isTTY && !process.env.NO_COLOR && process.env.TERM !== 'dumb'
const style = (on: number, off: number) => (text: string) =>
  text && isColoured() ? `\x1b[${on}m${text}\x1b[${off}m` : text

export const bold = style(1, 22)
export const dim = style(2, 22)
export const red = style(31, 39)
export const green = style(32, 39)
export const yellow = style(33, 39)
export const blue = style(34, 39)
export const cyan = style(36, 39)

function widthOf(cell: string): number {
  const plain = cell.replace(STYLE, '')
  if (/^[ -~]*$/.test(plain)) return plain.length
  return Array.from(plain.replace(/\p{M}/gu, '')).reduce(
    (width, character) => width + (WIDE.test(character) ? 2 : 1),
    0,
  )
}

export const padded = (cell: string, width: number) => cell + ' '.repeat(Math.max(0, width - widthOf(cell)))

/** Aligned columns, leaving out those that are empty throughout. The cells must be safe already. */
export function table(rows: readonly (readonly string[])[], header?: readonly string[]): string[] {
  const used = (rows[0] ?? []).map((_, column) => column).filter((column) => rows.some((row) => row[column]))
  const all = header && rows.length > 0 ? [header.map(dim), ...rows] : rows
  const widths = used.map((column) =>
    all.reduce((width, row) => Math.max(width, widthOf(row[column] ?? '')), 0),
  )
  return all.map((row) =>
    used
      .map((column, at) => padded(row[column] ?? '', widths[at] ?? 0))
      .join('  ')
      .trimEnd(),
  )
}

/** Labelled values, leaving out those that are absent. */
export const facts = (pairs: readonly (readonly [string, string | null | undefined | false])[]) =>
  table(pairs.flatMap(([label, value]) => (value ? [[dim(label), value]] : [])))

export const indented = (lines: readonly string[]) => lines.map((line) => `  ${line}`)

export const provisional = (settled: boolean | undefined) => (settled === false ? yellow('provisional') : '')

/** A sentence about something written, which always says when that is not final. */
export const told = (sentence: string, settled: boolean | undefined) =>
  settled === false ? `${sentence} (${provisional(settled)})` : sentence

export function relative(time: string): string {
  const aheadMs = Date.parse(time) - Date.now()
  if (Math.abs(aheadMs) < 1000) return aheadMs > 0 ? 'in under a second' : 'just now'
  const span = inWords(Math.round(Math.abs(aheadMs) / 1000) * 1000)
  return aheadMs > 0 ? `in ${span}` : `${span} ago`
}

/** In the viewer's zone. */
export function clock(time: string): string {
  const date = new Date(time)
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000)
    .toISOString()
    .slice(0, 19)
    .replace('T', ' ')
}

export { counted } from '../wording.ts'

/** Resolves when the text has been taken, so that a slow reader slows the writer. */
export const print = (text: string | Uint8Array) =>
  new Promise<void>((resolve) => process.stdout.write(text, () => resolve()))

export const printLines = (lines: readonly string[]) => print(lines.map((line) => `${line}\n`).join(''))

/** The exit code for what is recorded and in force here, but not settled. */
export const UNSETTLED = 3

/** Shows a failure, and gives the exit code for it. */
export async function report(error: MeshError, json: boolean): Promise<number> {
  if (json) await print(jsonLine({ ok: false, error }))
  else
    writeSync(
      2,
      `${process.stderr.isTTY ? red(error.code) : error.code}: ${safe(error.message)}\n${safe(error.hint)}\n`,
    )
  return exitCodeOf(error.code)
}

/** A titled part of a screen, left out when it has no lines. */
export const section = (title: string, lines: readonly string[], footnote?: string) =>
  lines.length === 0 ? [] : ['', bold(title), ...indented([...lines, ...(footnote ? [dim(footnote)] : [])])]
