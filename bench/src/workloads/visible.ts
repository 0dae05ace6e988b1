import { median } from '../median.ts'
import { checkContent } from '../run/check.ts'
import { withinMeasuredLimit } from '../run/limits.ts'
import type { Workload } from './workload.ts'

const ENTRIES = 500

export const visible: Workload = {
  name: 'visible',
  goal: 'visibility',
  metrics: [{ title: 'write until visible on another peer, p50', unit: 'ms', bar: { timesBetter: 4 } }],
  async run(cluster) {
    const [author, watcher] = await cluster.found('writer')
    const latenciesMs: number[] = []
    await withinMeasuredLimit(async () => {
      for (let index = 0; index < ENTRIES; index++) {
        const [seen, written] = await Promise.all([
          watcher.call('waitVisible', index + 1),
          author.call('appendEach', index, 1),
        ])
        latenciesMs.push(seen.endMs - written.startMs)
      }
    })
    await checkContent([author, watcher], ENTRIES)
    return [median(latenciesMs)]
  },
}
