import { isLive, Rows, type State, type Table } from '../room/state.ts'
import type { Journal } from './journal.ts'
import { keys, parseRecord, type ResidentRows } from './layout.ts'

/**
 * The settled state. Each change goes to disk in the same batch as the seal that caused it, so the snapshot is
 * never behind, and start-up reads only the live records.
 */
export class Snapshot implements State {
  quietUntilMs = 0
  private readonly rows = new Rows()

  constructor(
    private readonly journal: Journal,
    resident: ResidentRows,
  ) {
    for (const [key, bytes] of resident) {
      if (!key.startsWith(keys.liveRecords)) continue
      const slash = key.indexOf('/', keys.liveRecords.length)
      this.rows
        .of({ name: key.slice(keys.liveRecords.length, slash) })
        .set(key.slice(slash + 1), parseRecord(bytes))
    }
  }

  get<T>(table: Table<T>, key: string): T | undefined {
    const live = table.live === false ? undefined : this.rows.of<T>(table).get(key)
    if (live !== undefined || table.live === true) return live
    return this.journal.record(`${keys.archivedRecords}${table.name}/${key}`) as T | undefined
  }

  /** A record may leave the live ones for the archive, but never comes back. */
  set<T>(table: Table<T>, key: string, record: T | undefined): void {
    const rows = this.rows.of<T>(table)
    const path = `${table.name}/${key}`
    if (record !== undefined && isLive(table, record)) {
      rows.set(key, record)
      return this.journal.put(keys.liveRecords + path, record)
    }
    if (rows.delete(key)) this.journal.put(keys.liveRecords + path, undefined)
    if (table.live !== true) this.journal.put(keys.archivedRecords + path, record)
  }

  live<T>(table: Table<T>, except?: (key: string) => boolean): T[] {
    return this.rows.live(table, except)
  }
}
