import { readFileSync } from 'node:fs'
import { structuredPatch, formatPatch } from 'diff'
import { MeshError } from '../../errors.ts'
import { breathe } from '../../files/local-file.ts'
import { pathFrom } from '../../files/path.ts'
import { textOf } from '../../files/text.ts'
import { MAX_TEXT_BYTES, SECOND_MS } from '../../limits.ts'
import { fileHistories, locks, ROOT } from '../../room/file-records.ts'
import { utteranceOf } from '../../room/performatives.ts'
import { notices } from '../../room/records.ts'
import type { Call, Handlers } from '../call.ts'
import type { Item } from '../operations.ts'
import type { FileView, VersionView } from '../results.ts'
import { unsavedIn } from '../share/drafts.ts'
import { commonBase, labelOf, read, readingOf, textOfVersion, type Reading } from '../share/reading.ts'
import type { Found, Tree } from '../share/tree.ts'
import { loggedIn } from '../views/entries.ts'
import { fileView, lockView, versionView } from '../views/files.ts'
import { fileAt, filesAt, namedOnDisk, nothingAt, versionAt } from '../share/lookup.ts'

/** How many of a participant's notices are searched for void writes. */
const RECENT_NOTICES = 10_000

async function viewsOf(tree: Tree, listed: readonly Found[]): Promise<FileView[]> {
  const views: FileView[] = []
  for (const found of listed) {
    views.push(await fileView(tree, found))
    await breathe()
  }
  return views
}

/** The caller's void writes that are still its last word on their file. */
function voidWrites({ tree, room, view, me }: Call): VersionView[] {
  const recent = notices.from(view, me.id, Math.max(0, notices.length(view, me.id) - RECENT_NOTICES))
  return recent.flatMap(({ kind, entry }) => {
    const said = kind === 'void' ? utteranceOf(loggedIn(room, entry).entry) : undefined
    const name = said?.kind === 'file.write' ? tree.nameOf(said.body) : undefined
    if (said?.kind !== 'file.write' || name === undefined) return []
    const { path } = said.body
    const last = fileHistories.from(view, path).findLast((id) => tree.written(id, path)?.author === me.id)
    return last === entry ? [versionView(tree, name, path, entry)] : []
  })
}

function patch(
  name: string,
  [before, from]: [string | undefined, string],
  [after, to]: [string | undefined, string],
): string {
  if (before === undefined || after === undefined)
    return `${name} (${from} to ${to}) is not text, or too large to compare\n`
  const changes = structuredPatch(name, name, before, after, from, to, { context: 3, timeout: 2 * SECOND_MS })
  if (!changes) return `${name} (${from} to ${to}) differs too much to compare\n`
  return changes.hunks.length === 0 ? '' : formatPatch(changes).replace(/^(Index:.*\n)?=+\n/, '')
}

async function textOfReading(reading: Reading): Promise<string | undefined> {
  return reading.content.size <= MAX_TEXT_BYTES
    ? textOf(Buffer.concat([...(await reading.open())]))
    : undefined
}

export async function emitContent(
  pieces: Iterable<Uint8Array>,
  { signal }: Call,
  emit: (items: Item<'fs.cat'>[]) => unknown,
) {
  for (const piece of pieces) {
    if (signal?.aborted) break
    await emit([{ base64: Buffer.from(piece).toString('base64') }])
    await breathe()
  }
}

export const fileHandlers: Handlers<`fs.${'cat' | 'ls' | 'status' | 'diff' | 'log'}`> = {
  async 'fs.cat'({ path, at }, call, emit) {
    const { tree } = call
    const name = pathFrom(path)
    const find = async () =>
      at === undefined ? read(tree, fileAt(tree, name)) : readingOf(tree, await versionAt(call, name, at))
    await call.peer.connectivity.triedFor(call.room)
    const reading = await find()
    if (reading.others.length > 0) {
      throw new MeshError(
        'conflict',
        `${name} has ${reading.others.length + 1} versions that cannot be merged`,
        'Get them all with `mesh fs get`, or print one with --at <entry>; `mesh fs log` lists them.',
      )
    }
    await emitContent(await reading.open(), call, emit)
    return { path: name, size: reading.content.size, state: reading.state }
  },

  'fs.ls': async ({ path = '' }, { tree }) => ({
    files: await viewsOf(
      tree,
      path === '' ? tree.list({ path: ROOT }) : filesAt(tree, pathFrom(path), 'see'),
    ),
  }),

  async 'fs.status'({ wait, timeout }, call) {
    const { tree, room, signal } = call
    const { copier } = tree.share
    if (wait && !(await room.until(() => copier.backlog === 0, { timeoutMs: timeout, signal })))
      throw new MeshError(
        'timeout',
        `the content of ${copier.backlog} entries has not arrived`,
        'See who has it with: mesh fs status',
      )
    const views = await viewsOf(tree, tree.list({ path: ROOT }))
    const inState = (state: FileView['state']) => views.filter((view) => view.state === state)
    const held = call.view.live(locks).flatMap((lock) => {
      const name = tree.nameOf(lock)
      return name === undefined ? [] : [lockView(tree, name, lock)]
    })
    return {
      files: views.length,
      conflicts: inState('conflict'),
      merged: inState('merged'),
      missing: inState('missing'),
      locks: held.sort((a, b) => a.path.localeCompare(b.path)),
      void: voidWrites(call),
      unsaved: unsavedIn(room)
        .filter(({ editor }) => editor === call.me.id)
        .map(({ name }) => name),
    }
  },

  async 'fs.diff'({ path, at, local }, call) {
    const { tree } = call
    const name = pathFrom(path)
    const version = at === undefined ? undefined : await versionAt(call, name, at)
    if (local !== undefined) {
      const { file, stat } = namedOnDisk(local)
      if (!stat.isFile()) throw new MeshError('not_a_file', `${local} is a folder`, 'Name a file in it.')
      const theirs = await textOfReading(
        version ? readingOf(tree, version) : await read(tree, fileAt(tree, name)),
      )
      return {
        diff: patch(
          name,
          [theirs, 'room'],
          [stat.size <= MAX_TEXT_BYTES ? textOf(readFileSync(file)) : undefined, 'local'],
        ),
      }
    }
    const sides = version ? [version] : fileAt(tree, name).heads
    let diff = ''
    for (const side of sides) {
      const others = sides.filter((other) => other !== side)
      const previous = tree.written(side.id, side.path)?.replaces[0]
      const base =
        others.length > 0 ? commonBase(tree, others, side) : previous && tree.written(previous, side.path)
      const before: [string | undefined, string] = base
        ? [await textOfVersion(tree, base), labelOf(tree, base)]
        : ['', 'nothing']
      diff += patch(name, before, [await textOfVersion(tree, side), labelOf(tree, side)])
    }
    return { diff }
  },

  'fs.log'(input, { tree, view }) {
    const name = pathFrom(input.path)
    const { path } = tree.locate(name, 'see')
    const versions = fileHistories.from(view, path).map((id) => versionView(tree, name, path, id))
    if (versions.length > 0) return { versions }
    throw nothingAt(name, 'never had a file')
  },
}
