const MARK = '\ufeff'

/** How a text was saved, which an editor may change throughout without anyone having meant to. */
interface Form {
  readonly mark: string
  /** Absent in a text of one line. */
  readonly newline?: string
  readonly isEnded: boolean
}

const formOf = (text: string): Form => ({
  mark: text.startsWith(MARK) ? MARK : '',
  newline: /\r?\n/.exec(text)?.[0],
  isEnded: text === '' || text === MARK || text.endsWith('\n'),
})

const isMixed = (text: string) => text.includes('\r\n') && /(?<!\r)\n/.test(text)

const changed = <T>(base: T, ours: T, theirs: T) => (ours === base ? theirs : ours)

/**
 * Merges the forms of three texts apart from their lines. `plain` gives a text in the one form in which lines are
 * compared, and `dressed` puts the result into the merged form. Where a text mixes line endings, they count as content.
 */
export function mergeForms(...texts: [base: string, ours: string, theirs: string]) {
  const [base, ours, theirs] = [formOf(texts[0]), formOf(texts[1]), formOf(texts[2])]
  const isUniform = !texts.some(isMixed)
  const before = base.newline ?? theirs.newline ?? ours.newline ?? '\n'
  const newline = changed(before, ours.newline ?? before, theirs.newline ?? before)
  const ending = isUniform ? '\n' : newline
  return {
    /** What ends a line that is added to plain text. */
    ending,
    plain(text: string): string {
      const { mark, isEnded } = formOf(text)
      const lines = text.slice(mark.length)
      return (isUniform ? lines.replaceAll('\r\n', '\n') : lines) + (isEnded ? '' : ending)
    },
    dressed(plain: string, endsInMarker: boolean): string {
      const isEnded = endsInMarker || changed(base.isEnded, ours.isEnded, theirs.isEnded)
      const lines = isEnded || !plain.endsWith(ending) ? plain : plain.slice(0, -ending.length)
      return (
        changed(base.mark, ours.mark, theirs.mark) + (isUniform ? lines.replaceAll('\n', newline) : lines)
      )
    },
  }
}
