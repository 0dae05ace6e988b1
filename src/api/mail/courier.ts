import type { Chunk } from '../../files/content.ts'
import { MINUTE_MS, SECOND_MS } from '../../limits.ts'
import type { PublicKey } from '../../log/ids.ts'
import type { Channel } from '../../net/channel.ts'
import { HungUp } from '../../net/mailbox-client.ts'
import type { Full } from '../../net/mailbox-protocol.ts'
import type { MailState } from '../specs/mail.ts'
import type { Desk } from './desk.ts'
import { Visit } from './visit.ts'

/** A claim is settled before its mail is packed, and a burst of entries shares a parcel. */
const LULL_MS = 20
/** Each change widens the gap between rounds, and the gap fades. A lone write goes at once, and a stream about once a second. */
const GAP_PER_CHANGE_MS = 20
const GAP_FADES_MS = MINUTE_MS
/** A round looks at each provisional entry, so a long tail makes them rarer. */
const GAP_PER_ENTRY_MS = 0.02
const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 30 * SECOND_MS

/** Carries one room's mail to and from one relay, in rounds, and only when something has changed. */
export class Courier {
  /** Why the mailbox is closed, if the relay is up. */
  fault?: string
  private visit?: Visit
  private running?: Promise<void>
  /** How the room stood when the last round began, and whether that round left nothing to post. */
  private last = { standing: '', atMs: -Infinity, isPosted: false }
  private dueMs = Infinity
  private gapMs = 0
  private timer?: NodeJS.Timeout
  private wake?: () => void
  private retryMs = FIRST_RETRY_MS
  private hasCollected = false
  private isStopped = false

  /** `dial` gives nothing while the relay is down. */
  constructor(
    private readonly desk: Desk,
    private readonly dial: () => Promise<Channel> | undefined,
  ) {}

  get full(): Full | undefined {
    return this.visit?.sender?.full
  }

  get state(): MailState {
    if (!this.running) return 'closed'
    if (this.full) return 'full'
    return this.last.isPosted && this.last.standing === this.desk.standing() ? 'posted' : 'posting'
  }

  /** It is on its way to the mailbox, and has yet to read what was waiting there. */
  get isBehind(): boolean {
    return this.running !== undefined && !this.hasCollected
  }

  isVisitedBy(peer: PublicKey): boolean {
    return this.visit?.sender?.collector.box.visitors.includes(peer) === true
  }

  /** The caller owes this call whenever the relay has come up. */
  start(): void {
    const dialled = this.running || this.isStopped ? undefined : this.dial()
    if (!dialled) return
    clearTimeout(this.timer)
    this.running = this.run(dialled).then(() => {
      this.running = this.visit = undefined
      this.hasCollected = false
      this.last = { standing: '', atMs: -Infinity, isPosted: false }
      clearTimeout(this.timer)
      if (this.isStopped) return
      this.timer = setTimeout(() => this.start(), this.retryMs)
      this.retryMs = Math.min(2 * this.retryMs, LAST_RETRY_MS)
      this.desk.room.onChange()
    })
  }

  /** The caller owes this call whenever the room may have changed. */
  look(): void {
    if (this.visit && this.dueMs > this.earliestMs() && this.last.standing !== this.desk.standing())
      this.soon()
  }

  async fetch(chunk: Chunk): Promise<Uint8Array | undefined> {
    const bytes = await this.visit?.fetch(chunk).catch(() => undefined)
    // The card must say so, or a file larger than the box would never get further.
    if (bytes) this.wakeAt(performance.now() + SECOND_MS)
    return bytes
  }

  async stop(): Promise<void> {
    this.isStopped = true
    clearTimeout(this.timer)
    this.visit?.client.close()
    if (this.visit) await this.running
  }

  private async run(dialled: Promise<Channel>): Promise<void> {
    const { room, peer } = this.desk
    try {
      const visit = (this.visit = new Visit(await dialled, this.desk, () => this.soon()))
      if (this.isStopped) return
      void visit.client.closed.then(() => this.wake?.())
      await visit.start()
      this.fault = undefined
      while (!visit.client.isClosed) {
        await this.round(visit)
        this.retryMs = FIRST_RETRY_MS
        room.onChange()
        if (performance.now() < this.dueMs && !visit.client.isClosed)
          await new Promise<void>((resolve) => (this.wake = resolve))
      }
    } catch (error) {
      if (this.isStopped) return
      this.fault = error instanceof HungUp ? 'the relay hung up' : (error as Error).message
      peer.log(`mail: ${this.fault}`)
    } finally {
      this.visit?.client.close()
    }
  }

  private async round(visit: Visit): Promise<void> {
    const { desk } = this
    clearTimeout(this.timer)
    this.wake = undefined
    this.dueMs = Infinity
    this.gapMs *= Math.exp((this.last.atMs - performance.now()) / GAP_FADES_MS)
    this.last.atMs = performance.now()
    // On its way to a pin, a peer takes history from one other only, and knows too little to tell who is a member.
    const mayStart = !desk.room.engine.chain.pin
    if (mayStart) await visit.collect()
    if (!this.hasCollected) {
      this.hasCollected = true
      desk.room.onChange()
    }
    const standing = desk.standing()
    if (standing !== this.last.standing) this.gapMs += GAP_PER_CHANGE_MS
    const { wakeMs, isPosted } = mayStart ? await visit.send() : { wakeMs: Infinity, isPosted: true }
    this.last = { ...this.last, standing, isPosted }
    this.wakeAt(wakeMs)
  }

  private earliestMs(): number {
    const { desk, last } = this
    const gapMs = Math.max(this.gapMs, GAP_PER_ENTRY_MS * desk.room.engine.replica.tail.size)
    return desk.isClosing ? 0 : Math.max(performance.now() + LULL_MS, last.atMs + gapMs)
  }

  private soon(): void {
    this.wakeAt(this.earliestMs())
  }

  private wakeAt(atMs: number): void {
    if (atMs >= this.dueMs || !this.visit || this.isStopped) return
    clearTimeout(this.timer)
    this.dueMs = atMs
    this.timer = setTimeout(
      () => {
        this.dueMs = 0
        this.wake?.()
      },
      Math.max(0, atMs - performance.now()),
    )
  }
}
