import { median } from '../median.ts'
import type { Outcome } from '../run/measure.ts'
import { SUBJECT } from '../systems.ts'
import type { Metric, Workload } from '../workloads/workload.ts'
import { compare } from './comparison.ts'
import { formatFigure } from './figures.ts'

export interface Result {
  workload: Workload
  /** By system, in the order of the columns. */
  outcomes: Map<string, Outcome>
}

export function renderTable(systems: string[], results: Result[]): string {
  const header = ['workload', 'unit', ...systems, `${SUBJECT} to best rival`, 'bar', 'met']
  const rows = results.flatMap(({ workload, outcomes }) =>
    workload.metrics.map((metric, index) => renderRow(metric, index, outcomes)),
  )
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`).join('\n')
}

function renderRow(metric: Metric, index: number, outcomes: Result['outcomes']): string[] {
  const cells: string[] = []
  const rivals: number[] = []
  let ours: number | undefined
  for (const [system, outcome] of outcomes) {
    if (outcome.kind !== 'measured') {
      cells.push(outcome.kind === 'failed' ? '**FAILED**' : outcome.reason)
      continue
    }
    const figures = outcome.runs.flatMap((run) => run[index] ?? [])
    const middle = median(figures)
    cells.push(formatFigure(middle) + renderSpread(figures))
    if (system === SUBJECT) ours = middle
    else rivals.push(middle)
  }
  const { ratio = '-', bar = '-', met } = compare(metric, ours, rivals)
  return [metric.title, metric.unit, ...cells, ratio, bar, met === undefined ? '-' : met ? 'yes' : '**no**']
}

function renderSpread(figures: number[]): string {
  if (figures.length === 1) return ''
  return ` (${formatFigure(Math.min(...figures))} to ${formatFigure(Math.max(...figures))})`
}
