import { join } from 'node:path'
import { DAY_MS, HOUR_MS, MAX_FRAME_BYTES, MAX_PEERS, MAX_RELAY_WAITING_BYTES } from '../src/limits.ts'
import { decodeCbor, encodeCbor } from '../src/log/cbor.ts'
import { isSignedBy } from '../src/log/crypto.ts'
import type { PublicKey } from '../src/log/ids.ts'
import type { Channel } from '../src/net/channel.ts'
import {
  isNote,
  MAILBOX_PROTOCOL,
  MAX_LABELS,
  MAX_NOTE_BYTES,
  MAX_OPEN_BOXES,
  numberedRequest,
  OPENING,
  openingOf,
  type Answer,
  type News,
  type Request,
} from '../src/net/mailbox-protocol.ts'
import { Turns } from '../src/turns.ts'
import { Budget } from './budget.ts'
import { MailboxStore, type MailboxLimits } from './mailbox-store.ts'
import type { ServiceContext, StartService } from './service.ts'

/** For the requests of all visitors that wait their turn. */
const MAX_QUEUED_BYTES = 32 * MAX_FRAME_BYTES

export const DEFAULT_LIMITS: MailboxLimits = {
  boxBytes: 2 ** 30,
  totalBytes: 10 * 2 ** 30,
  retentionMs: 30 * DAY_MS,
}

export const mailbox =
  (limits: MailboxLimits = DEFAULT_LIMITS, heldBytes = MAX_RELAY_WAITING_BYTES): StartService =>
  async (context) => {
    const store = await MailboxStore.open(join(context.data, 'mailbox'), limits)
    const mailboxes = new Mailboxes(store, new Budget(heldBytes), context)
    return {
      protocols: { [MAILBOX_PROTOCOL]: (channel) => mailboxes.serve(channel) },
      close: () => mailboxes.close(),
    }
  }

interface Visitor {
  readonly channel: Channel
  readonly boxes: Set<PublicKey>
  /** The label of the notes that it waits for. */
  awaits?: string
  queued: number
  queuedBytes: number
}

/**
 * The relay's mailboxes. A box holds parcels under labels, none of which mean anything here. Whoever signs with a
 * box's key may fill, read and empty it, and hears of each change to it.
 */
class Mailboxes {
  private readonly visitors = new Set<Visitor>()
  private readonly visiting = new Map<PublicKey, Set<Visitor>>()
  /** Changes and listings take turns, so that the news of them adds up to what is stored. */
  private readonly turns = new Turns()
  private readonly timer: NodeJS.Timeout
  private queuedBytes = 0

  constructor(
    private readonly store: MailboxStore,
    private readonly budget: Budget,
    private readonly context: ServiceContext,
  ) {
    this.timer = setInterval(() => this.expire(), Math.min(store.limits.retentionMs / 4, HOUR_MS))
  }

  /** Whoever asks what it may not, or too much at once, is hung up on. */
  serve(channel: Channel): void {
    const visitor: Visitor = { channel, boxes: new Set(), queued: 0, queuedBytes: 0 }
    const inOrder = new Turns()
    const onFrame = async (frame: Uint8Array) => {
      const [to, request] = decodeCbor(frame, numberedRequest, 4 * MAX_LABELS) ?? []
      if (!request || !this.mayQueue(visitor, frame.length)) return channel.abort()
      const count = (change: number) => {
        visitor.queued += change
        visitor.queuedBytes += change * frame.length
        this.queuedBytes += change * frame.length
      }
      count(1)
      const answered = inOrder.take(async () => (channel.isClosed ? {} : this.answer(visitor, request)))
      const answer = await answered.finally(() => count(-1))
      if (answer) this.send(visitor, encodeCbor({ type: 'answer', to, ...answer }))
      else channel.abort()
    }
    this.visitors.add(visitor)
    channel.listen({
      onBytes: () => this.budget.review(channel),
      onFrame: (frame) =>
        void onFrame(frame).catch((error: unknown) => {
          this.onFault(error)
          channel.abort()
        }),
      onClose: () => {
        this.visitors.delete(visitor)
        this.budget.review(channel)
        for (const box of visitor.boxes) this.setVisiting(visitor, box, false)
      },
    })
  }

  async close(): Promise<void> {
    clearInterval(this.timer)
    for (const { channel } of this.visitors) channel.close()
    await this.turns.idle
    await this.store.close()
  }

