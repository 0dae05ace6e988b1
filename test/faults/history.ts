import { equal } from 'node:assert/strict'
import type { LogItem, Receipt } from '../../src/index.ts'

/** A claim or a lock that its holder was told is settled. */
export interface Hold {
  readonly what: string
  readonly entry: string
  readonly toldMs: number
  readonly endsMs: number
  readonly fence?: number
}

/** Peers go by the voters' median clock, and by their own while that is within a second of it. */
const CLOCK_SLACK_MS = 1500
const ENDS_A_HOLD = new Set(['release', 'deliver', 'file.unlock'])

const outcomeOf = (line: LogItem) => `${line.entry} ${line.void?.code ?? 'applied'}`

const none = (breaches: unknown[], promise: string) =>
  equal(breaches.length, 0, `${promise}, but: ${JSON.stringify(breaches.slice(0, 5))}`)

/** All that the peers told their users during a run, to be held against the log that they end with. */
export class History {
  readonly receipts: Receipt[] = []
  readonly holds: Hold[] = []
  /** By place in the order, as the first peer to show it had it. */
  private readonly settled: string[] = []
  private readonly contradictions: string[] = []

  sawSettled(place: number, line: LogItem): void {
    const outcome = outcomeOf(line)
    const first = (this.settled[place] ??= outcome)
    if (first !== outcome) this.contradictions.push(`${place}: ${first}, then ${outcome}`)
  }

  check(log: readonly LogItem[]): void {
    const places = new Map(log.map(({ entry }, place) => [entry, place]))
    const lineOf = (entry: string) => log[places.get(entry) ?? -1]
    none(
      this.receipts.filter(({ entry }) => !places.has(entry)),
      'no acknowledged write is lost',
    )
    none(
      this.receipts.filter(({ entry, settled }) => settled && lineOf(entry)?.void),
      'a write that was settled stays in force',
    )
    log.forEach((line, place) => this.sawSettled(place, line))
    none(this.contradictions, 'no settled outcome changes')
    equal(this.settled.length, log.length, 'nothing settled is missing')
    none(this.overlapsIn(log), 'nothing has two settled holders')
    const accepted = log
      .filter((line) => line.performative === 'accept' && !line.void)
      .map(({ task }) => task)
    equal(new Set(accepted).size, accepted.length, 'a task is accepted once')
  }

  /** A hold may follow another only after its end: by an entry between them, or by the true time. */
  private overlapsIn(log: readonly LogItem[]): Hold[][] {
    const byEntry = new Map(this.holds.map((hold) => [hold.entry, hold]))
    const latest = new Map<string, { hold: Hold; isEnded: boolean }>()
    const overlaps: Hold[][] = []
    for (const line of log) {
      const hold = byEntry.get(line.entry)
      const before = latest.get(hold?.what ?? line.task ?? line.path ?? '')
      if (before && !line.void && ENDS_A_HOLD.has(line.performative)) before.isEnded = true
      if (!hold) continue
      latest.set(hold.what, { hold, isEnded: false })
      if (!before) continue
      const isOver = before.isEnded || hold.toldMs + CLOCK_SLACK_MS >= before.hold.endsMs
      if (!isOver || (hold.fence ?? 1) <= (before.hold.fence ?? 0)) overlaps.push([before.hold, hold])
    }
    return overlaps
  }
}
