import { MINUTE_MS } from '../limits.ts'
import type { EntryId } from '../log/ids.ts'
import { members, type Condition, type Member } from '../room/records.ts'
import { leaseOf, tasksHeldBy } from '../room/task-state.ts'
import type { OpenRoom } from './open-room.ts'
import { renewAll } from './renewal.ts'

export const DEFAULT_SILENCE_MS = 15 * MINUTE_MS

/**
 * Publishes the condition of this peer's participants from what it sees of them, and only when that changes.
 * It renews no lease unasked: a hung agent must not keep its task because its daemon lives.
 */
export class Presence {
  private readonly startedMs = Date.now()
  private readonly seenMs = new Map<EntryId, number>()
  private readonly attached = new Map<EntryId, number>()
  private readonly timer: NodeJS.Timeout

  constructor(
    private readonly room: OpenRoom,
    private readonly silenceMs: number,
  ) {
    this.timer = setInterval(() => this.review(), Math.min(silenceMs / 4, MINUTE_MS)).unref()
  }

  /** Any command is a sign of life. */
  see(member: EntryId): void {
    this.seenMs.set(member, Date.now())
  }

  /** It is at work. What it said of itself stands until it `movesOn` to or from a task. */
  active(id: EntryId, movesOn = false): void {
    this.see(id)
    const member = this.room.engine.view().get(members, id)
    if (member && (member.signal?.auto !== false || movesOn)) this.publish(member, 'working')
  }

  /** A client that is waiting for work is alive, however long it says nothing. */
  async whileAttached<T>(member: EntryId, wait: () => Promise<T>): Promise<T> {
    const count = (change: number) => this.attached.set(member, (this.attached.get(member) ?? 0) + change)
    this.active(member)
    count(1)
    try {
      return await wait()
    } finally {
      count(-1)
      this.see(member)
    }
  }

  /** Renews what it holds while it shows signs of life, here or to the caller. Gives the time until the next call. */
  tend(member: Member, callerSilentMs: number): number {
    const { id } = member
    const seenMs = Math.max(this.seenMs.get(id) ?? 0, Date.now() - callerSilentMs)
    this.seenMs.set(id, seenMs)
    const leftMs = this.attached.get(id) ? this.silenceMs : seenMs + this.silenceMs - Date.now()
    if (leftMs <= 0) {
      this.review()
      return Infinity
    }
    if (member.signal?.auto) this.publish(member, 'working')
    const nextMs = renewAll(this.room, member)
    return nextMs < Infinity ? Math.min(nextMs, leftMs) : Infinity
  }

  stop(): void {
    clearInterval(this.timer)
  }

  leave(): void {
    for (const member of this.room.hosted()) if (member.signal) this.publish(member, 'gone')
  }

  private review(): void {
    const view = this.room.engine.view()
    for (const member of this.room.hosted(view)) {
      const { id, signal } = member
      const silentMs = Date.now() - (this.seenMs.get(id) ?? this.startedMs)
      const mayChange = signal?.condition === 'working' || (signal?.condition === 'stuck' && signal.auto)
      if (!mayChange || this.attached.get(id) || silentMs < this.silenceMs) continue
      const leasesMs = tasksHeldBy(view, id).map((task) => leaseOf(task)?.lengthMs ?? 0)
      // Whoever took a long lease meant to be quiet for a while.
      if (leasesMs.length === 0) this.publish(member, 'gone')
      else if (leasesMs.some((lengthMs) => silentMs >= lengthMs / 2)) this.publish(member, 'stuck')
    }
  }

  private publish(member: Member, condition: Condition): void {
    const author = member.signal?.condition === condition ? undefined : this.room.authorFor(member)
    if (author) this.room.engine.write(author, 'signal', { condition, auto: true })
  }
}
