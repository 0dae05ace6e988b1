import type { Cluster } from '../run/cluster.ts'
import type { PeerProcess } from '../run/peer-process.ts'
import { checkContent } from '../run/check.ts'
import { withinMeasuredLimit } from '../run/limits.ts'
import { perSecond } from './spans.ts'
import type { Workload } from './workload.ts'

const BULK_ENTRIES = 100_000
/** About as many as Autobase makes final, one by one, in a minute. */
const TURN_ENTRIES = 500

export const catchUp: Workload = {
  name: 'catch-up',
  goal: 'catch-up',
  metrics: [
    { title: 'fresh peer takes 100,000 entries written in bulk', unit: 'entries/s', bar: { timesBetter: 5 } },
  ],
  async run(cluster) {
    const members = await cluster.found()
    await members[0].call('appendInBatches', 0, BULK_ENTRIES)
    return [await catchUpRate(cluster, members, BULK_ENTRIES)]
  },
}

/** A history as people write it, where no signature or vote is shared by a batch of entries. */
export const catchUpTurns: Workload = {
  name: 'catch-up-turns',
  goal: 'catch-up',
  metrics: [{ title: 'fresh peer takes 500 entries written in turn by four', unit: 'entries/s' }],
  async run(cluster) {
    const members = await cluster.found('voter', 'voter', 'writer')
    for (let first = 0; first < TURN_ENTRIES; first += members.length) {
      for (const [turn, member] of members.entries())
        await member.call('appendEachUntilFinal', first + turn, 1)
    }
    return [await catchUpRate(cluster, members, TURN_ENTRIES)]
  },
}

/** Timed from the join, in a process that has already loaded its code. */
async function catchUpRate(cluster: Cluster, members: [PeerProcess, ...PeerProcess[]], entries: number) {
  await Promise.all(members.map((member) => member.call('waitFinal', entries)))
  const invite = await members[0].call('invite', 'reader')
  const fresh = cluster.spawn()
  const spans = await withinMeasuredLimit(async () => [
    await fresh.call('join', invite),
    await fresh.call('waitFinal', entries),
  ])
  // Cut off, it cannot pass the check by fetching what it had skipped.
  await fresh.call('disconnect')
  await checkContent([...members, fresh], entries)
  return perSecond(entries, ...spans)
}
