import { EditorState, type Extension, type Text } from '@codemirror/state'
import {
  Decoration,
  EditorView,
  highlightSpecialChars,
  keymap,
  MatchDecorator,
  ViewPlugin,
  type Command,
} from '@codemirror/view'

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

/** New lines end as the file's first does, and no change parts the halves of a line's end. */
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
      to: isWithinCrlf(doc, to) ? to - 1 : to,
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
const atomicLineEnds = EditorView.atomicRanges.of(({ state: { doc, selection } }) => {
  const { from, to } = doc.lineAt(selection.main.head)
  const ends = [from - 1, to].filter((at) => isWithinCrlf(doc, at))
  return Decoration.set(ends.map((at) => Decoration.mark({}).range(at - 1, at + 1)))
})

const outsideLineEnds = EditorState.transactionFilter.of((change) => {
  const { selection, newDoc } = change
  if (!selection || !isWithinCrlf(newDoc, selection.main.head)) return change
  const { anchor, head, empty } = selection.main
  return [change, { selection: { anchor: empty ? head - 1 : anchor, head: head - 1 }, sequential: true }]
})

/** The editor's own takes a byte order mark for indentation, and a carriage return for a blank to trim. */
const newLine: Command = (view) => {
  const { state } = view
  const { from } = state.selection.main
  const indentation = /^[ \t]*/.exec(state.sliceDoc(state.doc.lineAt(from).from, from))?.[0]
  const typed = state.replaceSelection(`\n${indentation}`)
  if (!state.readOnly) view.dispatch(typed, { scrollIntoView: true, userEvent: 'input' })
  return true
}

/**
 * Keeps every character of the file. The editor would drop the carriage returns of a file saved on Windows, and from
 * there on its positions would not be those of the shared text.
 */
export const exactText: Extension = [
  EditorState.lineSeparator.of('\n'),
  highlightSpecialChars({ specialChars: UNSEEN }),
  hiddenReturns,
  keymap.of([{ key: 'Enter', run: newLine, shift: newLine }]),
  atomicLineEnds,
  outsideLineEnds,
  wholeLineEnds,
]
