import { parentPort } from 'node:worker_threads'
import { loadSodium } from './group.ts'
import { JOBS, type Job } from './jobs.ts'

await loadSodium()
parentPort?.on('message', ({ name, inputs }: Job) => {
  parentPort?.postMessage((JOBS[name] as (...inputs: Job['inputs']) => unknown)(...inputs))
})
