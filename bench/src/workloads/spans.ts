import type { Span } from '../peer/commands.ts'

/** From the start of the earliest span to the end of the latest, whichever peers they came from. */
export function elapsedMs(...spans: Span[]): number {
  return Math.max(...spans.map((span) => span.endMs)) - Math.min(...spans.map((span) => span.startMs))
}

export function perSecond(count: number, ...spans: Span[]): number {
  return (count * 1000) / elapsedMs(...spans)
}
