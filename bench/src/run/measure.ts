import { constants } from 'node:os'
import type { Workload } from '../workloads/workload.ts'
import { Cluster } from './cluster.ts'
import { NoFigure, withinRunLimit } from './limits.ts'

export type Outcome =
  /** For each run, one figure for each of the workload's metrics. */
  { kind: 'measured'; runs: number[][] } | { kind: 'no-figure'; reason: string } | { kind: 'failed' }

/**
 * The systems take turns run by run, so that a drift in the machine's speed falls on all alike. One that gives no
 * figures is not run again: a median of only the runs that finished would flatter.
 */
export async function measure(
  workload: Workload,
  systems: string[],
  runCount: number,
): Promise<Map<string, Outcome>> {
  const outcomes = new Map(
    systems.map((system): [string, Outcome] => [system, { kind: 'measured', runs: [] }]),
  )
  for (let run = 1; run <= runCount; run++) {
    for (const [system, outcome] of outcomes) {
      if (outcome.kind !== 'measured') continue
      console.error(`${workload.name} on ${system}, run ${run} of ${runCount}`)
      try {
        outcome.runs.push(await runOnce(workload, system))
      } catch (error) {
        if (!(error instanceof NoFigure)) console.error(`FAILED: ${workload.name} on ${system}:`, error)
        outcomes.set(
          system,
          error instanceof NoFigure ? { kind: 'no-figure', reason: error.message } : { kind: 'failed' },
        )
      }
    }
  }
  return outcomes
}

async function runOnce(workload: Workload, system: string): Promise<number[]> {
  const cluster = new Cluster(system, workload.goal)
  let interruption: NodeJS.Signals | undefined
  // Killing the peers ends the run, which then leaves through the clean-up below.
  const interrupt = (signal: NodeJS.Signals) => {
    interruption = signal
    void cluster.destroy()
  }
  process.on('SIGINT', interrupt).on('SIGTERM', interrupt)
  try {
    return await withinRunLimit(() => workload.run(cluster))
  } finally {
    await cluster.destroy()
    if (interruption) process.exit(128 + constants.signals[interruption])
    process.off('SIGINT', interrupt).off('SIGTERM', interrupt)
  }
}
