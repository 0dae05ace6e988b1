import { median } from '../median.ts'
import { formatFigure } from '../report/figures.ts'

export type Row = [what: string, figure: string]

export async function elapsedMs(work: () => unknown): Promise<number> {
  const startMs = performance.now()
  await work()
  return performance.now() - startMs
}

export async function samplesMs(times: number, work: (turn: number) => unknown): Promise<number[]> {
  const samples: number[] = []
  while (samples.length < times) samples.push(await elapsedMs(() => work(samples.length)))
  return samples
}

/** Times the works turn by turn, so that a drift in the machine's speed falls on all alike. */
export async function mediansMs(times: number, works: ((turn: number) => unknown)[]): Promise<number[]> {
  const samples = works.map((): number[] => [])
  for (let turn = 0; turn < times; turn++) {
    for (const [at, work] of works.entries()) samples[at]?.push(await elapsedMs(() => work(turn)))
  }
  return samples.map(median)
}

export const ms = (figure = NaN) => `${formatFigure(figure)} ms`
export const mib = (figure: number) => `${formatFigure(figure)} MiB`
export const rate = (entries: number, elapsedMs: number) =>
  `${formatFigure((entries * 1000) / elapsedMs)} entries/s`

export function percentiles(samples: number[]): string {
  const sorted = samples.toSorted((a, b) => a - b)
  return `${ms(median(samples))} p50, ${ms(sorted[Math.floor(sorted.length * 0.99)])} p99`
}
