import { existsSync, readdirSync } from 'node:fs'
import { join } from 'node:path'
import { Level } from 'level'
import { Damage, intact, isDamage, parseStored } from '../damage.ts'
import type { Store, Stored } from '../engine/journal.ts'
import { DERIVED, keys, RESIDENT, residentRecord, type ResidentRows } from '../engine/layout.ts'
import type { Head } from '../engine/settled.ts'
import { refold } from '../engine/setup.ts'
import { readIfThere } from './files.ts'

const AS_BYTES = { valueEncoding: 'buffer' } as const
/** Given a key as text, classic-level 3.0's `getSync` can cut it short at a character beyond ASCII, and miss the row. */
const READ_TEXT = { keyEncoding: 'buffer' } as const
const READ_BYTES = { ...READ_TEXT, ...AS_BYTES }

export const under = (prefix: string) => ({ gte: prefix, lt: `${prefix}\x7f` })

/** One room's rows in a Level database of their own. */
export class RoomStore implements Store {
  private constructor(private readonly db: Level<string, Stored>) {}

  /** Where LevelDB may create a database, it takes one that lost its CURRENT file for none, and deletes its tables. */
  static async open(path: string, isNew: boolean): Promise<RoomStore> {
    const hadJournal = isNew || (existsSync(path) && readdirSync(path).some((name) => name.endsWith('.log')))
    const db = new Level<string, Stored>(path, { createIfMissing: isNew })
    await db.open().catch((error: Error) => {
      const { code, message } = error.cause as NodeJS.ErrnoException
      const isPassing =
        code === 'LEVEL_LOCKED' || (code === 'LEVEL_IO_ERROR' && !message.includes('No such file'))
      throw isPassing ? error : new Damage(message)
    })
    const store = new RoomStore(db)
    try {
      // LevelDB opens without the latest writes if its journal is gone or garbled, and says so only in its own log.
      if (!hadJournal || /: dropping \d+ bytes/.test(readIfThere(join(path, 'LOG')) ?? ''))
        await store.doubtVotes()
    } catch (error) {
      await store.close()
      throw error
    }
    return store
  }

  bytes(key: string): Uint8Array | undefined {
    return this.db.getSync<Buffer, Uint8Array>(Buffer.from(key), READ_BYTES)
  }

  text(key: string): string | undefined {
    return this.db.getSync<Buffer, string>(Buffer.from(key), READ_TEXT)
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
    intact(this.bytes(keys.block(0)), 'the first entry')
    if (!this.text(keys.head)) await this.db.clear(under(DERIVED))
    const resident = await this.resident()
    const folded = await new Promise<boolean>((resolve, reject) =>
      refold(this, resident, (error, folded) => (error ? reject(error) : resolve(folded))),
    )
    const rows = folded ? await this.resident() : resident
    // LevelDB drops what it cannot read of its journal without a word, which leaves a gap.
    const { number } = residentRecord(rows, keys.head) as Head
    const [last] = await this.db.keys({ ...under(keys.blocks), reverse: true, limit: 1 }).all()
    if (last !== keys.block(number))
      throw new Damage(`the seals do not end at ${number}, as the snapshot does`)
    return rows
  }

  /** The next `load` folds it anew. One that is ahead of the log stays, as the only sign that seals were lost. */
  async dropSnapshot(): Promise<void> {
    const number = this.snapshotNumber()
    if (number !== undefined) intact(this.bytes(keys.block(number)), `seal ${number}`)
    await this.put([[keys.head, undefined]])
  }

  doubtVotes(): Promise<void> {
    return this.put([[keys.doubt, '{}']])
  }

  put(changes: Iterable<[string, Stored | undefined]>): Promise<void> {
    return new Promise((resolve, reject) =>
      this.write(changes, (error) => (error ? reject(error) : resolve())),
    )
  }

  async close(): Promise<void> {
    await this.db.close()
  }

  private snapshotNumber(): number | undefined {
    try {
      return (parseStored(intact(this.text(keys.head), 'the snapshot')) as Partial<Head> | null)?.number
    } catch (error) {
      if (isDamage(error)) return undefined
      throw error
    }
  }

  private async resident(): Promise<ResidentRows> {
    const read = (prefix: string) =>
      this.db.iterator<string, Uint8Array>({ ...under(prefix), ...AS_BYTES }).all()
    return new Map((await Promise.all(RESIDENT.map(read))).flat())
  }
}
