import { median } from '../median.ts'
import { checkContent } from '../run/check.ts'
import { NoFigure, withinMeasuredLimit } from '../run/limits.ts'
import { elapsedMs } from './spans.ts'
import type { Workload } from './workload.ts'

const ENTRIES_EACH = 50

export const final: Workload = {
  name: 'final',
  goal: 'finality',
  metrics: [{ title: 'write until final, 3 voters, p50', unit: 'ms', bar: { timesBetter: 10 } }],
  async run(cluster) {
    const voters = await cluster.found('voter', 'voter')
    if (!(await voters[0].call('hasFinality'))) throw new NoFigure('has no finality')
    const latenciesMs: number[] = []
    await withinMeasuredLimit(async () => {
      // Every voter takes a turn, since a leader's own writes have a shorter way to go.
      for (const voter of voters) {
        const spans = await voter.call('appendEachUntilFinal', latenciesMs.length, ENTRIES_EACH)
        latenciesMs.push(...spans.map((span) => elapsedMs(span)))
      }
    })
    await checkContent(voters, latenciesMs.length)
    return [median(latenciesMs)]
  },
}
