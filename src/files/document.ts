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
 * Edits a document until it reads as `text`. Peers that make one change to the same state for the same `cause` make
 * the very same operations for it, whatever else they change, so it is not doubled when their documents meet.
 */
export function editTo(document: Y.Doc, text: string, cause: string): void {
  const changes: { at: number; removed: number; inserted: string }[] = []
  let at = 0
  for (const edit of editsBetween(textIn(document), text)) {
    if ('retain' in edit) {
      at += edit.retain
      continue
    }
    let change = changes.at(-1)
    if (!change || change.at + change.removed !== at)
      changes.push((change = { at, removed: 0, inserted: '' }))
    if ('insert' in edit) change.inserted += edit.insert
    else [change.removed, at] = [change.removed + edit.delete, at + edit.delete]
  }

  const { clientID } = document
  const [shared, seed] = [document.getText(TEXT_NAME), sha256(cause)]
  // From the end, so that each change's place is the one that it has in the old text.
  for (const change of changes.reverse()) {
    document.clientID = parseInt(sha256(JSON.stringify([seed, change])).slice(0, 12), 16)
    shared.delete(change.at, change.removed)
    shared.insert(change.at, change.inserted)
  }
  document.clientID = clientID
}

export const stateOfDocument = (document: Y.Doc) => Y.encodeStateAsUpdate(document)
