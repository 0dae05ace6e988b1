import { applyAwarenessUpdate, encodeAwarenessUpdate } from 'y-protocols/awareness'
import * as Y from 'yjs'
import * as z from 'zod/mini'
import { MeshError } from '../../errors.ts'
import { applyUpdate } from '../../files/document.ts'
import { MAX_FRAME_BYTES, SECOND_MS } from '../../limits.ts'
import { decodeCbor, encodeCbor } from '../../log/cbor.ts'
import { bytes, entryId, hash, type EntryId } from '../../log/ids.ts'
import type { Neighbour } from '../../net/lane.ts'
import { members } from '../../room/records.ts'
import { unsavedIn } from './drafts.ts'
import { LiveFile, type LocalEdit } from './live-file.ts'
import type { Share } from './share.ts'
import { Tree } from './tree.ts'

const RETRY_MS = SECOND_MS / 4

/** `open` and `want` carry a state vector, and ask for what it lacks; `open` also asks to be asked in return. */
export const message = z.strictObject({
  type: z.enum(['open', 'want', 'update', 'awareness']),
  path: z.string(),
  member: entryId,
  secret: z.optional(hash),
  data: bytes,
})
type Message = z.infer<typeof message>

export interface AwarenessChange {
  added: number[]
  updated: number[]
  removed: number[]
}
export const changedIn = ({ added, updated, removed }: AwarenessChange) => [...added, ...updated, ...removed]

/** A room's open documents, and their traffic with linked peers. What does not arrive this way comes with the next save. */
export class LiveFiles {
  private readonly files = new Map<string, LiveFile>()
  private isRefreshing = false

  constructor(private readonly share: Share) {}

  /** The caller owes a `release`. */
  async acquire(member: EntryId, name: string): Promise<LiveFile> {
    const tree = new Tree(this.share, member)
    const place = tree.locate(name, 'read')
    tree.checkNotExposed(place)
    const isNew = !this.files.has(place.path)
    const file =
      this.files.get(place.path) ??
      this.create(new LiveFile(this.share, name, place, member, () => this.dropIdle()))
    file.users++
    file.reader = member
    await file.catchUp().catch((error: unknown) => {
      this.release(file)
      throw error
    })
    if (isNew) for (const neighbour of this.share.neighbours) this.ask(file, neighbour, 'open')
    return file
  }

  release(file: LiveFile): void {
    if (file.document.isDestroyed) return
    if (--file.users === 0 && file.isUnsaved) file.saveSoon(0)
    this.dropIdle()
  }

  /** Saves what was typed before the peer last stopped. */
  async saveDrafts(): Promise<void> {
    for (const { editor, name } of unsavedIn(this.share.room)) {
      await this.acquire(editor, name).then((file) => this.release(file), this.share.onFault)
    }
  }

  /** The caller owes this call when versions or their content may have arrived. */
  refresh(): void {
    if (this.isRefreshing || this.files.size === 0) return
    this.isRefreshing = true
    setImmediate(() => {
      this.isRefreshing = false
      // A version that has not arrived, or is not text, stays beside the document's as a conflict.
      for (const file of this.files.values())
        file.catchUp().catch((error: unknown) => error instanceof MeshError || this.share.onFault(error))
    })
  }

  greet(neighbour: Neighbour): void {
    for (const file of this.files.values()) this.ask(file, neighbour, 'open')
  }

  /** The sender's word counts only for its own participants, and only as far as their grants and the locks go. */
  receive(from: Neighbour, frame: Uint8Array): void {
    const said = decodeCbor(frame, message)
    const file = said && this.files.get(said.path)
    if (
      !said ||
      !file ||
      this.share.room.engine.view().get(members, said.member)?.peer !== from.peer ||
      !file.mayRead(said.member)
    )
      return
    const data = said.secret ? this.share.contentKeyAt(said.path, said.secret)?.decrypt(said.data) : said.data
    // Its key is on its way through the log.
    if (!data && said.type === 'update') setTimeout(() => this.ask(file, from, 'want'), RETRY_MS).unref()
    try {
      if (data) this.take(file, from, said, data)
    } catch {
      // Bytes that are no state vector or awareness update have changed nothing.
    }
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.files.values()].map((file) => file.save()))
    for (const file of this.files.values()) file.destroy()
    this.files.clear()
  }

  private take(file: LiveFile, from: Neighbour, { type, member }: Message, data: Uint8Array): void {
    if (type === 'awareness') return applyAwarenessUpdate(file.awareness, data, from)
    if (type === 'update') {
      if (file.mayEdit(member)) applyUpdate(file.document, data, from)
      return
    }
    file.followers.add(from)
    if (file.editor)
      this.send(file, [from], 'update', file.editor, Y.encodeStateAsUpdate(file.document, data))
    this.send(
      file,
      [from],
      'awareness',
      file.reader,
      encodeAwarenessUpdate(file.awareness, [...file.awareness.getStates().keys()]),
    )
    if (type === 'open') this.ask(file, from, 'want')
  }

  private create(file: LiveFile): LiveFile {
    this.files.set(file.place.path, file)
    file.document.on('update', (update: Uint8Array, origin: Partial<LocalEdit> | null) => {
      if (origin?.member) this.send(file, file.followers, 'update', origin.member, update)
    })
    file.awareness.on('update', (change: AwarenessChange, origin: Partial<LocalEdit> | null) => {
      if (origin?.member)
        this.send(
          file,
          file.followers,
          'awareness',
          origin.member,
          encodeAwarenessUpdate(file.awareness, changedIn(change)),
        )
    })
    return file
  }

  private ask(file: LiveFile, neighbour: Neighbour, type: 'open' | 'want'): void {
    neighbour.send(
      encodeCbor({
        type,
        path: file.place.path,
        member: file.reader,
        data: Y.encodeStateVector(file.document),
      } satisfies Message),
    )
  }

  private send(
    file: LiveFile,
    to: Iterable<Neighbour>,
    type: Message['type'],
    member: EntryId,
    plain: Uint8Array,
  ): void {
    for (const follower of file.followers)
      if (!this.share.neighbours.has(follower)) file.followers.delete(follower)
    if (file.followers.size === 0 || plain.length > MAX_FRAME_BYTES / 2 || !file.mayRead(member)) return
    const secret = new Tree(this.share, member).secretForWriting(file.place)
    const frame = encodeCbor({
      type,
      path: file.place.path,
      member,
      secret: secret?.id,
      data: secret?.encrypt(plain) ?? plain,
    } satisfies Message)
    for (const neighbour of to) neighbour.send(frame)
  }

  private dropIdle(): void {
    for (const [path, file] of this.files) {
      if (file.users > 0 || file.isUnsaved) continue
      this.files.delete(path)
      file.destroy()
    }
  }
}
