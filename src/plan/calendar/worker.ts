import { parentPort, workerData } from 'node:worker_threads'
import { MeshError, type Failure } from '../../errors.ts'
import type { Slots, Span } from '../availability.ts'
import { busySpansIn, type CalendarFile } from './busy.ts'

export interface Job {
  readonly file: CalendarFile
  readonly slots: Slots
}

export type Reply = { busy: Span[] } | { error: Failure }

function reply({ file, slots }: Job): Reply {
  try {
    return { busy: busySpansIn(file, slots) }
  } catch (error) {
    return { error: MeshError.from(error).toJSON() }
  }
}

parentPort?.postMessage(reply(workerData as Job))
