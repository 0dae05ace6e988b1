import { contentFrom, piecesOf } from '../../files/content.ts'
import { mergeTexts, textOf } from '../../files/text.ts'
import { MAX_DOCUMENT_BYTES, MAX_TEXT_BYTES } from '../../limits.ts'
import type { EntryId, Hash } from '../../log/ids.ts'
import { fileHistories, type Content, type Version } from '../../room/file-records.ts'
import { nameIn } from '../views/entries.ts'
import type { Found, Tree } from './tree.ts'

/** What a file reads as. Merging is a view: it writes nothing, and comes out the same on every peer. */
export interface Reading {
  readonly state: 'clean' | 'merged' | 'conflict'
  readonly content: Content
  readonly secret?: Hash
  readonly executable: boolean
  /** Sides of a conflict that are not text, and so are not in what `open` gives. */
  readonly others: readonly Version[]
  open(): Promise<Iterable<Uint8Array>>
}

export const readingOf = ({ share }: Tree, version: Version, others: readonly Version[] = []): Reading => ({
  state: others.length > 0 ? 'conflict' : 'clean',
  content: version.content,
  secret: version.secret,
  executable: version.executable,
  others,
  open: () => share.open(version),
})

export async function textOfVersion(
  { share }: Tree,
  version: Version,
  mayFetch = true,
): Promise<string | undefined> {
  return version.content.size <= MAX_TEXT_BYTES ? textOf(await share.bytes(version, mayFetch)) : undefined
}

export const labelOf = (tree: Tree, { author, id }: Version) =>
  `${nameIn(tree.view, author)} ${id.slice(0, 8)}`

/** The latest version that both sides come from. The log has each version after those that it replaces. */
export function commonBase(tree: Tree, ours: readonly Version[], theirs: Version): Version | undefined {
  const sides = [ours, [theirs]].map((versions) => new Set<EntryId>(versions.map(({ id }) => id)))
  for (const id of fileHistories.from(tree.view, theirs.path).toReversed()) {
    const reached = sides.filter((side) => side.has(id))
    const version = reached.length > 0 ? tree.written(id, theirs.path) : undefined
    if (version && reached.length === sides.length) return version
    for (const replaced of version?.replaces ?? []) reached[0]?.add(replaced)
  }
  return undefined
}

/** Without those that another head comes from, as after a write on a void base, and without repeats of one content. */
function distinctHeads(tree: Tree, heads: readonly Version[]): Version[] {
  const isOutdated = (head: Version) =>
    heads.some((other) => other !== head && commonBase(tree, [head], other)?.id === head.id)
  const current = heads.filter((head) => !isOutdated(head))
  return current.filter(
    (head, at) => current.findIndex(({ content }) => content.hash === head.content.hash) === at,
  )
}

async function mergeDocuments(
  { share }: Tree,
  heads: readonly Version[],
  mayFetch: boolean,
): Promise<string | undefined> {
  const states: Uint8Array[] = []
  for (const { document, author, secret, path } of heads) {
    if (!document || document.size > MAX_DOCUMENT_BYTES) return undefined
    states.push(await share.bytes({ content: document, author, secret, path }, mayFetch))
  }
  const { documentFrom, textIn } = await import('../../files/document.ts')
  const document = documentFrom(...states)
  return document && textIn(document)
}

async function mergeLines(tree: Tree, heads: readonly Version[], mayFetch: boolean) {
  let merged: { text: string; isClean: boolean } | undefined
  for (const [at, head] of heads.entries()) {
    const text = await textOfVersion(tree, head, mayFetch)
    if (text === undefined) return undefined
    const earlier = heads.slice(0, at)
    const base = merged && commonBase(tree, earlier, head)
    const baseText = (base && (await textOfVersion(tree, base, mayFetch))) ?? ''
    const label = earlier.map((version) => labelOf(tree, version)).join(', ')
    const next = merged
      ? mergeTexts(baseText, { text: merged.text, label }, { text, label: labelOf(tree, head) })
      : { text, isClean: true }
    merged = { text: next.text, isClean: next.isClean && merged?.isClean !== false }
  }
  return merged
}

export async function read(tree: Tree, found: Found, mayFetch = true): Promise<Reading> {
  const heads = found.heads.length > 1 ? distinctHeads(tree, found.heads) : found.heads
  const [first, ...others] = heads as [Version, ...Version[]]
  if (others.length === 0) return readingOf(tree, first)

  const live = await mergeDocuments(tree, heads, mayFetch)
  const merged = live === undefined ? await mergeLines(tree, heads, mayFetch) : { text: live, isClean: true }
  if (!merged) return readingOf(tree, first, others)
  const bytes = Buffer.from(merged.text)
  // Whoever changed the executable bit meant to.
  const before = commonBase(tree, others, first)?.executable ?? false
  return {
    state: merged.isClean ? 'merged' : 'conflict',
    content: await contentFrom(piecesOf(bytes)),
    executable: heads.some(({ executable }) => executable !== before) !== before,
    others: [],
    open: () => Promise.resolve(piecesOf(bytes)),
  }
}