  private mayQueue({ queued, queuedBytes }: Visitor, bytes: number): boolean {
    return (
      queued < MAX_LABELS && queuedBytes + bytes <= MAX_FRAME_BYTES && this.queuedBytes < MAX_QUEUED_BYTES
    )
  }

  private async answer(visitor: Visitor, request: Request): Promise<Answer | undefined> {
    if (request.type === 'notes') return isNote(request.label) ? this.sendNotes(visitor, request) : undefined
    const { box } = request
    if (request.type === 'open') {
      // Each opening queues a write, so it is answered only after that, or a visitor could queue them without end.
      return this.letIn(visitor, box, request.proof) ? this.turns.take(() => Promise.resolve({})) : undefined
    }
    if (!visitor.boxes.has(box)) return undefined
    if (request.type === 'get') return { body: await this.store.get(box, request.label) }
    return this.turns.take(async () => {
      switch (request.type) {
        case 'list': {
          const parcels = await this.store.list(box, request.after)
          this.send(visitor, encodeCbor({ type: 'added', box, parcels } satisfies News))
          return { after: parcels[MAX_LABELS - 1]?.[0] }
        }
        case 'put':
          return this.put(request)
        case 'drop':
          await this.store.drop(box, request.labels)
          this.tellAll({ type: 'dropped', box, labels: request.labels })
          return {}
        case 'leave':
          this.setVisiting(visitor, box, false)
          if (!this.visiting.has(box)) await this.store.empty(box)
          return {}
      }
    })
  }

  private async sendNotes(visitor: Visitor, { label, after }: Extract<Request, { type: 'notes' }>) {
    visitor.awaits = label
    const notes = await this.store.notes(label, after)
    for (const [, body] of notes) this.sendNote(visitor, body)
    return { after: notes.at(-1)?.[0] }
  }

  private letIn(visitor: Visitor, box: PublicKey, proof: Uint8Array): boolean {
    const hasRoom = visitor.boxes.size < MAX_OPEN_BOXES && (this.visiting.get(box)?.size ?? 0) < MAX_PEERS
    const mayOpen =
      hasRoom && isSignedBy(box, OPENING, openingOf(this.context.key, visitor.channel.peer), proof)
    if (mayOpen) this.setVisiting(visitor, box, true)
    return mayOpen
  }

  private async put({
    box,
    parcels,
    percent,
  }: Extract<Request, { type: 'put' }>): Promise<Answer | undefined> {
    const notes = new Map(parcels.filter(([label]) => isNote(label)))
    if ([...notes.values()].some((body) => body.length > MAX_NOTE_BYTES)) return undefined
    const full = await this.store.put(box, parcels, percent)
    if (full) return { full }
    this.tellAll({ type: 'added', box, parcels: parcels.map(([label, body]) => [label, body.length]) })
    for (const visitor of notes.size > 0 ? this.visitors : []) {
      const body = notes.get(visitor.awaits ?? '')
      if (body) this.sendNote(visitor, body)
    }
    return {}
  }

  private setVisiting(visitor: Visitor, box: PublicKey, isVisiting: boolean): void {
    const visitors = this.visiting.get(box) ?? new Set()
    if (isVisiting) {
      visitor.boxes.add(box)
      this.visiting.set(box, visitors.add(visitor))
    } else {
      visitor.boxes.delete(box)
      visitors.delete(visitor)
      if (visitors.size === 0) this.visiting.delete(box)
    }
    this.tellAll({ type: 'visitors', box, peers: [...visitors].map(({ channel }) => channel.peer) })
    this.inBackground(() => this.store.visit(box))
  }

  private tellAll(news: Extract<News, { box: PublicKey }>): void {
    const frame = encodeCbor(news)
    for (const visitor of this.visiting.get(news.box) ?? []) this.send(visitor, frame)
  }

  private sendNote(visitor: Visitor, body: Uint8Array): void {
    this.send(visitor, encodeCbor({ type: 'note', body } satisfies News))
  }

  private send({ channel }: Visitor, frame: Uint8Array): void {
    channel.send(frame)
    this.budget.review(channel)
  }

  private expire(): void {
    this.inBackground(async () => {
      for (const box of this.store.expired())
        await (this.visiting.has(box) ? this.store.visit(box) : this.store.empty(box))
    })
  }

  private inBackground(change: () => Promise<void>): void {
    this.turns.take(change).catch((error: unknown) => this.onFault(error))
  }

  private onFault(error: unknown): void {
    this.context.log(`the mailbox store failed: ${String(error)}`)
  }
}
