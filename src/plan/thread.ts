import { once } from 'node:events'
import type { Worker } from 'node:worker_threads'
import { MINUTE_MS } from '../limits.ts'
import { Turns } from '../turns.ts'
import { startWorker } from '../workers.ts'
import type { Job, Jobs } from './jobs.ts'

/** Starting a thread costs more than a day's work on it, so one is kept between the steps of a plan. */
const IDLE_MS = 5 * MINUTE_MS

/** One worker thread, there only while it has been needed lately. */
export class Thread {
  private readonly turns = new Turns()
  private worker?: Worker
  private timer?: NodeJS.Timeout

  run<Name extends keyof Jobs>(
    name: Name,
    ...inputs: Parameters<Jobs[Name]>
  ): Promise<ReturnType<Jobs[Name]>> {
    return this.turns.take(async () => {
      clearTimeout(this.timer)
      const worker = (this.worker ??= startWorker('planner'))
      worker.postMessage({ name, inputs } satisfies Job<Name>)
      try {
        const [result] = (await once(worker, 'message')) as [ReturnType<Jobs[Name]>]
        return result
      } catch (error) {
        this.worker = undefined
        throw error
      } finally {
        this.timer = setTimeout(() => void this.stop(), IDLE_MS)
      }
    })
  }

  stop(): Promise<void> {
    return this.turns.take(async () => {
      clearTimeout(this.timer)
      await this.worker?.terminate()
      this.worker = undefined
    })
  }
}
