import { readdir, stat } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import type { PeerProcess } from '../run/peer-process.ts'
import { nowMs } from '../clock.ts'
import { payloadAt } from '../payloads.ts'
import { checkContent } from '../run/check.ts'
import { withinMeasuredLimit } from '../run/limits.ts'
import type { Workload } from './workload.ts'

const ENTRIES = 100_000
const COMPACTION_MS = 3000

/** Three rows from one history, since writing it is what takes the time. */
export const atRest: Workload = {
  name: 'at-rest',
  goal: 'writing',
  metrics: [
    { title: 'process start to first read, 100,000 entries', unit: 'ms', bar: { timesBetter: 1 } },
    { title: 'resident memory after it, with the network up', unit: 'MiB', bar: { atMost: 120 } },
    { title: 'disk for an entry, 100,000 written in bulk', unit: 'B', bar: { shareOfRival: 0.6 } },
  ],
  async run(cluster) {
    const [writer] = await cluster.found()
    const { directory } = writer
    await writer.call('appendInBatches', 0, ENTRIES)
    await writer.call('waitFinal', ENTRIES)
    await stop(writer)

    // The first start after a bulk load replays the store's write-ahead log, and later ones do not.
    const first = cluster.spawn(directory)
    await first.call('reopenAndReadLatest')
    // Any store may be in the middle of a compaction then, with both its input and its output on disk.
    await pause(COMPACTION_MS)
    await stop(first)
    const diskBytes = await bytesIn(directory)

    const startMs = nowMs()
    const reader = cluster.spawn(directory)
    const { payload, endMs } = await withinMeasuredLimit(() => reader.call('reopenAndReadLatest'))
    if (payload !== payloadAt(ENTRIES - 1)) throw new Error('The first read did not give the latest entry')
    await reader.call('reconnect')
    const residentBytes = await reader.call('residentBytes')

    await checkContent([reader], ENTRIES)
    return [endMs - startMs, residentBytes / 2 ** 20, diskBytes / ENTRIES]
  },
}

async function stop(peer: PeerProcess): Promise<void> {
  await peer.call('close')
  await peer.kill()
}

async function bytesIn(directory: string): Promise<number> {
  const paths = await readdir(directory, { recursive: true })
  const found = await Promise.all(paths.map((path) => stat(join(directory, path))))
  return found.filter((item) => item.isFile()).reduce((sum, file) => sum + file.size, 0)
}
