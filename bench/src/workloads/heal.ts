import { checkContent } from '../run/check.ts'
import { withinMeasuredLimit } from '../run/limits.ts'
import { elapsedMs } from './spans.ts'
import type { Workload } from './workload.ts'

const SHARED_ENTRIES = 10_000
const ENTRIES_A_SIDE = 5_000
const TOTAL = SHARED_ENTRIES + 2 * ENTRIES_A_SIDE

export const heal: Workload = {
  name: 'heal',
  goal: 'heal',
  metrics: [{ title: 'heal, 5,000 offline entries a side on 10,000', unit: 'ms', bar: { timesBetter: 8 } }],
  async run(cluster) {
    const peers = await cluster.found('writer')
    const [founder, wanderer] = peers
    const waitFinal = (count: number) => Promise.all(peers.map((peer) => peer.call('waitFinal', count)))
    // Written apart and then copied, because following it live takes OrbitDB minutes.
    await wanderer.call('disconnect')
    await founder.call('appendInBatches', 0, SHARED_ENTRIES)
    await wanderer.call('reconnect')
    await waitFinal(SHARED_ENTRIES)

    await wanderer.call('disconnect')
    await founder.call('appendInBatches', SHARED_ENTRIES, ENTRIES_A_SIDE)
    await wanderer.call('appendInBatches', SHARED_ENTRIES + ENTRIES_A_SIDE, ENTRIES_A_SIDE)

    const spans = await withinMeasuredLimit(async () => [
      await wanderer.call('reconnect'),
      ...(await waitFinal(TOTAL)),
    ])
    await checkContent(peers, TOTAL)
    return [elapsedMs(...spans)]
  },
}
