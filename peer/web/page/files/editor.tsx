import { defaultKeymap } from '@codemirror/commands'
import { Compartment, EditorState, StateField, type Text, type Transaction } from '@codemirror/state'
import { EditorView, highlightActiveLine, keymap, lineNumbers, placeholder } from '@codemirror/view'
import { useLayoutEffect, useRef, useState } from 'preact/hooks'
import { yCollab, yUndoManagerKeymap } from 'y-codemirror.next'
import { WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'
import { MAX_TEXT_BYTES } from '../../../../src/limits.ts'
import { EDITOR_PATH, offering } from '../../protocol.ts'
import { socketOrigin } from '../connection.ts'
import { useLive, useSession } from '../live.ts'
import { Empty, Pending, toast } from '../parts/notices.tsx'
import { Person } from '../parts/text.tsx'
import { othersIn, sharedCursors } from './cursors.ts'
import { exactText } from './exact-text.ts'

export function Editor({ me, path }: { me: string; path: string }) {
  const { data: latest, error } = useLive('page.text', { path })
  // A version whose content is still on its way must not close the editor under someone's hands.
  const opened = useRef(latest)
  const data = (opened.current = error?.code === 'content_missing' ? opened.current : latest)
  if (error?.code === 'not_text')
    return (
      <Empty icon="file" title="This file is not text">
        Download it to open it in another program.
      </Empty>
    )
  return data ? <SharedText me={me} {...data} /> : <Pending error={error} />
}

const bytesIn = (text: Text) => new TextEncoder().encode(text.toString()).length

/** Counted change by change, so that a keystroke does not cost the whole text. */
const withinLimit = StateField.define<number>({
  create: ({ doc }) => bytesIn(doc),
  update: (bytes, change) => bytes + growthOf(change),
  provide: (field) =>
    EditorState.changeFilter.of((change) => {
      const growth = change.isUserEvent('input') ? growthOf(change) : 0
      if (growth <= 0 || change.startState.field(field) + growth <= MAX_TEXT_BYTES) return true
      toast(`A shared text holds at most ${MAX_TEXT_BYTES / 2 ** 20} MiB`)
      return false
    }),
})

function growthOf({ changes, startState }: Transaction): number {
  let growth = 0
  changes.iterChanges((from, to, _from, _to, inserted) => {
    growth += bytesIn(inserted) - bytesIn(startState.doc.slice(from, to))
  })
  return growth
}

function SharedText({
  me,
  path,
  text,
  readOnly,
}: {
  me: string
  path: string
  text: string
  readOnly: boolean
}) {
  const { connection, room = '' } = useSession()
  const parent = useRef<HTMLDivElement>(null)
  const setWritable = useRef<(isWritable: boolean) => void>(undefined)
  const [isSynced, setSynced] = useState(false)
  const [others, setOthers] = useState<string[]>([])

  useLayoutEffect(() => {
    const shared = new Y.Doc()
    const provider = new WebsocketProvider(socketOrigin, EDITOR_PATH.slice(1), shared, {
      params: { room, path },
      protocols: offering(connection.token),
      // Tabs would otherwise pass edits among themselves, past grants and locks.
      disableBc: true,
    })
    const { awareness } = provider
    awareness.setLocalStateField('user', { name: me })
    awareness.on('change', () => setOthers([...new Set(othersIn(awareness).map(({ name }) => name))]))
    provider.on('sync', setSynced)

    const writable = new Compartment()
    const view = new EditorView({
      parent: parent.current ?? undefined,
      extensions: [
        EditorView.cspNonce.of(document.querySelector<HTMLElement>('link[nonce]')?.nonce ?? ''),
        EditorView.contentAttributes.of({ 'aria-label': 'Shared text' }),
        EditorView.lineWrapping,
        writable.of(EditorState.readOnly.of(true)),
        withinLimit,
        exactText,
        lineNumbers(),
        highlightActiveLine(),
        placeholder('Nothing here yet'),
        keymap.of([...yUndoManagerKeymap.map(unlessReadOnly), ...defaultKeymap]),
        yCollab(shared.getText(text), null),
        sharedCursors(shared.getText(text), awareness),
      ],
    })
    setWritable.current = (isWritable) =>
      view.dispatch({ effects: writable.reconfigure(EditorState.readOnly.of(!isWritable)) })
    return () => {
      view.destroy()
      provider.destroy()
      shared.destroy()
    }
  }, [connection, room, path])

  // What is typed with no daemon to take it would be gone with the tab.
  useLayoutEffect(() => setWritable.current?.(isSynced && !readOnly), [isSynced, readOnly])
  const [tone, standing] = !isSynced
    ? ['warn', 'Connecting…']
    : readOnly
      ? ['plain', 'Read only: a lock or a grant keeps you from writing']
      : ['good', 'Live: saved as you type']
  return (
    <div class="editor">
      <div ref={parent} />
      <footer class="row">
        <span class={`light ${tone}`}>{standing}</span>
        <span class="aside row">
          {others.map((name) => (
            <Person key={name} name={name} />
          ))}
        </span>
      </footer>
    </div>
  )
}

function unlessReadOnly(binding: (typeof yUndoManagerKeymap)[number]): typeof binding {
  return { ...binding, run: (view) => view.state.readOnly || (binding.run?.(view) ?? false) }
}
