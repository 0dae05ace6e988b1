import type { Chunk } from '../../files/content.ts'
import { sha256 } from '../../log/crypto.ts'
import type { Hash, PublicKey } from '../../log/ids.ts'
import type { Channel } from '../../net/channel.ts'
import { MailboxClient } from '../../net/mailbox-client.ts'
import type { News } from '../../net/mailbox-protocol.ts'
import { peers } from '../../room/records.ts'
import { Box } from './box.ts'
import { Collector } from './collector.ts'
import type { Desk } from './desk.ts'
import { noteLabel, RoomKey } from './room-key.ts'
import { DEFERENCE_MS, Sender, type Progress } from './sender.ts'

const MAX_BOXES = 32
/** Boxes whose maker is no member as far as is known here. Settled history in them proves itself. */
const MAX_DOUBTFUL_BOXES = 8
const MAX_KEYS = 1024

const NOTHING_TO_POST: Progress = { wakeMs: Infinity, isPosted: true }

/**
 * One room's stay at one relay, for as long as the channel lasts. It starts from what the relay has and remembers
 * nothing of it afterwards, so a relay that has lost its disk is just one with no box yet.
 */
export class Visit {
  readonly client: MailboxClient
  /** For the box that is written to. Any others are only read. */
  sender?: Sender
  private readonly keys = new Map<PublicKey, RoomKey>()
  private readonly collectors = new Map<PublicKey, Collector>()
  private readonly left = new Set<PublicKey>()
  private keylessSinceMs?: number
  private chunkArrivals = 0

  constructor(
    channel: Channel,
    private readonly desk: Desk,
    private readonly onNews: () => void,
  ) {
    this.client = new MailboxClient(channel, (news) => this.hear(news))
  }

  async start(): Promise<void> {
    const label = noteLabel(this.desk.room.id, this.desk.roll.self)
    await this.client.askAll((after) => ({ type: 'notes', label, after }))
  }

  /** Reads all that is new. It comes before any posting, as it may bring an eviction and a new key. */
  async collect(): Promise<void> {
    const { room, share } = this.desk
    const { replica } = room.engine
    for (let hasMoved = true; hasMoved;) {
      const { revision } = replica
      const known = this.keys.size
      await this.openBoxes()
      for (const collector of this.collectors.values()) await collector.collect()
      // What links bring meanwhile must not keep it here for ever.
      const isUnread = [...this.collectors.values()].some(({ isRead }) => !isRead)
      hasMoved = this.keys.size > known || (replica.revision !== revision && isUnread && !this.hasLinks())
    }
    const arrivals = [...this.collectors.values()].reduce((sum, { box }) => sum + box.arrivals, 0)
    if (arrivals !== this.chunkArrivals) share.copier.retry()
    this.chunkArrivals = arrivals
  }

  async send(): Promise<Progress> {
    const { roll, room } = this.desk
    const isAlone = roll.present().every((peer) => peer === roll.self)
    if (!this.presentKey() && !isAlone && !room.settled.get(peers, roll.self)?.evicted) {
      const untilMs = (this.keylessSinceMs ??= performance.now()) + DEFERENCE_MS
      if (!this.desk.isFirstAmong(roll.present()) && performance.now() < untilMs)
        return { wakeMs: untilMs, isPosted: false }
      const made = RoomKey.make(roll)
      this.keys.set(made.box, made)
    }
    this.keylessSinceMs = undefined
    const key = this.presentKey()
    const collector = key && (this.collectors.get(key.box) ?? (await this.open(key)))
    if (collector !== this.sender?.collector) this.sender = collector && new Sender(collector, this.desk)
    const progress = (await this.sender?.send()) ?? NOTHING_TO_POST
    if (progress.isPosted && (this.sender ?? isAlone)) await this.leaveOldBoxes()
    return progress
  }

  async fetch({ hash }: Chunk): Promise<Uint8Array | undefined> {
    for (const { box } of this.collectors.values()) {
      const chunk = await box.read('chunk', hash, (body) => (sha256(body) === hash ? body : undefined))
      if (chunk) return chunk
    }
    return undefined
  }

  private hasLinks(): boolean {
    return this.desk.room.engine.links.size > 0
  }

  private presentKey(): RoomKey | undefined {
    return [...this.keys.values()].sort(RoomKey.byAge).find((key) => this.desk.roll.trusts(key))
  }

  private hear(news: News): void {
    const { roll, peer } = this.desk
    if (news.type === 'note') {
      const key = RoomKey.fromNote(news.body, peer.home.seed, roll)
      const isNew = key && !this.keys.has(key.box)
      if (isNew && (this.keys.size < MAX_KEYS || roll.admits(key.signed))) this.keys.set(key.box, key)
    } else this.collectors.get(news.box)?.box.hear(news)
    this.onNews()
  }

  private async openBoxes(): Promise<void> {
    for (const key of this.keys.values()) {
      if (this.collectors.has(key.box) || this.left.has(key.box)) continue
      const most = this.desk.roll.admits(key.signed) ? MAX_BOXES : MAX_DOUBTFUL_BOXES
      if (this.collectors.size < most) await this.open(key)
    }
  }

  private async open(key: RoomKey): Promise<Collector> {
    const { room, roll } = this.desk
    const collector = new Collector(new Box(key, this.client), room, roll)
    this.collectors.set(key.box, collector)
    await collector.box.open(roll.self)
    return collector
  }

  /** Once all that they hold is here, and so in the present box as far as anyone lacks it. */
  private async leaveOldBoxes(): Promise<void> {
    const { roll, share } = this.desk
    for (const collector of this.collectors.values()) {
      if (collector === this.sender?.collector) continue
      const { box } = collector
      const isBehind = box.key.outsiders.count < roll.outsiders().count || roll.trusts(box.key)
      // One that is ahead may be about to receive the eviction that it was made for.
      if (!collector.isRead || (!isBehind && box.visitors.length > 1)) continue
      if (![...box.listed.chunk.keys()].every((hash) => share.store.has(hash as Hash))) continue
      await share.store.flush()
      await share.room.synced()
      this.collectors.delete(box.key.box)
      this.left.add(box.key.box)
      await box.leave()
    }
  }
}
