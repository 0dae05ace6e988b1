import { parentPort } from 'node:worker_threads'
import { hasSignatureOf } from '../../log/crypto.ts'
import type { Job } from './job.ts'

parentPort?.on('message', ({ scope, signed, reached, goodFrom }: Job) => {
  for (let index = signed.length - 1; index > Atomics.load(reached, 0); index--) {
    const one = signed[index]
    if (!one || !hasSignatureOf(one, one.key, scope)) return
    Atomics.store(goodFrom, 0, index)
  }
})
