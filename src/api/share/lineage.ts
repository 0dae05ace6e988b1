import * as Y from 'yjs'
import { MeshError } from '../../errors.ts'
import { applyUpdate, documentFrom, editTo } from '../../files/document.ts'
import { MAX_DOCUMENT_BYTES, MAX_TEXT_BYTES } from '../../limits.ts'
import type { EntryId } from '../../log/ids.ts'
import type { Version } from '../../room/file-records.ts'
import { textOfVersion } from './reading.ts'
import type { Tree } from './tree.ts'

async function savedState(
  { share }: Tree,
  { document, author, secret, path }: Version,
): Promise<Uint8Array | undefined> {
  const state =
    document && document.size <= MAX_DOCUMENT_BYTES
      ? await share.bytes({ content: document, author, secret, path })
      : undefined
  return state && documentFrom(state) && state
}

/**
 * The Yjs state of a version. One that was saved live has its own. Any other is its predecessors' with the edits
 * that lead to its text, back to the first, so every peer arrives at the same operations whatever it opened when.
 */
export async function stateOf(tree: Tree, head: Version): Promise<Uint8Array> {
  const saved = new Map<EntryId, Uint8Array>()
  const toBuild: { version: Version; parents: EntryId[] }[] = []
  const visited = new Set<EntryId>()
  const visit = async (version: Version): Promise<void> => {
    visited.add(version.id)
    const state = await savedState(tree, version)
    if (state) return void saved.set(version.id, state)
    const isText = (await textOfVersion(tree, version)) !== undefined
    const parents = isText
      ? (tree.written(version.id, head.path)?.replaces ?? []).flatMap(
          (id) => tree.written(id, head.path) ?? [],
        )
      : []
    for (const parent of parents) if (!visited.has(parent.id)) await visit(parent)
    toBuild.push({ version, parents: parents.map(({ id }) => id) })
  }
  await visit(head)

  const uses = new Map<EntryId, number>()
  for (const { parents } of toBuild) for (const id of parents) uses.set(id, (uses.get(id) ?? 0) + 1)
  let previous: { id: EntryId; document: Y.Doc } | undefined
  for (const { version, parents } of toBuild) {
    // Along a line of versions one document is carried on, rather than encoded and decoded at each step.
    const carried =
      previous && parents.includes(previous.id) && uses.get(previous.id) === 1 ? previous : undefined
    if (previous && !carried) saved.set(previous.id, Y.encodeStateAsUpdate(previous.document))
    const document = carried?.document ?? new Y.Doc()
    for (const state of parents.flatMap((id) => saved.get(id) ?? [])) applyUpdate(document, state)
    const text = await textOfVersion(tree, version)
    if (text === undefined && version === head) {
      throw new MeshError(
        'not_text',
        `it is not UTF-8 text of at most ${MAX_TEXT_BYTES / 2 ** 20} MiB, so it cannot be edited live`,
        'Change it with `mesh fs get` and `mesh fs put`.',
      )
    }
    // The same change to the same versions is one change, whoever wrote it.
    editTo(document, text ?? '', parents.toSorted().join())
    previous = { id: version.id, document }
  }
  return previous ? Y.encodeStateAsUpdate(previous.document) : (saved.get(head.id) as Uint8Array)
}
