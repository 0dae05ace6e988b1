import { checkContent } from '../run/check.ts'
import { withinMeasuredLimit } from '../run/limits.ts'
import { perSecond } from './spans.ts'
import type { Workload } from './workload.ts'

const ENTRIES_EACH = 500

export const writers: Workload = {
  name: 'writers',
  goal: 'contention',
  metrics: [
    {
      title: 'four connected writers, 500 each, until all see all',
      unit: 'entries/s',
      bar: { timesBetter: 15 },
    },
  ],
  async run(cluster) {
    const peers = await cluster.found('voter', 'voter', 'writer')
    const total = peers.length * ENTRIES_EACH
    const spans = await withinMeasuredLimit(() =>
      Promise.all(
        peers.map(async (peer, index) => [
          await peer.call('appendEach', index * ENTRIES_EACH, ENTRIES_EACH),
          await peer.call('waitVisible', total),
        ]),
      ),
    )
    await checkContent(peers, total)
    return [perSecond(total, ...spans.flat())]
  },
}
