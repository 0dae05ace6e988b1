import { checkContent } from '../run/check.ts'
import { withinMeasuredLimit } from '../run/limits.ts'
import type { PeerProcess } from '../run/peer-process.ts'
import { perSecond } from './spans.ts'
import type { Workload } from './workload.ts'

const FIRST_EACH = 500
const NEXT_EACH = 1000

/** Each writes so many, one at a time, after the `before` that all have seen. */
async function rateOf(peers: PeerProcess[], before: number, each: number): Promise<number> {
  const written = peers.length * each
  const spans = await withinMeasuredLimit(() =>
    Promise.all(
      peers.map(async (peer, index) => [
        await peer.call('appendEach', before + index * each, each),
        await peer.call('waitVisible', before + written),
      ]),
    ),
  )
  return perSecond(written, ...spans.flat())
}

/** Two rounds, because in the first four new processes also compile their code on the same cores. */
export const writers: Workload = {
  name: 'writers',
  goal: 'contention',
  metrics: ['four connected writers, their first 500 each', 'the same, their next 1,000 each'].map(
    (title) => ({
      title: `${title}, until all see all`,
      unit: 'entries/s',
      bar: { timesBetter: 15 },
    }),
  ),
  async run(cluster) {
    const peers = await cluster.found('voter', 'voter', 'writer')
    const rates = [
      await rateOf(peers, 0, FIRST_EACH),
      await rateOf(peers, peers.length * FIRST_EACH, NEXT_EACH),
    ]
    await checkContent(peers, peers.length * (FIRST_EACH + NEXT_EACH))
    return rates
  },
}
