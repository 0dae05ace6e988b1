import { MAX_ENTRY_BYTES, MAX_FRAME_ENTRIES, MAX_PARENTS, MINUTE_MS, PAGE_BYTES } from '../limits.ts'
import { sealsFor } from '../log/tail.ts'
import { FIRST_PATIENCE_MS, type Link } from './link.ts'
import type { Page, Status, Want } from './messages.ts'
import type { Source } from './source.ts'

/** What looks missing is usually on its way over another link. */
const GRACE_MS = 25
/** One pull runs at a time so that nothing comes twice, but one that gets nowhere holds up the others only so long. */
const TURN_MS = 500
const LONGEST_TURN_MS = 3000

const sum = (entries: readonly Uint8Array[], measure: (entry: Uint8Array) => number) =>
  entries.reduce((total, entry) => total + measure(entry), 0)

/**
 * Fetches what pushes did not bring, a page at a time. The asker keeps all the state, so a lost or cut transfer
 * goes on where it stopped, and no more than two pages are ever on their way.
 */
export class Puller {
  constructor(private readonly source: Source) {}

  /** Whether a link has used up its share. What it has is then pulled once seals have made room. */
  putsOff(link: Link): boolean {
    const isFull = this.source.shareLeft(link) <= 0
    link.hasMore ||= isFull
    return isFull
  }

  onStatus(link: Link, status: Status, nowMs: number): void {
    const sinceMs = link.isExchanged ? nowMs : -Infinity
    this.review(link)
    // An older offer that is still unmet stays, or a steady stream of statuses would put the pull off for ever.
    link.offer = { status, sinceMs: link.offer?.sinceMs ?? sinceMs }
    this.review(link)
  }

  serve({ seal, cursor, have }: Want): Page {
    const { source } = this
    const blocks = source.blocksAfter(seal)
    const page: Page = { type: 'page', blocks, entries: [], seal: seal + blocks.length, cursor, more: true }
    if (page.seal < source.head().number) return page

    const held = source.tail.closureOf(have, cursor)
    let size = 0
    for (const { entry, arrival } of source.tail.since(cursor)) {
      if (size > PAGE_BYTES || page.entries.length === MAX_FRAME_ENTRIES) return page
      page.cursor = arrival
      if (held.has(entry)) continue
      page.entries.push(entry.bytes)
      size += entry.bytes.length
    }
    return { ...page, cursor: source.arrivals(), more: false }
  }

  onPage(link: Link, page: Page, nowMs: number): void {
    const { source } = this
    const { pull } = link
    if (!pull || sum(page.entries, ({ length }) => length) > PAGE_BYTES + MAX_ENTRY_BYTES) return
    if (nowMs - pull.askedMs < link.patienceMs / 2)
      link.patienceMs = Math.max(FIRST_PATIENCE_MS, link.patienceMs / 2)
    // The next page is asked for first, so that it travels while this one is checked.
    const goesOn =
      page.more && (page.entries.length === 0 || sum(page.entries, sealsFor) < source.shareLeft(link))
    if (goesOn) {
      this.ask(link, page.seal, page.cursor, nowMs)
      source.sendUrgent(link)
    }

    const [sealsBefore, entriesBefore] = [source.head().number, source.arrivals()]
    source.expect(page.entries)
    source.takeBlocks(page.blocks, link)
    const whole = source.head().number >= page.seal || page.blocks.length === 0
    const isPutOff = page.entries.length > 0 && this.putsOff(link)
    const taken =
      whole && (isPutOff || page.entries.every((entry) => source.takeEntry(entry, link) === 'done'))
    // Any member can make up entries for as long as it likes, but not seals.
    const hasNewEntries = source.arrivals() > entriesBefore && nowMs - pull.startedMs < LONGEST_TURN_MS
    if (hasNewEntries || source.head().number > sealsBefore) pull.progressMs = nowMs
    // A page may answer an earlier request and so move the cursor too far. What then fails to fit starts it over.
    if (!isPutOff) link.cursor = taken ? Math.max(link.cursor, page.cursor) : 0
    if (taken && goesOn && !isPutOff) return

    link.pull = undefined
    link.hasMore ||= taken && page.more
    link.isExchanged ||= !link.hasMore
    if (!taken || (link.offer && link.offer.sinceMs <= pull.startedMs)) link.offer = undefined
    link.resume(pull.startedMs)
  }

  /** Starts a pull if one is due. Returns when to look again. */
  step(links: Iterable<Link>, nowMs: number): number {
    let wakeMs = Infinity
    let turnEndsMs = -Infinity
    let next: Link | undefined
    for (const link of links) {
      if (link.pull && nowMs >= link.pull.askedMs + link.patienceMs) {
        link.pull = undefined
        link.patienceMs = Math.min(2 * link.patienceMs, MINUTE_MS)
      }
      if (link.pull) {
        wakeMs = Math.min(wakeMs, link.pull.askedMs + link.patienceMs)
        turnEndsMs = Math.max(turnEndsMs, link.pull.progressMs + TURN_MS)
        continue
      }
      this.review(link)
      if (!link.isUp || link.isForked || !this.source.trusts(link.peer)) continue
      const dueMs = this.dueMs(link)
      if (dueMs > nowMs) wakeMs = Math.min(wakeMs, dueMs)
      else if (!next || link.pulledMs < next.pulledMs) next = link
    }
    if (!next) return wakeMs
    if (turnEndsMs > nowMs) return Math.min(wakeMs, turnEndsMs)
    next.pull = { startedMs: nowMs, askedMs: nowMs, progressMs: nowMs }
    next.pulledMs = nowMs
    next.hasMore = false
    this.ask(next, this.source.head().number, next.cursor, nowMs)
    return Math.min(wakeMs, nowMs + TURN_MS)
  }

  /** Of a link that has used up its share only seals are wanted, and the votes and certificates that it has sent. */
  private dueMs(link: Link): number {
    const { source } = this
    const { offer, stalledSinceMs = Infinity } = link
    const hasRoom = source.shareLeft(link) > 0
    if (hasRoom && link.hasMore) return -Infinity
    const isWanted = offer !== undefined && (hasRoom || offer.status.seal > source.head().number)
    return Math.min(isWanted ? offer.sinceMs : Infinity, stalledSinceMs) + GRACE_MS
  }

  /** Forgets an offer once we hold all of it. */
  private review(link: Link): void {
    const { source } = this
    const status = link.offer?.status
    if (!status || status.seal > source.head().number) return
    const hasHeads = status.heads.every((id) => source.has(id))
    // The cursor says that we hold it all, and the heads show otherwise.
    if (!hasHeads && link.cursor >= status.arrivals) link.cursor = 0
    if (!hasHeads || (status.moreHeads && link.cursor < status.arrivals)) return
    link.cursor = Math.max(link.cursor, status.arrivals)
    link.offer = undefined
    link.isExchanged = true
  }

  private ask(link: Link, seal: number, cursor: number, nowMs: number): void {
    const { source } = this
    if (link.pull) link.pull.askedMs = nowMs
    const have = [...source.provisionalHeads().slice(-MAX_PARENTS), ...source.tail.landmarks()]
    const queue = source.isBacklogged() ? link.afterSync : link.urgent
    queue.push({ type: 'want', seal, cursor, have })
  }
}
