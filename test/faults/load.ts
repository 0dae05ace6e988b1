import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import type { MeshError, Receipt } from '../../src/index.ts'
import type { Random } from '../sim/random.ts'
import type { History } from './history.ts'
import type { Victim } from './victim.ts'

const WEIGHTS = { post: 8, announce: 2, work: 4, judge: 2, put: 1, lock: 2, read: 2 }
const MAX_OPEN_TASKS = 30
const LEASE_MS = 4000
const THINKING_MS = 40

/** One peer's user, who goes on whatever happens, and notes all that it is told. */
export class User {
  /** How often each error was the answer. */
  readonly errors = new Map<string, { count: number; message: string }>()
  private made = 0
  private cursor?: string
  private place = 0

  constructor(
    private readonly peer: Victim,
    private readonly history: History,
    private readonly random: Random,
  ) {}

  async actUntil(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await pause(this.random.below(2 * THINKING_MS))
      if (this.peer.isDead) continue
      await this[this.random.weighted(WEIGHTS)]().catch(({ code, message }: MeshError) =>
        this.errors.set(code, { count: (this.errors.get(code)?.count ?? 0) + 1, message }),
      )
    }
  }

  private newName = () => `${this.peer.name}-${this.made++}`

  private noted = <R extends Receipt>(receipt: R): R => {
    this.history.receipts.push({ entry: receipt.entry, settled: receipt.settled })
    return receipt
  }

  async post(): Promise<void> {
    const body = this.newName().padEnd(this.random.pick([20, 200, 2000]), '.')
    this.noted(await this.peer.call('post', { body, wait: this.random.chance(0.2), timeout: '1s' }))
  }

  async announce(): Promise<void> {
    if ((await this.peer.call('tasks', { ready: true })).tasks.length < MAX_OPEN_TASKS)
      this.noted(await this.peer.announce(this.newName(), { verdictBy: 'everyone' }))
  }

  /** All go for the oldest task, so that they meet. Some walk away from it. */
  async work(): Promise<void> {
    const { peer } = this
    const ref = (await peer.call('tasks', { ready: true })).tasks[0]?.ref
    if (ref === undefined) return
    const { task, entry, settled } = this.noted(
      await peer.call('claim', { ref, lease: LEASE_MS, timeout: '2s' }),
    )
    if (settled && task.fence !== null && task.leaseEnds) {
      const endsMs = Date.parse(task.leaseEnds)
      this.history.holds.push({ what: task.ref, entry, toldMs: Date.now(), endsMs, fence: task.fence })
    }
    const next = this.random.weighted({ deliver: 7, release: 2, leave: 1 })
    if (next === 'deliver') this.noted(await peer.call('deliver', { ref, artifact: this.newName() }))
    if (next === 'release') this.noted(await peer.call('release', { ref }))
  }

  async judge(): Promise<void> {
    for (const { ref } of (await this.peer.call('tasks', { state: 'DELIVERED' })).tasks.slice(0, 3))
      this.noted(await this.peer.call(this.random.chance(0.8) ? 'accept' : 'reject', { ref, body: 'so' }))
  }

  async put(): Promise<void> {
    const local = join(this.peer.folder, 'upload')
    writeFileSync(local, this.random.bytes(this.random.pick([100, 5000, 50_000])))
    await this.peer.call('fs.put', { local, to: `${this.peer.name}/${this.made++ % 20}`, force: true })
  }

  async lock(): Promise<void> {
    const path = this.random.pick(['one', 'two'])
    const startMs = Date.now()
    const { entry, settled } = this.noted(
      await this.peer.call('fs.lock', { path, lease: LEASE_MS, timeout: '2s' }),
    )
    if (settled)
      this.history.holds.push({ what: path, entry, toldMs: Date.now(), endsMs: startMs + LEASE_MS })
    this.noted(await this.peer.call('fs.unlock', { path }))
  }

  async read(): Promise<void> {
    const lines = await this.peer.log({ since: this.cursor })
    for (const line of lines.filter(({ settled }) => settled)) {
      this.history.sawSettled(this.place++, line)
      this.cursor = line.cursor
    }
  }
}
