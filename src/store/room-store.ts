import { Level } from 'level'
import type { Store, Stored } from '../engine/journal.ts'
import { DERIVED, keys, RESIDENT, type ResidentRows } from '../engine/layout.ts'
import { refold } from '../engine/setup.ts'
import { MeshError } from '../errors.ts'

const AS_BYTES = { valueEncoding: 'buffer' } as const

const under = (prefix: string) => ({ gte: prefix, lt: `${prefix}\x7f` })

/** One room's rows in a Level database of their own. */
export class RoomStore implements Store {
  private constructor(private readonly db: Level<string, Stored>) {}

  static async open(path: string): Promise<RoomStore> {
    const db = new Level<string, Stored>(path)
    await db.open()
    return new RoomStore(db)
  }

  bytes(key: string): Uint8Array | undefined {
    return this.db.getSync<string, Uint8Array>(key, AS_BYTES)
  }

  text(key: string): string | undefined {
    return this.db.getSync(key) as string | undefined
  }

  write(changes: Iterable<[string, Stored | undefined]>, done: (error?: Error) => void): void {
    const batch = this.db.batch()
    for (const [key, value] of changes) {
      if (value === undefined) batch.del(key)
      else if (typeof value === 'string') batch.put(key, value)
      else batch.put(key, value, AS_BYTES)
    }
    batch.write({ sync: true }).then(() => done(), done)
  }

  async keysUnder(prefix: string, limit: number): Promise<string[]> {
    return this.db.keys({ ...under(prefix), limit }).all()
  }

  /** The rows that an engine starts from. A snapshot that is missing or unfinished is folded first. */
  async load(): Promise<ResidentRows> {
    if (!this.bytes(keys.block(0))) {
      throw new MeshError(
        'disk',
        `the room's store at ${this.db.location} is gone or empty`,
        'Put it back from a backup, or take the room out of "rooms" and "current" in home.json.',
      )
    }
    if (!this.text(keys.head)) await this.db.clear(under(DERIVED))
    const resident = await this.resident()
    const folded = await new Promise<boolean>((resolve, reject) =>
      refold(this, resident, (error, folded) => (error ? reject(error) : resolve(folded))),
    )
    return folded ? this.resident() : resident
  }

  async close(): Promise<void> {
    await this.db.close()
  }

  private async resident(): Promise<ResidentRows> {
    const read = (prefix: string) =>
      this.db.iterator<string, Uint8Array>({ ...under(prefix), ...AS_BYTES }).all()
    return new Map((await Promise.all(RESIDENT.map(read))).flat())
  }
}
