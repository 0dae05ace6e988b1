import type { Goal } from '../adapter.ts'
import type { Cluster } from '../run/cluster.ts'

/** One row of the table. More is better for entries a second, and less for every other unit. */
export interface Metric {
  title: string
  unit: 'entries/s' | 'ms' | 'MiB' | 'B'
  bar?: Bar
}

/** What meshlog aims for: to be so many times better than the best rival, or to stay under a ceiling. */
export type Bar = { timesBetter: number } | { shareOfRival: number } | { atMost: number }

export interface Workload {
  name: string
  goal: Goal
  metrics: Metric[]
  /** Gives one figure for each metric, having checked every peer's content. */
  run(cluster: Cluster): Promise<number[]>
}
