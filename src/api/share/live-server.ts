import { once } from 'node:events'
import * as decoding from 'lib0/decoding'
import * as encoding from 'lib0/encoding'
import { WebSocketServer, type WebSocket } from 'ws'
import { applyAwarenessUpdate, encodeAwarenessUpdate, removeAwarenessStates } from 'y-protocols/awareness'
import { messageYjsSyncStep1, readSyncMessage, writeSyncStep1, writeUpdate } from 'y-protocols/sync'
import { MAX_DOCUMENT_BYTES, MAX_UNSENT_BYTES, SECOND_MS } from '../../limits.ts'
import type { EntryId } from '../../log/ids.ts'
import type { LiveFile, LocalEdit } from './live-file.ts'
import { changedIn, type AwarenessChange } from './live-files.ts'
import type { Share } from './share.ts'

/** The first number of a y-websocket message. */
const SYNC = 0
const AWARENESS = 1

/** What a token lets its bearer open. */
export interface Ticket {
  readonly share: Share
  readonly member: EntryId
  readonly name: string
}

/** Serves live files to editors on this machine, by the y-websocket protocol, at `/<token>/<anything>`. Returns how to stop. */
export async function serveLive(
  port: number,
  ticketFor: (token: string) => Ticket | undefined,
): Promise<() => void> {
  const ticketOf = (url = '') => ticketFor(url.split('/')[1] ?? '')
  const server = new WebSocketServer({
    host: '127.0.0.1',
    port,
    maxPayload: MAX_DOCUMENT_BYTES,
    verifyClient: ({ req }: { req: { url?: string } }) => ticketOf(req.url) !== undefined,
  })
  server.on('connection', (socket, { url }) => {
    socket.on('error', () => socket.terminate()).pause()
    attend(socket, ticketOf(url)).catch(() => socket.terminate())
  })
  await once(server, 'listening')
  return () => {
    for (const socket of server.clients) socket.terminate()
    server.close()
  }
}

/** The caller owes that the socket is paused, so that nothing is missed while the file is opened. */
export async function attend(socket: WebSocket, ticket: Ticket | undefined): Promise<void> {
  if (!ticket) return socket.terminate()
  const live = await ticket.share.liveFiles()
  const file = await live.acquire(ticket.member, ticket.name)
  const editor = new Editor(socket, file, ticket.member)
  if (socket.readyState === socket.OPEN) {
    socket.on('message', (data: Buffer) => editor.receive(data)).resume()
    await once(socket, 'close').catch(() => undefined)
  }
  editor.leave()
  live.release(file)
}

/** One connected editor. */
class Editor implements LocalEdit {
  private readonly cursors = new Set<number>()
  /** Edits of its were dropped, so it must be asked for them again once it may edit. */
  private wasMuted = false
  private readonly timer = setInterval(() => this.review(), SECOND_MS)

  constructor(
    private readonly socket: WebSocket,
    private readonly file: LiveFile,
    readonly member: EntryId,
  ) {
    file.document.on('update', this.onUpdate)
    file.document.on('destroy', this.onDestroy)
    file.awareness.on('update', this.onAwareness)
    this.send(SYNC, (encoder) => writeSyncStep1(encoder, file.document))
    this.sendCursors([...file.awareness.getStates().keys()])
  }

  receive(data: Uint8Array): void {
    const { file } = this
    try {
      const decoder = decoding.createDecoder(data)
      const type = decoding.readVarUint(decoder)
      if (type === AWARENESS)
        return applyAwarenessUpdate(file.awareness, decoding.readVarUint8Array(decoder), this)
      if (type !== SYNC) return
      if (decoding.peekVarUint(decoder) !== messageYjsSyncStep1 && !file.mayEdit(this.member))
        return void (this.wasMuted = true)
      this.send(SYNC, (encoder) => readSyncMessage(decoder, encoder, file.document, this))
    } catch {
      this.socket.terminate()
    }
  }

  leave(): void {
    const { document, awareness } = this.file
    clearInterval(this.timer)
    document.off('update', this.onUpdate)
    document.off('destroy', this.onDestroy)
    awareness.off('update', this.onAwareness)
    removeAwarenessStates(awareness, [...this.cursors], this)
  }

  private review(): void {
    if (!this.file.mayRead(this.member)) return this.socket.terminate()
    if (!this.wasMuted || !this.file.mayEdit(this.member)) return
    this.wasMuted = false
    this.send(SYNC, (encoder) => writeSyncStep1(encoder, this.file.document))
  }

  /** Its room has closed. An editor that is cut off connects again, and sends what was typed meanwhile. */
  private readonly onDestroy = () => {
    this.leave()
    this.socket.removeAllListeners('message').terminate()
  }

  private readonly onUpdate = (update: Uint8Array, origin: unknown) => {
    if (origin !== this) this.send(SYNC, (encoder) => writeUpdate(encoder, update))
  }

  /** An editor's own cursor is sent back too: the stock client takes half a minute of silence for a dead server. */
  private readonly onAwareness = (change: AwarenessChange, origin: unknown) => {
    if (origin === this) for (const id of [...change.added, ...change.updated]) this.cursors.add(id)
    this.sendCursors(changedIn(change))
  }

  private sendCursors(ids: number[]): void {
    this.send(AWARENESS, (encoder) =>
      encoding.writeVarUint8Array(encoder, encodeAwarenessUpdate(this.file.awareness, ids)),
    )
  }

  private send(type: number, write: (encoder: encoding.Encoder) => unknown): void {
    const encoder = encoding.createEncoder()
    encoding.writeVarUint(encoder, type)
    write(encoder)
    if (this.socket.bufferedAmount > MAX_UNSENT_BYTES || !this.file.mayRead(this.member))
      this.socket.terminate()
    else if (encoding.length(encoder) > 1) this.socket.send(encoding.toUint8Array(encoder))
  }
}
