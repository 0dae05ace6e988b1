import { multiaddr } from '@multiformats/multiaddr'
import { createOrbitDB, IPFSAccessController } from '@orbitdb/core'
import { basename, join } from 'node:path'
import type { Goal, Replica, Setup, System } from '../adapter.ts'
import { until } from '../until.ts'
import { startIpfs } from './orbitdb/ipfs.ts'
import { openEntries, openIndex } from './orbitdb/storage.ts'

/** Links to older entries slow each write, but let a peer that is behind fetch many blocks at a time. */
const REFERENCES: Record<Goal, number> = {
  finality: 0,
  visibility: 0,
  writing: 0,
  contention: 0,
  'catch-up': 16,
  heal: 16,
}

interface Invite {
  peer: string
  database: string
}

export const system: System = {
  hasFinality: false,
  create: (setup) => open(setup),
  join: (setup, invite) => open(setup, JSON.parse(invite) as Invite),
  reopen: (setup) => open(setup),
}

async function open({ directory, goal }: Setup, invite?: Invite): Promise<Replica> {
  const ipfs = await startIpfs(join(directory, 'blocks'))
  const address = String(ipfs.libp2p.getMultiaddrs()[0])
  const dialled = new Set<string>()
  async function dial(peer: string): Promise<void> {
    dialled.add(peer)
    await ipfs.libp2p.dial(multiaddr(peer))
  }
  if (invite) await dial(invite.peer)

  const index = await openIndex(join(directory, 'index'))
  const orbitdb = await createOrbitDB({ ipfs: ipfs.helia, id: basename(directory), directory })
  const database = await orbitdb.open(invite?.database ?? 'bench', {
    type: 'events',
    // The cheapest access rule. Signatures are checked all the same.
    AccessController: IPFSAccessController({ write: ['*'] }),
    entryStorage: await openEntries(ipfs.helia),
    indexStorage: index.storage,
    referencesCount: REFERENCES[goal],
  })
  // A failed exchange of heads is not fatal, and one that matters shows in the content check.
  database.events.on('error', (error) => console.error('OrbitDB:', error))

  // A merge is indexed entry by entry, and is readable in full only at the update that ends it.
  let readable = 0
  database.events.on('update', () => (readable = index.count()))

  async function waitVisible(count: number): Promise<void> {
    // Only a reopened log has had no update and yet holds entries.
    if (readable === 0 && !invite) readable = await index.recount()
    await until(() => readable >= count, [database.events, 'update'])
  }

  return {
    invite: async () => JSON.stringify({ peer: address, database: database.address } satisfies Invite),
    introductions: { card: () => address, welcome: dial },
    // A write is announced only to the peers that have subscribed by then.
    waitReady: () =>
      until(() => database.peers.size >= ipfs.libp2p.getPeers().length, [database.events, 'join']),

    async append(payload) {
      await database.add(payload)
    },
    async appendMany(payloads) {
      // OrbitDB has no batch write.
      for (const payload of payloads) await database.add(payload)
    },
    waitVisible,
    waitFinal: waitVisible,

    async readLatest() {
      for await (const { value } of database.iterator({ amount: 1 })) return value
      throw new Error('The log is empty')
    },
    async *readAll() {
      for await (const { value } of database.iterator()) yield value
    },

    disconnect: () => ipfs.cutOff(),
    async reconnect() {
      ipfs.letThrough()
      await Promise.all([...dialled].map(dial))
    },
    async close() {
      await orbitdb.stop()
      await ipfs.stop()
    },
  }
}
