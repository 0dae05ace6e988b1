import * as Y from 'yjs'
import { sha256 } from '../log/crypto.ts'
import { editsBetween } from './text.ts'

/** The name of the shared text in a file's Yjs document. */
export const TEXT_NAME = 'content'

export const textIn = (document: Y.Doc) => document.getText(TEXT_NAME).toJSON()

/** For untrusted bytes. Returns whether they were an update. */
export function applyUpdate(document: Y.Doc, update: Uint8Array, origin?: unknown): boolean {
  try {
    Y.applyUpdate(document, update, origin)
    return true
  } catch {
    return false
  }
}

export function documentFrom(...states: Uint8Array[]): Y.Doc | undefined {
  const document = new Y.Doc()
  return states.every((state) => applyUpdate(document, state)) ? document : undefined
}

/**
 * Edits a document until it reads as `text`. Peers that do this from the same state for the same `cause` make the
 * very same operations, so the text is not doubled when their documents meet.
 */
export function editTo(document: Y.Doc, text: string, cause: string): void {
  const edits = editsBetween(textIn(document), text)
  const { clientID } = document
  document.clientID = parseInt(sha256(JSON.stringify([cause, edits])).slice(0, 12), 16)
  document.getText(TEXT_NAME).applyDelta(edits)
  document.clientID = clientID
}

export const stateOfDocument = (document: Y.Doc) => Y.encodeStateAsUpdate(document)
