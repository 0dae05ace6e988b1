import { MAX_FRAME_ENTRIES, MAX_PARENTS, PUSH_WINDOW_BYTES, SECOND_MS } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'
import { Link, type Handled } from './link.ts'
import type { Status, SyncMessage } from './messages.ts'
import { Puller } from './pull.ts'
import type { Source } from './source.ts'

/** Voters must notice a lost leader quickly. Other links need only be noticed in the end. */
const VOTER_HEARTBEAT_MS = SECOND_MS / 2
const HEARTBEAT_MS = 2 * SECOND_MS
const MISSED_HEARTBEATS = 4
/** What a decoded entry costs beside its bytes. */
const ITEM_BYTES = 100
const ACKNOWLEDGE_BYTES = PUSH_WINDOW_BYTES / 8

type Queue = 'urgent' | 'afterSync'

/**
 * Keeps this peer and its links in step. What is new is pushed at once, at best effort; statuses show what a push
 * missed, and a pull fetches it.
 */
export class Replicator {
  readonly links = new Set<Link>()
  private readonly puller: Puller
  private readonly audiences = new Map<Link | undefined, Link[]>()
  private resumedAt = 0

  constructor(private readonly source: Source) {
    this.puller = new Puller(source)
  }

  open(peer: PublicKey, nowMs: number): Link {
    const link = new Link(peer, nowMs)
    this.links.add(link)
    return link
  }

  close(link: Link): void {
    if (this.links.delete(link)) this.linksChanged()
  }

  receive(link: Link, message: SyncMessage, frameBytes: number, nowMs: number): void {
    const { source } = this
    if (message.type === 'status') return this.onStatus(link, message, nowMs)
    if (message.type === 'fork') return void (link.isForked = source.takeFork(message, link) || link.isForked)
    if (link.isForked) return
    if (message.type === 'want') return void (link.wanted = message)
    if (message.type === 'page') return this.puller.onPage(link, message, nowMs)
    if (message.type === 'sealed') {
      return link.inTurn(() => source.takeCertificate(message.block, link), frameBytes, nowMs)
    }

    link.received = Math.max(link.received, message.pushed)
    if (link.received - link.receivedTold >= ACKNOWLEDGE_BYTES) link.owesStatus = true
    const { entries } = message
    if (this.puller.putsOff(link)) return
    source.expect(entries)
    let taken = 0
    const takeRest = (): Handled => {
      for (let entry = entries[taken]; entry && !this.puller.putsOff(link); entry = entries[++taken]) {
        const outcome = source.takeEntry(entry, link)
        // One forgery costs a signature check; the rest of its message is not worth more.
        if (outcome !== 'done') return outcome === 'early' ? 'early' : 'done'
      }
      return 'done'
    }
    link.inTurn(takeRest, frameBytes + ITEM_BYTES * entries.length, nowMs)
  }

  /** Passes new entries on. They need not be synced here first: one that a crash loses simply comes back. */
  push(entry: Uint8Array, from: Link | undefined, when: Queue): void {
    for (const link of this.audienceFor(from)) {
      if (link.pushed - link.acknowledged > PUSH_WINDOW_BYTES) {
        link.skipped = true
        continue
      }
      link.pushed += entry.length
      const last = link[when].at(-1) as SyncMessage | undefined
      if (last?.type !== 'entries' || last.entries.length === MAX_FRAME_ENTRIES)
        link[when].push({ type: 'entries', entries: [entry], pushed: link.pushed })
      else if (last.entries.push(entry)) last.pushed = link.pushed
    }
  }

  /** Passes a new seal on: as its certificate, or, after a stretch of history, as a status that invites a pull. */
  announce(
    certificate: (() => Uint8Array) | undefined,
    from: Link | undefined,
    when: Queue,
    hasIt?: (link: Link) => boolean,
  ): void {
    let block: Uint8Array | undefined
    for (const link of this.audienceFor(from)) {
      if (hasIt?.(link)) continue
      if (certificate) link[when].push({ type: 'sealed', block: (block ??= certificate()) })
      else link.owesStatus = true
    }
  }

