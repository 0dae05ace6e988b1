import { ComposedStorage, IPFSBlockStorage, LevelStorage, LRUStorage, type Storage } from '@orbitdb/core'

const CACHED_ENTRIES = 1_000

async function cached(storage: Storage): Promise<Storage> {
  return ComposedStorage(await LRUStorage({ size: CACHED_ENTRIES }), storage)
}

/** The default without its pins, which slow every write and guard against a collection that never runs. */
export async function openEntries(ipfs: unknown): Promise<Storage> {
  return cached(await IPFSBlockStorage({ ipfs, pin: false }))
}

/**
 * The default index, counted. OrbitDB tells a log's length only by walking all of it, and announces a
 * whole merge as one update, but it indexes each entry once that is stored and verified.
 */
export async function openIndex(path: string) {
  const level = await LevelStorage({ path })
  const index = await cached(level)
  const hashes = new Set<string>()

  return {
    storage: {
      ...index,
      async put(hash, value) {
        await index.put(hash, value)
        hashes.add(hash)
      },
    } satisfies Storage,
    count: () => hashes.size,
    /** Adds what an earlier process indexed. Done on demand, to keep it out of the start-up time. */
    async recount() {
      for await (const [hash] of level.iterator()) hashes.add(hash)
      return hashes.size
    },
  }
}
