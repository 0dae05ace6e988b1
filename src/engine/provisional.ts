import type { Entry } from '../log/entry.ts'
import type { EntryId } from '../log/ids.ts'
import type { Tail } from '../log/tail.ts'
import { dueBy } from '../room/deadlines.ts'
import { expireDue } from '../room/expiry.ts'
import { foldEntry, tryEntry, type Place } from '../room/fold.ts'
import type { Refusal } from '../room/rule.ts'
import { Overlay, type State } from '../room/state.ts'
import type { Ledger } from './ledger.ts'

const ENTRIES_PER_GRACE = 1000
const GRACE_MS = 50

/** The tail folded over the settled state, as if it were sealed now. It is folded only when someone looks. */
export class Provisional {
  private fold?: TailFold

  constructor(
    private readonly ledger: Ledger,
    private readonly tail: Tail,
  ) {}

  /** The state after the last entry, on which a new one is tried. */
  tip(nowMs: number): State {
    return this.current(nowMs).state
  }

  /** The state that people see: the tip, with what is due by now expired. */
  view(nowMs: number): State {
    const tip = this.tail.size === 0 ? this.ledger.state : this.tip(nowMs)
    if (dueBy(tip, nowMs).length === 0) return tip
    const view = new Overlay(tip)
    expireDue(view, nowMs)
    return view
  }

  refusalOf(id: EntryId, nowMs: number): Refusal | undefined {
    return this.current(nowMs).refusals.get(id)
  }

  /** Folds an entry that goes last, unless it would be void. The caller owes adding it to the tail if not. */
  tryLast(entry: Entry, nowMs: number): Refusal | undefined {
    const fold = this.current(nowMs)
    const refusal = tryEntry(fold.state, entry, this.placeAfter(fold, nowMs))
    if (!refusal) fold.count(entry, nowMs)
    return refusal
  }

  private current(nowMs: number): TailFold {
    const order = this.tail.order()
    const { number } = this.ledger.head
    let { fold } = this
    if (fold?.order !== order || fold.seal !== number || !fold.holdsAt(nowMs)) {
      fold = this.fold = new TailFold(order, number, new Overlay(this.ledger.state))
    }
    for (let entry = order[fold.length]; entry; entry = order[fold.length]) {
      const refusal = foldEntry(fold.state, entry, this.placeAfter(fold, nowMs))
      if (refusal) fold.refusals.set(entry.id, refusal)
      fold.count(entry, nowMs)
    }
    return fold
  }

  private placeAfter(fold: TailFold, nowMs: number): Place {
    const { epoch, count } = this.ledger.head
    return { epoch, position: count + fold.length + 1, sealTimeMs: nowMs }
  }
}

class TailFold {
  readonly refusals = new Map<EntryId, Refusal>()
  length = 0
  private latestMs = 0
  private cappedAtMs?: number

  constructor(
    readonly order: readonly Entry[],
    readonly seal: number,
    readonly state: State,
  ) {}

  count({ timeMs }: Entry, nowMs: number): void {
    this.length++
    this.latestMs = Math.max(this.latestMs, timeMs)
    if (timeMs > nowMs) this.cappedAtMs ??= nowMs
  }

  /**
   * An entry dated after now takes effect now, so a fold that has one is exact only for that instant. A long one is
   * kept a little longer, or one such entry would make every write fold the whole tail.
   */
  holdsAt(nowMs: number): boolean {
    const graceMs = Math.floor(this.length / ENTRIES_PER_GRACE) * GRACE_MS
    if (this.cappedAtMs === undefined && this.latestMs <= nowMs) return true
    return Math.abs(nowMs - (this.cappedAtMs ?? this.latestMs)) <= graceMs
  }
}
