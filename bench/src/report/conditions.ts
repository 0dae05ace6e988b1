import { availableParallelism, cpus, totalmem } from 'node:os'
import { PAYLOAD_BYTES } from '../payloads.ts'
import { MEASURED_LIMIT_S } from '../run/limits.ts'

export function describeMachine(): string {
  const processor = `${availableParallelism()} cores of ${cpus()[0]?.model ?? 'an unknown processor'}`
  const memory = `${Math.round(totalmem() / 2 ** 30)} GiB of memory`
  return `Node ${process.version} on ${process.platform} ${process.arch}, ${processor}, ${memory}.`
}

export function describeConditions(runs: number): string {
  return [
    runs === 1 ? 'One run each.' : `Median of ${runs} runs (lowest to highest).`,
    `The measured part of a run may take ${MEASURED_LIMIT_S} s.`,
    `One process a peer, on disk, TCP on 127.0.0.1, ${PAYLOAD_BYTES}-byte payloads.`,
    describeMachine(),
  ].join('\n')
}
