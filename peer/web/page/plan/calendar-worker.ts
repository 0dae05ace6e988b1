import { MeshError, type Failure } from '../../../../src/errors.ts'
import type { Slots } from '../../../../src/plan/availability.ts'
import { busyIn } from '../../../../src/plan/calendar/busy.ts'

export interface Job {
  readonly file: File
  readonly slots: Slots
}

export type Reply = { busy: boolean[] } | { error: Failure }

async function reply({ file, slots }: Job): Promise<Reply> {
  try {
    return { busy: busyIn({ name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) }, slots) }
  } catch (error) {
    const unreadable = new MeshError('bad_calendar', `${file.name} cannot be read`, 'Choose an .ics file.')
    return { error: (error instanceof MeshError ? error : unreadable).toJSON() }
  }
}

onmessage = async ({ data }: MessageEvent<Job>) => postMessage(await reply(data))
