import type { Worker } from 'node:worker_threads'
import type { CheckAhead } from '../../engine/lookahead.ts'
import { SECOND_MS } from '../../limits.ts'
import { startWorker } from '../../workers.ts'
import type { Job } from './job.ts'

const IDLE_MS = 5 * SECOND_MS

let running: { worker: Worker; idle: NodeJS.Timeout; job?: Job } | undefined

function start(): NonNullable<typeof running> {
  const worker = startWorker('checker')
  // The main thread checks whatever the worker has not, so losing it costs only time.
  worker.on('error', () => undefined).unref()
  const idle = setTimeout(() => {
    running = undefined
    void worker.terminate()
  }, IDLE_MS)
  return { worker, idle: idle.unref() }
}

const shared = (value: number) => new Int32Array(new SharedArrayBuffer(4)).fill(value)

/** One worker serves the process while there is work. A new job ends the one before, so none pile up. */
export const checkAhead: CheckAhead = (scope, signed) => {
  running ??= start()
  if (running.job) Atomics.store(running.job.reached, 0, running.job.signed.length)
  const job: Job = { scope, signed, reached: shared(0), goodFrom: shared(signed.length) }
  running.job = job
  running.idle.refresh()
  running.worker.postMessage(job)
  const { reached, goodFrom } = job
  return (index) => {
    if (index > Atomics.load(reached, 0)) Atomics.store(reached, 0, index)
    return index >= Atomics.load(goodFrom, 0)
  }
}
