import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { MeshError } from '../../errors.ts'
import { HOUR_MS, MINUTE_MS, PLAN_AFTERLIFE_MS } from '../../limits.ts'
import type { PublicKey } from '../../log/ids.ts'
import { readLockedKey } from '../../plan/locked-key.ts'
import { Thread } from '../../plan/thread.ts'
import { closesMs, planIn } from '../../room/plan-records.ts'
import { readIfThere, replaceFile } from '../../store/files.ts'
import type { Home } from '../../store/home.ts'
import { IN_HOME } from '../../store/paths.ts'
import type { OpenRoom } from '../open-room.ts'
import { Steward } from './steward.ts'

/** A plan that is long over stays readable, but costs no connections and no mailbox. */
export function isRetired({ settled }: OpenRoom): boolean {
  const plan = planIn(settled)
  return plan !== undefined && Date.now() >= closesMs(plan) + PLAN_AFTERLIFE_MS
}

/** A home's plans: their stewards, the thread that these share, and the person's locked key. */
export class Desk {
  readonly thread = new Thread()
  private readonly stewards = new Map<OpenRoom, Steward>()
  private readonly waiting = new Set<() => void>()
  private readonly timer: NodeJS.Timeout
  private isClosed = false

  constructor(
    private readonly home: Home,
    private readonly log: (line: string) => void,
    retire: (room: OpenRoom) => void,
  ) {
    this.timer = setInterval(() => this.rooms.filter(isRetired).forEach(retire), HOUR_MS).unref()
  }

  get rooms(): OpenRoom[] {
    return [...this.stewards.keys()]
  }

  get lockedKey(): string | undefined {
    return readIfThere(join(this.home.path, IN_HOME.personKey))?.trim()
  }

  /** The public half of the person's key. */
  get person(): PublicKey | undefined {
    const { lockedKey } = this
    return lockedKey === undefined ? undefined : (readLockedKey(lockedKey).person as PublicKey)
  }

  keep(lockedKey: string): void {
    replaceFile(join(this.home.path, IN_HOME.personKey), `${lockedKey}\n`)
  }

  /** Takes a room on, if it is a plan. */
  attend(room: OpenRoom): void {
    if (!planIn(room.settled)) return
    const { home, thread, log } = this
    const host = { self: home.key.key, thread, log, person: () => this.person, onChange: () => this.wake() }
    this.stewards.set(room, new Steward(room, host))
  }

  async release(room: OpenRoom): Promise<void> {
    const steward = this.stewards.get(room)
    this.stewards.delete(room)
    await steward?.stop()
  }

  /** Cuts a wait short, through the signal that it is given, when any plan changes. */
  async orChange(
    outer: AbortSignal | undefined,
    wait: (signal: AbortSignal) => Promise<unknown>,
  ): Promise<void> {
    const cut = new AbortController()
    const wake = () => cut.abort('a plan changed')
    this.waiting.add(wake)
    outer?.addEventListener('abort', wake)
    try {
      if (!outer?.aborted && !this.isClosed) await wait(cut.signal)
    } finally {
      this.waiting.delete(wake)
      outer?.removeEventListener('abort', wake)
    }
    if (this.isClosed) throw new MeshError('daemon', 'the peer is stopping', 'Run the command again.')
  }

  /** Until any plan may look different. One can run out of days with no entry or seal to show for it. */
  nextChange(timeoutMs: number, outer?: AbortSignal): Promise<void> {
    const delayMs = Math.max(1, Math.min(timeoutMs, MINUTE_MS))
    return this.orChange(outer, (signal) => pause(delayMs, undefined, { signal }).catch(() => undefined))
  }

  async close(): Promise<void> {
    this.isClosed = true
    clearInterval(this.timer)
    this.wake()
    await Promise.all([...this.stewards.values()].map((steward) => steward.stop()))
    await this.thread.stop()
  }

  private wake(): void {
    for (const wake of this.waiting) wake()
  }
}
