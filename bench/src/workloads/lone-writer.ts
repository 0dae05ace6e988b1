import { checkContent } from '../run/check.ts'
import { withinMeasuredLimit } from '../run/limits.ts'
import { perSecond } from './spans.ts'
import type { Workload } from './workload.ts'

function loneWriter(command: 'appendEach' | 'appendInBatches', entries: number): Workload['run'] {
  return async (cluster) => {
    const [writer] = await cluster.found()
    const span = await withinMeasuredLimit(() => writer.call(command, 0, entries))
    await checkContent([writer], entries)
    return [perSecond(entries, span)]
  }
}

export const awaited: Workload = {
  name: 'awaited',
  goal: 'writing',
  metrics: [{ title: '5,000 awaited writes, one at a time', unit: 'entries/s', bar: { timesBetter: 4 } }],
  run: loneWriter('appendEach', 5_000),
}

export const bulk: Workload = {
  name: 'bulk',
  goal: 'writing',
  metrics: [{ title: '50,000 writes in bulk', unit: 'entries/s', bar: { timesBetter: 1.5 } }],
  run: loneWriter('appendInBatches', 50_000),
}
