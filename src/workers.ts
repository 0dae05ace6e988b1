import { createRequire } from 'node:module'
import { Worker, type WorkerOptions } from 'node:worker_threads'

/** Starts a worker's bundle. It is found through the package's `imports`, which hold for the source and the build alike. */
export const startWorker = (bundle: string, options?: WorkerOptions) =>
  new Worker(createRequire(import.meta.url).resolve(`#dist/${bundle}.js`), { execArgv: [], ...options })
