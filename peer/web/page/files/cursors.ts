import type { Extension } from '@codemirror/state'
import { Decoration, ViewPlugin, WidgetType, type EditorView, type ViewUpdate } from '@codemirror/view'
import type { Awareness } from 'y-protocols/awareness'
import * as Y from 'yjs'
import { MAX_NAME_LENGTH } from '../../../../src/limits.ts'
import { hueOf, visible } from '../parts/text.tsx'

/** As y-codemirror writes it. It comes from other peers, so any of it may be missing or of another type. */
interface Presence {
  readonly user?: { readonly name?: unknown }
  readonly cursor?: { readonly anchor?: unknown; readonly head?: unknown }
}

export function othersIn(awareness: Awareness) {
  return [...(awareness.getStates() as Map<number, Presence>)]
    .filter(([client]) => client !== awareness.clientID)
    .map(([, { user, cursor }]) => ({
      name: typeof user?.name === 'string' ? user.name.slice(0, MAX_NAME_LENGTH) : 'someone',
      cursor,
    }))
}

class Caret extends WidgetType {
  constructor(private readonly name: string) {
    super()
  }

  override eq({ name }: Caret): boolean {
    return name === this.name
  }

  toDOM(): HTMLElement {
    const caret = Object.assign(document.createElement('span'), { className: `caret ${hueOf(this.name)}` })
    caret.dataset.name = visible(this.name)
    return caret
  }
}

function indexOf(text: Y.Text, position: unknown): number | undefined {
  try {
    const relative = Y.createRelativePositionFromJSON(position)
    const found = Y.createAbsolutePositionFromRelativePosition(relative, text.doc as Y.Doc)
    return found?.type === text ? found.index : undefined
  } catch {
    return undefined
  }
}

/** Shows the others' cursors and tells them ours. y-codemirror's own would put a peer's text into a style. */
export function sharedCursors(text: Y.Text, awareness: Awareness): Extension {
  const draw = ({ state }: EditorView) =>
    Decoration.set(
      othersIn(awareness).flatMap(({ name, cursor }) => {
        const [anchor, head] = [indexOf(text, cursor?.anchor), indexOf(text, cursor?.head)]
        if (anchor === undefined || head === undefined || Math.max(anchor, head) > state.doc.length) return []
        const caret = Decoration.widget({ widget: new Caret(name), side: 1 }).range(head)
        const selection = Decoration.mark({ class: `selected ${hueOf(name)}` })
        return anchor === head
          ? [caret]
          : [caret, selection.range(Math.min(anchor, head), Math.max(anchor, head))]
      }),
      true,
    )
  const tell = ({ state }: EditorView) => {
    const { anchor, head } = state.selection.main
    const at = (index: number) => Y.createRelativePositionFromTypeIndex(text, index)
    awareness.setLocalStateField('cursor', { anchor: at(anchor), head: at(head) })
  }
  return ViewPlugin.define(
    (view) => {
      const redraw = (_: unknown, origin: unknown) => origin === 'local' || view.dispatch()
      awareness.on('change', redraw)
      return {
        decorations: draw(view),
        update({ selectionSet, focusChanged }: ViewUpdate) {
          if (view.hasFocus && (selectionSet || focusChanged)) tell(view)
          this.decorations = draw(view)
        },
        destroy: () => awareness.off('change', redraw),
      }
    },
    { decorations: (plugin) => plugin.decorations },
  )
}
