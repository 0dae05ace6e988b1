import { present } from '../invariant.ts'

/** One kind of record. Records are plain JSON and are replaced, never changed in place. */
export interface Table<T> {
  readonly name: string
  /** Live records are kept in memory and can be listed. The others stay on disk until asked for by key. */
  readonly live: boolean | ((record: T) => boolean)
}

export const isLive = <T>({ live }: Table<T>, record: T) => (typeof live === 'boolean' ? live : live(record))

/** What the fold reads and writes. */
export interface State {
  get<T>(table: Table<T>, key: string): T | undefined
  set<T>(table: Table<T>, key: string, record: T | undefined): void
  /** In no particular order: a rule whose outcome depends on the order must sort them. */
  live<T>(table: Table<T>, except?: (key: string) => boolean): T[]
  /** No deadline is earlier than this. It saves a scan and never affects an outcome. */
  quietUntilMs: number
}

/** For a key taken from another record, which the fold never leaves dangling. */
export const need = <T>(state: State, table: Table<T>, key: string): T =>
  present(state.get(table, key), table.name)

export function update<T>(state: State, table: Table<T>, key: string, change: Partial<T>): void {
  state.set(table, key, { ...need(state, table, key), ...change })
}

/** Records by table name, then by key. */
export class Rows {
  readonly tables = new Map<string, Map<string, unknown>>()

  of<T>({ name }: Pick<Table<T>, 'name'>): Map<string, T | undefined> {
    let rows = this.tables.get(name)
    if (!rows) this.tables.set(name, (rows = new Map<string, unknown>()))
    return rows as Map<string, T | undefined>
  }

  live<T>(table: Table<T>, except?: (key: string) => boolean): T[] {
    const records: T[] = []
    this.of<T>(table).forEach((record, key) => {
      if (record !== undefined && isLive(table, record) && !except?.(key)) records.push(record)
    })
    return records
  }
}

/** Changes on top of another state, which they leave as it is. Valid until that state changes. */
export class Overlay implements State {
  readonly changes = new Rows()
  quietUntilMs: number

  constructor(private readonly base?: State) {
    this.quietUntilMs = base?.quietUntilMs ?? 0
  }

  get<T>(table: Table<T>, key: string): T | undefined {
    const rows = this.changes.of<T>(table)
    return rows.get(key) ?? (rows.has(key) ? undefined : this.base?.get(table, key))
  }

  set<T>(table: Table<T>, key: string, record: T | undefined): void {
    this.changes.of<T>(table).set(key, record)
  }

  live<T>(table: Table<T>, except?: (key: string) => boolean): T[] {
    const rows = this.changes.of<T>(table)
    const below = this.base?.live(table, (key) => rows.has(key) || except?.(key) === true) ?? []
    return below.concat(this.changes.live(table, except))
  }
}

/** A list for each owner that only grows, stored an item a record so that appending stays cheap. */
export class Lists<T> {
  private readonly lengths: Table<number>
  private readonly items: Table<T>

  constructor(name: string) {
    this.lengths = { name: `${name}#`, live: false }
    this.items = { name, live: false }
  }

  length(state: State, owner: string): number {
    return state.get(this.lengths, owner) ?? 0
  }

  append(state: State, owner: string, item: T): void {
    const length = this.length(state, owner)
    state.set(this.items, `${owner}/${length}`, item)
    state.set(this.lengths, owner, length + 1)
  }

  from(state: State, owner: string, start = 0, end = Infinity): T[] {
    const length = Math.max(0, Math.min(end, this.length(state, owner)) - start)
    return Array.from({ length }, (_, index) => need(state, this.items, `${owner}/${start + index}`))
  }
}