  /** Retries what came early, and notices links that went quiet. */
  refresh(nowMs: number): void {
    const { source } = this
    for (let held; (held = source.arrivals() + source.head().number) !== this.resumedAt;) {
      this.resumedAt = held
      for (const link of this.links) if (link.stalledSinceMs !== undefined) link.resume()
    }
    for (const link of this.links) {
      const hears =
        link.status !== undefined && nowMs - link.heardMs < MISSED_HEARTBEATS * this.heartbeatMs(link)
      const isUp = hears && link.status?.hearsYou === true && !link.isForked
      if (hears !== link.hears) link.owesStatus = true
      if (!hears) link.isExchanged = false
      if (isUp !== link.isUp) this.linksChanged()
      link.hears = hears
      link.isUp = isUp
    }
  }

  /** Queues the pulls, pages and statuses that are due. Returns when to call again. */
  step(nowMs: number): number {
    let wakeMs = this.puller.step(this.links, nowMs)
    for (const link of this.links) {
      if (link.wanted) link.afterSync.push(this.puller.serve(link.wanted))
      link.wanted = undefined
      const heartbeatMs = this.heartbeatMs(link)
      // On a shared beat, so that an idle peer wakes once for all its links.
      const dueMs = (sentMs: number) => (Math.floor(sentMs / heartbeatMs) + 1) * heartbeatMs
      if (link.owesStatus || nowMs >= dueMs(link.statusSentMs)) this.sendStatus(link, nowMs)
      wakeMs = Math.min(wakeMs, dueMs(link.statusSentMs))
    }
    return wakeMs
  }

  private onStatus(link: Link, status: Status, nowMs: number): void {
    const { source } = this
    link.status = status
    if (status.links) {
      link.neighbours = new Set(status.links)
      this.audiences.clear()
    }
    link.received = Math.max(link.received, status.pushed)
    link.acknowledged = Math.max(link.acknowledged, Math.min(status.received, link.pushed))
    if (link.skipped) link.owesStatus = true
    link.skipped = false
    if (status.seal <= source.head().number) link.isForked = source.hashAt(status.seal) !== status.hash
    if (!link.isForked) this.puller.onStatus(link, status, nowMs)
  }

  private sendStatus(link: Link, nowMs: number): void {
    const { source } = this
    const { epoch, number, hash } = source.head()
    const heads = source.provisionalHeads()
    link.afterSync.push({
      type: 'status',
      epoch,
      seal: number,
      hash,
      heads: heads.slice(-MAX_PARENTS),
      moreHeads: heads.length > MAX_PARENTS,
      arrivals: source.arrivals(),
      pushed: link.pushed,
      received: link.received,
      hearsYou: link.hears,
      links: link.owesLinks ? [...this.links].filter(({ isUp }) => isUp).map(({ peer }) => peer) : undefined,
      ...source.standing(),
    })
    if (link.status && (link.isForked || link.status.epoch < epoch)) {
      link.afterSync.push(source.forkFrom(link.status.epoch, link.status.seal))
    }
    link.statusSentMs = nowMs
    link.receivedTold = link.received
    link.owesStatus = link.owesLinks = false
  }

  /**
   * Who gets from us what came from `from`: those whom it could not tell itself, and of all who could pass it on
   * to them, we come first. So a chain works, and in a dense room an entry still arrives about once.
   */
  private audienceFor(from: Link | undefined): Link[] {
    let audience = this.audiences.get(from)
    if (audience) return audience
    const { self } = this.source
    const voters = this.source.voters()
    const rank = (peer: PublicKey) => (voters.includes(peer) ? String(voters.indexOf(peer)) : `~${peer}`)
    const before = [...(from?.neighbours ?? [])].filter((peer) => rank(peer) < rank(self))
    const isLeftToUs = (to: Link) =>
      !from ||
      (to !== from && !from.neighbours.has(to.peer) && !before.some((peer) => to.neighbours.has(peer)))
    audience = [...this.links].filter((link) => link.isUp && isLeftToUs(link))
    this.audiences.set(from, audience)
    return audience
  }

  private linksChanged(): void {
    this.audiences.clear()
    for (const link of this.links) link.owesLinks = true
  }

  private heartbeatMs({ peer }: Link): number {
    const voters = this.source.voters()
    return voters.includes(peer) && voters.includes(this.source.self) ? VOTER_HEARTBEAT_MS : HEARTBEAT_MS
  }
}
