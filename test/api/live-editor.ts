import { expect, onTestFinished } from 'vitest'
import { WebSocket } from 'ws'
import { WebsocketProvider } from 'y-websocket'
import * as Y from 'yjs'
import { eventually, type Peer } from '../peer/stage.ts'

/** A stock y-websocket client on a file, once it has the text. */
export async function editorOn(peer: Peer, path: string) {
  const { url, doc, text, readOnly } = await peer.call('fs.live', { path })
  const document = new Y.Doc()
  const provider = new WebsocketProvider(url, doc, document, {
    disableBc: true,
    WebSocketPolyfill: WebSocket as never,
    maxBackoffTime: 100,
  })
  const close = () => {
    provider.destroy()
    document.destroy()
  }
  onTestFinished(close)
  await eventually(() => expect(provider.synced).toBe(true))
  const shared = document.getText(text)
  return {
    provider,
    readOnly,
    close,
    type: (typed: string, at = shared.length) => shared.insert(at, typed),
    get text() {
      return shared.toJSON()
    },
    get cursors() {
      return [...provider.awareness.getStates().values()].flatMap(({ name }) => (name ? [String(name)] : []))
    },
  }
}

export const allShow = (text: string, ...editors: { text: string }[]) =>
  eventually(() => expect(editors.map((editor) => editor.text)).toEqual(editors.map(() => text)))
