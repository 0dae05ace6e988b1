import { EditorSelection, EditorState, type Extension, type Text } from '@codemirror/state'
import { Decoration, EditorView, highlightSpecialChars, MatchDecorator, ViewPlugin } from '@codemirror/view'

/** The editor's own list, less the carriage return that ends a line. */
// oxlint-disable-next-line no-control-regex
const UNSEEN = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u200b\u2028-\u202e\u2066-\u2069\ufeff]|\r(?!$)/g

const usesCrlf = (text: Text) => text.lines > 1 && text.line(1).text.endsWith('\r')
const isWithinCrlf = (text: Text, at: number) => at > 0 && text.sliceString(at - 1, at + 1) === '\r\n'

const returns = new MatchDecorator({ regexp: /\r$/g, decoration: Decoration.replace({}) })
const hiddenReturns = ViewPlugin.define(
  (view) => ({
    decorations: returns.createDeco(view),
    update(update) {
      this.decorations = returns.updateDeco(update, this.decorations)
    },
  }),
  { decorations: (plugin) => plugin.decorations },
)

/** New lines end as the file's first does, and a deletion takes both halves of a line's end or neither. */
const wholeLineEnds = EditorState.transactionFilter.of((change) => {
  const { doc } = change.startState
  if (!change.isUserEvent('input') && !change.isUserEvent('delete')) return change
  const ending = usesCrlf(doc) ? '\r\n' : '\n'
  const changes: { from: number; to: number; insert: string }[] = []
  let isMended = false
  change.changes.iterChanges((from, to, _from, _to, inserted) => {
    const typed = inserted.toString()
    const mended = {
      from: isWithinCrlf(doc, from) ? from - 1 : from,
      to: isWithinCrlf(doc, to) ? (to === from ? to - 1 : to + (to === from + 1 && !typed ? 1 : -1)) : to,
      insert: typed.replace(/\r?\n/g, ending),
    }
    isMended ||= mended.from !== from || mended.to !== to || mended.insert !== typed
    changes.push(mended)
  })
  if (!isMended) return change
  const set = change.startState.changes(changes)
  const anchor = set.mapPos(changes.at(-1)?.to ?? 0, 1)
  return { changes: set, selection: { anchor }, scrollIntoView: true, userEvent: 'input' }
})

/** The cursor steps over a line's end as over one character. */
const outsideLineEnds = EditorState.transactionFilter.of((change) => {
  const { selection, newDoc, startState } = change
  if (!selection || !isWithinCrlf(newDoc, selection.main.head)) return change
  const { anchor, head, empty } = selection.main
  const moved = startState.selection.main.head === head - 1 && selection.main.assoc < 0 ? head + 1 : head - 1
  return [change, { selection: EditorSelection.single(empty ? moved : anchor, moved), sequential: true }]
})

/**
 * Keeps every character of the file. The editor would drop the carriage returns of a file saved on Windows, and from
 * there on its positions would not be those of the shared text.
 */
export const exactText: Extension = [
  EditorState.lineSeparator.of('\n'),
  EditorView.perLineTextDirection.of(true),
  highlightSpecialChars({ specialChars: UNSEEN }),
  hiddenReturns,
  outsideLineEnds,
  wholeLineEnds,
]
