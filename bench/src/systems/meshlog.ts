import { openPeer, type Client } from 'meshlog'
import type { Replica, Setup, System } from '../adapter.ts'
import { postAll } from './meshlog/bulk.ts'

/** Beside payloads, the log has the founder's first entry and signal, and three entries for each who joined. */
const recordsWith = (joiners: number) => 2 + 3 * joiners

/** Every setting is the default: signatures are checked, and each write is synced before it is acknowledged. */
export const system: System = {
  hasFinality: true,
  create: (setup) => start(setup, (peer) => peer.call('room.create', { name: 'bench' })),
  join: (setup, link) => start(setup, (peer) => peer.call('join', { link })),
  reopen: async ({ directory }) => replicaOn(await openPeer({ home: directory }), true),
}

async function start({ directory }: Setup, enter: (peer: Client) => Promise<unknown>): Promise<Replica> {
  const peer = await openPeer({ home: directory })
  await peer.call('init', { name: `peer-${process.pid}` })
  await enter(peer)
  return replicaOn(peer)
}

/** A peer that was stopped has signalled that too, but has nothing left to wait for. */
function replicaOn(peer: Client, isReopened = false): Replica {
  const seen = new Set<string>()
  let cursor: string | undefined
  let joiners: number | undefined

  async function waitFinal(count: number): Promise<void> {
    for (let assumed; assumed === undefined || assumed !== joiners;) {
      assumed = joiners ?? 0
      joiners = (await peer.call('status', { count: count + recordsWith(assumed) })).peers.length
    }
  }

  return {
    invite: async (role) => (await peer.call('invite', { noVote: role !== 'voter' })).link,
    async waitReady(voters) {
      await waitFinal(0)
      // A lone peer answers before its network is up, and loading that is no part of a write.
      await peer.call('net.resume', {})
      const status = await peer.call('status', { wait: true })
      if (status.voters.length !== voters)
        throw new Error(`There are ${status.voters.length} voters, not ${voters}`)
    },

    async append(body) {
      await peer.call('post', { body })
    },
    appendMany: (payloads) => postAll(peer, payloads),
    async waitVisible(count) {
      const enough = new AbortController()
      if (seen.size >= count) return
      await peer.call(
        'log',
        { follow: true, since: cursor },
        {
          signal: enough.signal,
          onItems(items) {
            for (const { performative, entry } of items) if (performative === 'request') seen.add(entry)
            cursor = items.at(-1)?.cursor
            if (seen.size >= count) enough.abort()
          },
        },
      )
    },
    waitFinal,

    async readLatest() {
      let latest = ''
      // The entries after it are signals.
      await peer.call(
        'log',
        { last: 8 },
        { onItems: (items) => void (latest = items.findLast(({ body }) => body)?.body ?? latest) },
      )
      return latest
    },
    async *readAll() {
      const { peers } = await peer.call('status', { wait: true })
      const bodies: (string | undefined)[] = []
      await peer.call('log', {}, { onItems: (items) => items.forEach(({ body }) => bodies.push(body)) })
      const payloads = bodies.filter((body) => body !== undefined)
      const records = bodies.length - payloads.length
      if (!isReopened && records > recordsWith(peers.length))
        throw new Error(`${records} records were not counted on, so a wait may have ended early`)
      yield* payloads
    },

    async disconnect() {
      await peer.call('net.pause', {})
    },
    async reconnect() {
      await peer.call('net.resume', {})
    },
    close: () => peer.close(),
  }
}
