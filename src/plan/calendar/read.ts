import { once } from 'node:events'
import { readFile, stat } from 'node:fs/promises'
import { inWords } from '../../duration.ts'
import { MeshError } from '../../errors.ts'
import { CALENDAR_DEADLINE_MS, CALENDAR_HEAP_MIB } from '../../limits.ts'
import { blamingPath } from '../../store/files.ts'
import { startWorker } from '../../workers.ts'
import type { Slots, Span } from '../availability.ts'
import { checkCalendarSize } from './refusals.ts'
import type { Job, Reply } from './worker.ts'

export async function calendarBytes(path: string): Promise<Buffer> {
  try {
    const found = await stat(path)
    if (!found.isFile())
      throw new MeshError(
        'not_a_file',
        `${path} is ${found.isDirectory() ? 'a folder' : 'a pipe or a device'}, not a file`,
        'Name an iCalendar (.ics) file.',
      )
    checkCalendarSize(path, found.size)
    return await readFile(path)
  } catch (error) {
    throw blamingPath(path, error)
  }
}

async function inWorker(job: Job, deadlineMs: number): Promise<Span[]> {
  const worker = startWorker('calendar', {
    workerData: job,
    resourceLimits: { maxOldGenerationSizeMb: CALENDAR_HEAP_MIB },
  })
  try {
    const [reply] = (await once(worker, 'message', { signal: AbortSignal.timeout(deadlineMs) })) as [Reply]
    if ('error' in reply) throw MeshError.parse(reply.error)
    return reply.busy
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException
    if (code !== 'ABORT_ERR' && code !== 'ERR_WORKER_OUT_OF_MEMORY') throw error
    throw new MeshError(
      'too_large',
      `${job.file.name} takes more than ${code === 'ABORT_ERR' ? inWords(deadlineMs) : `${CALENDAR_HEAP_MIB} MiB`} to read`,
      'Export fewer years, or one calendar at a time.',
    )
  } finally {
    await worker.terminate()
  }
}

/** When any of the calendars has its owner busy. Each is read off the main thread, and given up at the deadline. */
export async function readCalendars(
  paths: readonly string[],
  { startsMs, durationMs, zone }: Slots,
  deadlineMs = CALENDAR_DEADLINE_MS,
): Promise<Span[]> {
  const busy: Span[][] = []
  for (const name of paths) {
    const file = { name, bytes: await calendarBytes(name) }
    busy.push(await inWorker({ file, slots: { startsMs, durationMs, zone } }, deadlineMs))
  }
  return busy.flat()
}
