import { randomUUID } from 'node:crypto'
import { MeshError } from '../errors.ts'
import { SECOND_MS } from '../limits.ts'
import type { Client, Input, Output } from './operations.ts'
import { despiteRestarts } from './reconnecting.ts'
import type { Receipt, TaskView } from './results.ts'

/** Most jobs of a busy queue are over before their claim needs watching. */
const UNWATCHED_MS = 100
const SETTLE_MS = 10 * SECOND_MS
const MAX_REASON_LENGTH = 4000

export interface Job {
  readonly task: TaskView
  /** Aborted when the claim is lost, or the worker is told to stop. Stop at once: another may be at it. */
  readonly signal: AbortSignal
}

export type Delivery = Pick<Input<'deliver'>, 'file' | 'dir' | 'artifact' | 'body'>

/** What it returns is delivered. If it throws, the task is released with the message. */
export type Perform = (job: Job) => Delivery | Promise<Delivery>

export interface JobReport extends Partial<Receipt> {
  task: string
  outcome: 'delivered' | 'released' | 'lost'
  reason?: string
}

export interface WorkOptions extends Pick<Input<'jobs.claim'>, 'lease' | 'provisional' | 'room' | 'as'> {
  /** Stop after one task, once its delivery is settled. */
  readonly once?: boolean
  /** Stop when no task could be claimed for this long. If there never was one, that is `nothing_ready`. */
  readonly timeout?: string | number
  readonly signal?: AbortSignal
  readonly onReport?: (report: JobReport) => unknown
}

export type Tally = Record<JobReport['outcome'], number>

/** Claims ready tasks and performs them, one at a time. A task that fails here is left to other workers. */
export async function work(client: Client, perform: Perform, options: WorkOptions = {}): Promise<Tally> {
  const { room, as, lease, provisional, once, signal } = options
  const tally: Tally = { delivered: 0, released: 0, lost: 0 }
  const failed: string[] = []
  const claimNext = async (except: string[], timeout: WorkOptions['timeout']) => {
    const input = { room, as, lease, provisional, timeout, except, key: randomUUID() }
    const claimed = await despiteRestarts(() => client.call('jobs.claim', input, { signal }), signal)
    return new HeldClaim(client, claimed, options)
  }
  const awaitNext = (isFirst: boolean) =>
    claimNext(failed, options.timeout).catch((error: MeshError) => {
      if (signal?.aborted || (!isFirst && error.code === 'nothing_ready')) return undefined
      throw error
    })

  let claim = signal?.aborted ? undefined : await awaitNext(true)
  while (claim) {
    const { ref } = claim
    let ahead: Promise<HeldClaim | undefined> | undefined
    // A claim that goes with the last delivery shares its sync, frame and seal.
    const claimAhead = () => {
      if (!once && !signal?.aborted) ahead = claimNext([...failed, ref], 0).catch(() => undefined)
    }
    const report = await claim.carryOut(perform, claimAhead)
    if (report.outcome !== 'delivered' && !claim.hasRunOut) failed.push(ref)
    tally[report.outcome]++
    await options.onReport?.(report)
    claim = (await ahead) ?? (once || signal?.aborted ? undefined : await awaitNext(false))
  }
  return tally
}

/** One claim of a worker, from when it is won until it is delivered, released or lost. */
class HeldClaim {
  private readonly job = new AbortController()
  private readonly watch = new AbortController()
  private readonly under: Pick<Input<'jobs.hold'>, 'ref' | 'claim' | 'room' | 'as'>
  private deadline?: NodeJS.Timeout
  private endsAtMs: number
  readonly ref: string
  private lostBy?: Error
  /** It was lost to time, and by nobody's decision, so the task is worth another try. */
  hasRunOut = false

  constructor(
    private readonly client: Client,
    private readonly claimed: Output<'jobs.claim'>,
    private readonly options: WorkOptions,
  ) {
    this.ref = claimed.task.ref
    this.endsAtMs = Date.now() + claimed.term.leftMs
    this.under = { ref: claimed.task.id, claim: claimed.entry, room: options.room, as: options.as }
  }

  /** `onSent` is called when a delivery with no files to take in is on its way. */
  async carryOut(perform: Perform, onSent: () => void): Promise<JobReport> {
    const { task } = this.claimed
    const { signal, once, provisional } = this.options
    const stop = () => this.job.abort(new Error('the worker was stopped'))
    if (signal?.aborted) stop()
    signal?.addEventListener('abort', stop)
    this.endIn(this.endsAtMs - Date.now())
    const unwatched = setTimeout(
      () => void this.hold().catch((error: Error) => this.lose(error)),
      UNWATCHED_MS,
    )
    try {
      this.job.signal.throwIfAborted()
      const delivery = await perform({ task, signal: this.job.signal })
      const patience = once && !provisional ? { wait: true, timeout: SETTLE_MS } : {}
      const input = { ...delivery, ...this.under, ...patience, key: randomUUID() }
      const delivering = despiteRestarts(() => this.client.call('deliver', input))
      if (input.file === undefined && input.dir === undefined) onSent()
      const { entry, settled } = await delivering
      return { task: task.ref, outcome: 'delivered', entry, settled }
    } catch (error) {
      return await this.giveUp(this.job.signal.aborted ? this.job.signal.reason : error)
    } finally {
      signal?.removeEventListener('abort', stop)
      clearTimeout(unwatched)
      clearTimeout(this.deadline)
      // Making the default reason would take a stack trace for each job.
      this.watch.abort('over')
    }
  }

  private async hold(): Promise<void> {
    const { signal } = this.watch
    let { endsMs } = this.claimed.term
    for (;;) {
      const input = { ...this.under, endsMs, provisional: this.options.provisional }
      const term = await despiteRestarts(() => this.client.call('jobs.hold', input, { signal }), signal)
      if (signal.aborted) return
      endsMs = term.endsMs
      this.endIn(term.leftMs)
    }
  }

  /** By a timer of its own, since a daemon that hangs or is cut off says nothing. */
  private endIn(leftMs: number): void {
    this.endsAtMs = Date.now() + leftMs
    clearTimeout(this.deadline)
    const runOut = () => {
      this.endsAtMs = 0
      this.lose(new Error('its lease ran out before a renewal was settled'))
    }
    if (leftMs > 0) this.deadline = setTimeout(runOut, leftMs)
    else runOut()
  }

  private lose(error: Error): void {
    if (this.job.signal.aborted || this.watch.signal.aborted) return
    this.lostBy = error
    this.hasRunOut = Date.now() > this.endsAtMs - UNWATCHED_MS
    this.job.abort(error)
  }

  private async giveUp(cause: unknown): Promise<JobReport> {
    const task = this.ref
    const reason = (cause instanceof Error ? cause.message : String(cause)).slice(0, MAX_REASON_LENGTH)
    const outcome = this.lostBy ? 'lost' : 'released'
    const input = { ...this.under, body: reason, key: randomUUID() }
    try {
      const { entry, settled } = await despiteRestarts(() => this.client.call('release', input))
      return { task, outcome, reason, entry, settled }
    } catch (error) {
      if (!['not_holder', 'lease_expired', 'invalid_transition'].includes(MeshError.from(error).code))
        throw error
      return { task, outcome: 'lost', reason }
    }
  }
}
