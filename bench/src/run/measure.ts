import { constants } from 'node:os'
import type { Workload } from '../workloads/workload.ts'
import { Cluster } from './cluster.ts'
import { NoFigure, withinRunLimit } from './limits.ts'

export type Outcome =
  /** For each run, one figure for each of the workload's metrics. */
  { kind: 'measured'; runs: number[][] } | { kind: 'no-figure'; reason: string } | { kind: 'failed' }

/** Stops at the first run without figures: a median of only the runs that finished would flatter. */
export async function measure(workload: Workload, system: string, runCount: number): Promise<Outcome> {
  const runs: number[][] = []
  try {
    while (runs.length < runCount) {
      console.error(`${workload.name} on ${system}, run ${runs.length + 1} of ${runCount}`)
      runs.push(await runOnce(workload, system))
    }
    return { kind: 'measured', runs }
  } catch (error) {
    if (error instanceof NoFigure) return { kind: 'no-figure', reason: error.message }
    console.error(`FAILED: ${workload.name} on ${system}:`, error)
    return { kind: 'failed' }
  }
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
