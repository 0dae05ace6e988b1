import { useState } from 'preact/hooks'
import { visible } from '../parts/text.tsx'

const LINES_AT_ONCE = 1000

/** A hunk's header counts its lines, so a removed line that starts with `--` is not taken for a file's header. */
function kindsIn(lines: readonly string[]): string[] {
  let [before, after] = [0, 0]
  return lines.map((line) => {
    if (before <= 0 && after <= 0) {
      const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line)
      if (hunk) [before, after] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)]
      return hunk ? 'hunk' : 'muted'
    }
    if (line.startsWith('\\')) return 'muted'
    if (!line.startsWith('+')) before--
    if (!line.startsWith('-')) after--
    return line.startsWith('+') ? 'added' : line.startsWith('-') ? 'removed' : ''
  })
}

/** Anyone's text or unified diff, line by line. */
export function Lines({ text, isDiff }: { text: string; isDiff: boolean }) {
  const [most, setMost] = useState(LINES_AT_ONCE)
  const all = text.replace(/\r?\n$/, '').split(/\r?\n/)
  const shown = all.slice(0, most)
  const kinds = isDiff ? kindsIn(shown) : []
  return (
    <div class="lines">
      {shown.map((line, at) => (
        <div class={kinds[at]}>{visible(line)}</div>
      ))}
      {all.length > most && (
        <button onClick={() => setMost(2 * most)}>Show more of {all.length.toLocaleString()} lines</button>
      )}
    </div>
  )
}
