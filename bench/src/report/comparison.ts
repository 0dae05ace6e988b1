import type { Metric } from '../workloads/workload.ts'
import { formatFigure } from './figures.ts'

export interface Comparison {
  ratio?: string
  bar?: string
  met?: boolean
}

/** Compares meshlog's median with the best of the rivals' medians, as far as there are any. */
export function compare({ unit, bar }: Metric, ours: number | undefined, rivals: number[]): Comparison {
  const isRate = unit === 'entries/s'
  const best = isRate ? Math.max(...rivals) : Math.min(...rivals)
  const share = ours === undefined || rivals.length === 0 ? undefined : ours / best
  const speedUp = ifKnown(share, (known) => (isRate ? known : 1 / known))
  const ratio = unit === 'ms' || isRate ? ifKnown(speedUp, asSpeedUp) : ifKnown(share, asShare)

  if (!bar) return { ratio }
  if ('atMost' in bar) {
    return { ratio, bar: `at most ${bar.atMost} ${unit}`, met: ifKnown(ours, (known) => known <= bar.atMost) }
  }
  if ('shareOfRival' in bar) {
    return {
      ratio,
      bar: asShare(bar.shareOfRival),
      met: ifKnown(share, (known) => known <= bar.shareOfRival),
    }
  }
  return {
    ratio,
    bar: asSpeedUp(bar.timesBetter),
    met: ifKnown(speedUp, (known) => known >= bar.timesBetter),
  }
}

function ifKnown<T>(figure: number | undefined, use: (known: number) => T): T | undefined {
  return figure === undefined ? undefined : use(figure)
}

function asSpeedUp(times: number): string {
  return `${formatFigure(times)}x as fast`
}

function asShare(share: number): string {
  return `${formatFigure(share)} of it`
}
