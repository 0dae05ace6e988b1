import { inWords } from '../../../../src/duration.ts'
import { MeshError } from '../../../../src/errors.ts'
import { CALENDAR_DEADLINE_MS } from '../../../../src/limits.ts'
import type { Slots } from '../../../../src/plan/availability.ts'
import { checkCalendarSize } from '../../../../src/plan/calendar/refusals.ts'
import { notLoaded } from '../parts/lazy.tsx'
import type { Job, Reply } from './calendar-worker.ts'

/** For each candidate, whether the calendar has its owner busy. It is read in a worker, and given up at the deadline. */
export async function busyInFile(file: File, slots: Slots): Promise<boolean[]> {
  checkCalendarSize(file.name, file.size)
  const worker = new Worker('/calendar.js', { type: 'module' })
  const reading = new Promise<boolean[]>((resolve, reject) => {
    const fault = `${file.name} takes more than ${inWords(CALENDAR_DEADLINE_MS)} to read`
    const late = new MeshError('too_large', fault, 'Export fewer years, or tick your times yourself.')
    setTimeout(() => reject(late), CALENDAR_DEADLINE_MS)
    worker.onerror = () => reject(notLoaded())
    worker.onmessage = ({ data }: MessageEvent<Reply>) =>
      'error' in data ? reject(MeshError.parse(data.error)) : resolve(data.busy)
    worker.postMessage({ file, slots } satisfies Job)
  })
  return reading.finally(() => worker.terminate())
}
