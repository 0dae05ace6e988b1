import type { Chunk } from '../../files/content.ts'
import { sha256 } from '../../log/crypto.ts'
import type { Hash, PublicKey } from '../../log/ids.ts'
import type { Channel } from '../../net/channel.ts'
import { MailboxClient } from '../../net/mailbox-client.ts'
import { MAX_OPEN_BOXES, type News } from '../../net/mailbox-protocol.ts'
import { peers } from '../../room/records.ts'
import { Box } from './box.ts'
import { Collector } from './collector.ts'
import type { Desk } from './desk.ts'
import { noteLabel, RoomKey } from './room-key.ts'
import { DEFERENCE_MS, Sender, type Progress } from './sender.ts'

/** So that no one peer's keys can crowd out another's. Makers that are not members here count as one. */
const MAX_BOXES_OF_MEMBER = 4
const MAX_BOXES_OF_OTHERS = 8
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
    for (let hasMoved = true; hasMoved;) {
      const known = this.keys.size
      await this.openBoxes()
      const collectors = [...this.collectors.values()]
      let hasTaken = false
      // Settled history first, since it says whose letters to take.
      for (const collector of collectors) if (await collector.collectPages()) hasTaken = true
      for (const collector of hasTaken ? [] : collectors)
        if (await collector.collectLetters()) hasTaken = true
      hasMoved = hasTaken || this.keys.size > known
    }
    const arrivals = [...this.collectors.values()].reduce((sum, { box }) => sum + box.arrivals, 0)
    if (arrivals !== this.chunkArrivals) this.desk.share.copier.retry()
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

  private presentKey(): RoomKey | undefined {
    return [...this.keys.values()].sort(RoomKey.byAge).find((key) => this.desk.roll.trusts(key))
  }

  private hear(news: News): void {
    const { roll, peer } = this.desk
    if (news.type === 'note') {
      const key = RoomKey.fromNote(news.body, peer.home.seed, roll)
      const isNew = key && !this.keys.has(key.box)
      if (isNew && (this.keys.size < MAX_KEYS || roll.isPresent(key.signed.peer))) this.keys.set(key.box, key)
    } else this.collectors.get(news.box)?.box.hear(news)
    this.onNews()
  }

  private async openBoxes(): Promise<void> {
    const { roll } = this.desk
    const makerOf = ({ signed }: RoomKey) => (roll.isPresent(signed.peer) ? signed.peer : undefined)
    const unopened = [...this.keys.values()].filter(
      ({ box }) => !this.collectors.has(box) && !this.left.has(box),
    )
    for (const key of unopened.sort(RoomKey.byAge).reverse()) {
      const maker = makerOf(key)
      const same = [...this.collectors.values()].filter(({ box }) => makerOf(box.key) === maker)
      // One place is kept for the box that is written to.
      const hasRoom = this.collectors.size < MAX_OPEN_BOXES - 1
      if (hasRoom && same.length < (maker ? MAX_BOXES_OF_MEMBER : MAX_BOXES_OF_OTHERS)) await this.open(key)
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
      if (!isBehind && (!collector.isRead || box.visitors.length > 1)) continue
      const isHere = (hash: string) => share.store.has(hash as Hash)
      if (share.copier.unfinished.size > 0 && ![...box.listed.chunk.keys()].every(isHere)) continue
      await share.store.flush()
      await share.room.synced()
      this.collectors.delete(box.key.box)
      this.left.add(box.key.box)
      await box.leave()
      this.onNews()
    }
  }
}
