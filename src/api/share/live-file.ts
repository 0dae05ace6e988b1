import { Awareness } from 'y-protocols/awareness'
import * as Y from 'yjs'
import { MeshError } from '../../errors.ts'
import { contentFrom, piecesOf } from '../../files/content.ts'
import { applyUpdate, documentFrom, editTo, textIn } from '../../files/document.ts'
import { MAX_DOCUMENT_BYTES, MAX_LIST_LENGTH, SECOND_MS } from '../../limits.ts'
import type { EntryId } from '../../log/ids.ts'
import type { Neighbour } from '../../net/lane.ts'
import type { Place } from '../../room/file-records.ts'
import { isAtLeast } from '../../room/grants.ts'
import { checkUnlocked } from '../../room/locks.ts'
import { refusalError } from '../refusals.ts'
import { Drafts } from './drafts.ts'
import { stateOf } from './lineage.ts'
import type { Share } from './share.ts'
import { Tree } from './tree.ts'
import { Turns } from '../../turns.ts'

/** Each save stores the whole text and state, so they come at a pause in the typing, or after a long run of it. */
const PAUSE_MS = 2 * SECOND_MS
const LONGEST_MS = 30 * SECOND_MS

/** The origin of an update that a participant of this peer made. */
export interface LocalEdit {
  readonly member: EntryId
}

/** One file's Yjs document, for as long as anyone here edits it or it has edits that are not saved. */
export class LiveFile {
  readonly document = new Y.Doc()
  readonly awareness = new Awareness(this.document)
  /** Neighbours that have it open too. */
  readonly followers = new Set<Neighbour>()
  users = 0
  /** The participant here who edited it last, in whose name it is saved. */
  editor?: EntryId
  private readonly drafts: Drafts
  private readonly included = new Set<EntryId>()
  private readonly turns = new Turns()
  private timer?: NodeJS.Timeout
  private unsavedSinceMs?: number

  constructor(
    private readonly share: Share,
    readonly name: string,
    readonly place: Place,
    /** For whom versions are read. */
    public reader: EntryId,
    private readonly onSaved: () => void,
  ) {
    this.drafts = new Drafts(share.room, name)
    this.awareness.setLocalState(null)
    for (const update of this.drafts.updates()) applyUpdate(this.document, update)
    this.editor = this.drafts.editor
    this.document.on(
      'update',
      (update: Uint8Array, origin: Partial<LocalEdit> | null) =>
        origin?.member && this.onEdit(update, origin.member),
    )
  }

  get isUnsaved(): boolean {
    return this.drafts.count > 0
  }

  /** Grants and locks, as the fold would judge a save now. */
  mayEdit(member: EntryId): boolean {
    const tree = new Tree(this.share, member)
    return (
      this.mayRead(member) &&
      isAtLeast(tree.gradeAt(this.place.path), 'write') &&
      !checkUnlocked({ state: tree.view, author: tree.me, timeMs: this.share.room.nowMs }, this.place.path)
    )
  }

  /** Nobody may once its folder has been made private, as it would go on in the clear. Editors then open it anew. */
  mayRead(member: EntryId): boolean {
    const tree = new Tree(this.share, member)
    return tree.privateFolderOver(this.place)?.private?.id === this.place.folder && tree.mayRead(this.place)
  }

  /** Takes in the versions that the document does not have yet. */
  catchUp(): Promise<void> {
    return this.turns.take(async () => {
      const tree = new Tree(this.share, this.reader)
      const heads = tree.find(this.place)?.heads ?? []
      for (const head of heads.filter(({ id }) => !this.included.has(id))) {
        const state = await stateOf(tree, head)
        // The file was deleted and another put in its place, which shares no history with what is here.
        const isAnother =
          heads.length === 1 &&
          this.included.size > 0 &&
          tree.written(head.id, head.path)?.replaces.length === 0
        applyUpdate(this.document, state)
        this.included.add(head.id)
        const fresh = isAnother && !head.document && !this.isUnsaved ? documentFrom(state) : undefined
        if (fresh)
          editTo(this.document, textIn(fresh), `${head.id} ${Y.encodeStateVector(this.document).join()}`)
      }
    })
  }

  /** Writes what was edited here as a version. If that is refused, the edits stay in the drafts. */
  save(): Promise<EntryId | undefined> {
    return this.turns.take(async () => {
      const { share, place, editor, drafts } = this
      if (!editor || !this.isUnsaved) return undefined
      const tree = new Tree(share, editor)
      const { count } = drafts
      const heads = tree.find(place)?.heads.filter(({ id }) => this.included.has(id)) ?? []
      const [text, state] = [Buffer.from(textIn(this.document)), Y.encodeStateAsUpdate(this.document)]
      if (!this.mayEdit(editor))
        throw new MeshError(
          'path_locked',
          `${tree.me.name} may not write ${this.name} now`,
          'The edits are kept here, and saved once that changes. See why with: mesh fs status',
        )
      const secret = tree.secretForWriting(place)
      const content = await contentFrom(piecesOf(text), secret, share.store)
      const document =
        state.length <= MAX_DOCUMENT_BYTES
          ? await contentFrom(piecesOf(state), secret, share.store)
          : undefined
      await share.store.flush()
      const author = share.room.authorFor(tree.me)
      if (!author || tree.secretForWriting(place)?.id !== secret?.id)
        throw new MeshError(
          'folder_changed',
          'keys changed while it was being saved',
          'The edits are kept here, and saved in a moment.',
        )
      const replaces = heads.map(({ id }) => id).slice(0, MAX_LIST_LENGTH)
      const executable = heads.some((head) => head.executable)
      const written = share.room.engine.write(author, 'file.write', {
        ...tree.named(place, this.name),
        replaces,
        content,
        document,
        executable,
        secret: secret?.id,
      })
      if (!('entry' in written))
        throw 'refusal' in written
          ? refusalError(written.refusal)
          : new Error(`a save was ${written.invalid}`)
      this.included.add(written.entry.id)
      drafts.dropFirst(count)
      return written.entry.id
    })
  }

  saveSoon(afterMs = PAUSE_MS): void {
    clearTimeout(this.timer)
    if (this.document.isDestroyed) return
    this.timer = setTimeout(() => {
      this.unsavedSinceMs = undefined
      this.save().then(this.onSaved, (error: unknown) => {
        if (!(error instanceof MeshError)) this.share.onFault(error)
        this.saveSoon()
      })
    }, afterMs).unref()
  }

  destroy(): void {
    clearTimeout(this.timer)
    this.document.destroy()
  }

  private onEdit(update: Uint8Array, member: EntryId): void {
    this.drafts.add(update, (this.editor = member))
    this.unsavedSinceMs ??= performance.now()
    this.saveSoon(Math.min(PAUSE_MS, this.unsavedSinceMs + LONGEST_MS - performance.now()))
  }
}
