import { Level } from 'level'
import type { PublicKey } from '../src/log/ids.ts'
import { isNote, MAX_LABELS, MAX_PARCELS, type Full, type Parcel } from '../src/net/mailbox-protocol.ts'

/** What a parcel counts for beside its bytes, so that a quota bounds their number too. */
const PARCEL_BYTES = 4096
/** Each box has a tally in memory, so there is at most one for this much of the total quota. */
const QUOTA_PER_BOX_BYTES = 64 * 1024
const NOTES_PAGE = 64

export interface MailboxLimits {
  readonly boxBytes: number
  readonly totalBytes: number
  /** A box that no member has opened for this long is deleted. */
  readonly retentionMs: number
}

interface Tally {
  readonly bytes: number
  readonly visitedMs: number
}

/** Sizes are apart from bodies, so that listing a box does not read it. */
const rows = {
  tally: (box: string) => `t/${box}`,
  size: (box: string, label: string) => `s/${box}/${label}`,
  body: (box: string, label: string) => (isNote(label) ? `n/${label}/${box}` : `p/${box}/${label}`),
}

const AS_JSON = { valueEncoding: 'json' } as const
const within = (prefix: string, after = '') => ({ gt: prefix + after, lt: `${prefix}\x7f` })

/** Boxes of parcels on Level. The caller owes that changes are made one at a time. */
export class MailboxStore {
  private totalBytes = 0

  private constructor(
    private readonly db: Level<string, Uint8Array>,
    readonly limits: MailboxLimits,
    private readonly tallies: Map<PublicKey, Tally>,
  ) {
    for (const { bytes } of tallies.values()) this.totalBytes += bytes
  }

  static async open(path: string, limits: MailboxLimits): Promise<MailboxStore> {
    // Ciphertext does not compress, and with the usual 4 MiB buffer Level would spend its time merging chunks.
    const options = { valueEncoding: 'buffer', compression: false, writeBufferSize: 16 * 2 ** 20 }
    const db = new Level<string, Uint8Array>(path, options)
    await db.open()
    const stored = await db.iterator<string, Tally>({ ...within(rows.tally('')), ...AS_JSON }).all()
    const boxOf = (key: string) => key.slice(rows.tally('').length) as PublicKey
    return new MailboxStore(db, limits, new Map(stored.map(([key, tally]) => [boxOf(key), tally])))
  }

  get(box: PublicKey, label: string): Promise<Uint8Array | undefined> {
    return this.db.get(rows.body(box, label))
  }

  /** A page of labels, with the sizes of their parcels. */
  async list(box: PublicKey, after = ''): Promise<[label: string, bytes: number][]> {
    const prefix = rows.size(box, '')
    const page = this.db.iterator<string, number>({ ...within(prefix, after), limit: MAX_LABELS, ...AS_JSON })
    return (await page.all()).map(([key, bytes]) => [key.slice(prefix.length), bytes])
  }

  /** A page of the notes under one label. */
  async notes(label: string, after: string): Promise<[box: string, body: Uint8Array][]> {
    const prefix = rows.body('', label)
    const page = await this.db.iterator({ ...within(prefix, after), limit: NOTES_PAGE }).all()
    return page.map(([key, body]) => [key.slice(prefix.length), body])
  }

  /** Nothing is ever pushed out to make room: what does not fit is refused. */
  async put(box: PublicKey, parcels: readonly Parcel[], percent: number): Promise<Full | undefined> {
    const changes = new Map(parcels)
    const growth = this.growthBy(box, changes)
    const exceeds = (used: number, limit: number) => growth > 0 && used + growth > (limit * percent) / 100
    if (exceeds(this.tallies.get(box)?.bytes ?? 0, this.limits.boxBytes)) return 'box'
    if (exceeds(this.totalBytes, this.limits.totalBytes)) return 'relay'
    const maxBoxes = this.limits.totalBytes / QUOTA_PER_BOX_BYTES
    if (!this.tallies.has(box) && this.tallies.size >= maxBoxes) return 'relay'
    await this.write(box, changes, growth)
    return undefined
  }

  async drop(box: PublicKey, labels: readonly string[]): Promise<void> {
    const changes = new Map(labels.map((label) => [label, undefined]))
    await this.write(box, changes, this.growthBy(box, changes))
  }

  async empty(box: PublicKey): Promise<void> {
    for (let page, after; (page = await this.list(box, after)).length > 0; after = page.at(-1)?.[0]) {
      const labels = page.map(([label]) => label)
      await this.drop(box, labels)
    }
  }

  /** Starts a box's retention anew. */
  async visit(box: PublicKey): Promise<void> {
    if (this.tallies.has(box)) await this.write(box, new Map(), 0)
  }

  expired(): PublicKey[] {
    const sinceMs = Date.now() - this.limits.retentionMs
    return [...this.tallies].filter(([, { visitedMs }]) => visitedMs < sinceMs).map(([box]) => box)
  }

  close(): Promise<void> {
    return this.db.close()
  }

  private growthBy(box: PublicKey, changes: ReadonlyMap<string, Uint8Array | undefined>): number {
    const extraBytes = Math.max(PARCEL_BYTES, Math.ceil(this.limits.boxBytes / MAX_PARCELS))
    const charge = (bytes: number | undefined) => (bytes === undefined ? 0 : bytes + extraBytes)
    let growth = 0
    for (const [label, body] of changes)
      growth += charge(body?.length) - charge(this.db.getSync<string, number>(rows.size(box, label), AS_JSON))
    return growth
  }

  private async write(box: PublicKey, changes: ReadonlyMap<string, Uint8Array | undefined>, growth: number) {
    const tally: Tally = { bytes: (this.tallies.get(box)?.bytes ?? 0) + growth, visitedMs: Date.now() }
    const batch = this.db.batch()
    for (const [label, body] of changes) {
      if (body) batch.put(rows.body(box, label), body).put(rows.size(box, label), body.length, AS_JSON)
      else batch.del(rows.body(box, label)).del(rows.size(box, label))
    }
    if (tally.bytes > 0) batch.put(rows.tally(box), tally, AS_JSON)
    else batch.del(rows.tally(box))
    // A sender may be gone for long once it has its answer.
    await batch.write({ sync: growth > 0 })
    this.totalBytes += growth
    if (tally.bytes > 0) this.tallies.set(box, tally)
    else this.tallies.delete(box)
  }
}
