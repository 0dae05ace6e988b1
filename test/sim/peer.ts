import type { Pin } from '../../src/engine/chain.ts'
import { Engine, type Sending } from '../../src/engine/engine.ts'
import type { Stored } from '../../src/engine/journal.ts'
import type { Author, Written } from '../../src/engine/replica.ts'
import { plant, rewind } from '../../src/engine/setup.ts'
import { present } from '../../src/invariant.ts'
import { commitmentTo, signerFromSeed, type Signer } from '../../src/log/crypto.ts'
import type { Entry } from '../../src/log/entry.ts'
import type { Hash, PublicKey, RoomId } from '../../src/log/ids.ts'
import type { Body, Kind } from '../../src/room/performatives.ts'
import { peers, signingKeys, type Member } from '../../src/room/records.ts'
import { isOwner, presentMembers } from '../../src/room/roles.ts'
import { need } from '../../src/room/state.ts'
import { Disk } from './disk.ts'
import type { Random } from './random.ts'
import type { Timeline } from './timeline.ts'
import type { Watcher } from './watcher.ts'

/** The true date when a simulation begins. */
export const START_MS = Date.UTC(2030, 0)

export interface Environment {
  readonly timeline: Timeline
  readonly random: Random
  readonly watchers: readonly Watcher[]
  /** The longest that a batch takes to reach the disk. */
  readonly syncMs: number
}

/** One machine: a disk, a clock, keys, and an engine for as long as it is up. It does what the daemon would. */
export class Peer {
  readonly key: Signer
  readonly disk: Disk
  running?: Engine
  clockErrorMs = 0
  isSuspect = false
  /** For a disk that is slower than the others. */
  syncMs?: number
  private room?: RoomId
  private readonly keyring = new Map<Hash, Signer>()

  constructor(
    readonly name: string,
    private readonly environment: Environment,
  ) {
    const { timeline, random, watchers } = environment
    this.key = signerFromSeed(random.bytes(32))
    this.disk = new Disk(
      (land) =>
        timeline.after(
          this.syncMs ?? random.between(Math.min(1, environment.syncMs), environment.syncMs),
          land,
        ),
      (changes) => watchers.forEach((watcher) => watcher.onDurable?.(this, changes)),
    )
  }

  get engine(): Engine {
    return present(this.running, `${this.name}'s engine`)
  }

  get head() {
    return this.engine.replica.ledger.head
  }

  get pending(): number {
    return this.engine.replica.tail.size
  }

  get wallMs(): number {
    return START_MS + this.environment.timeline.nowMs + this.clockErrorMs
  }

  plant(founding: Entry, pin?: Pin): void {
    this.room = founding.id
    plant(this.disk.atOnce, founding, pin, () => this.start())
  }

  start(): void {
    if (this.running) return
    const { timeline, random, watchers } = this.environment
    const bootMs = timeline.nowMs - random.below(1000)
    let wakes = 0
    const host = {
      key: this.key,
      store: this.disk,
      clock: { wallMs: () => this.wallMs, steadyMs: () => timeline.nowMs - bootMs },
      wake: (afterMs: number) => {
        const wake = ++wakes
        timeline.after(afterMs, () => wake === wakes && engine.run())
      },
      isSuspect: () => this.isSuspect,
      onChange: () => this.reportIn(),
      onFailure: (error: Error) => {
        throw error
      },
    }
    const engine: Engine = new Engine(present(this.room, 'a room'), host, this.disk.load())
    this.running = engine
    for (const watcher of watchers) watcher.onStart?.(this)
  }

  crash(keepsBatch = false): void {
    this.running?.stop()
    this.running = undefined
    this.disk.losePower(keepsBatch)
  }

  backUp(): ReadonlyMap<string, Stored> {
    return new Map(this.disk.rows)
  }

  /** Goes back to a backup without noticing. */
  restore(backup: ReadonlyMap<string, Stored>): void {
    this.crash()
    this.disk.rows = new Map(backup)
    this.start()
  }

  /** Follows the other history that a peer has shown it. */
  adopt({ key: { key: peer } }: Peer): void {
    const { seal, shared } = present(this.engine.chain.others.get(peer), 'another history')
    this.crash()
    const pin = { number: seal.number, hash: seal.hash, peer }
    rewind(this.disk.atOnce, this.disk.load(), shared, pin, () => this.start())
  }

  /** The participants that it hosts, first one first. */
  hosted(): Member[] {
    return presentMembers(this.engine.view()).filter(({ peer }) => peer === this.key.key)
  }

  owner(): Member | undefined {
    return this.hosted().find(isOwner)
  }

  /** A key and the commitment to its successor. Without `first`, both are new. */
  newKeys(first = this.newKey()): { key: PublicKey; next: Hash } {
    return { key: first.key, next: commitmentTo(this.newKey().key) }
  }

  keyFor(commitment: Hash): Signer {
    return present(this.keyring.get(commitment), `a key of ${this.name}'s`)
  }

  /** A rotation is signed by the key that it reveals, and everything else by the current one. */
  authorFor({ signer }: Member, kind?: Kind): Author {
    const { key, next } = need(this.engine.view(), signingKeys, signer)
    return { signer, key: this.keyFor(kind === 'key.rotate' ? next : commitmentTo(key)) }
  }

  rotationFor(member: Member): Body<'key.rotate'> {
    return this.newKeys(this.authorFor(member, 'key.rotate').key)
  }

  write<K extends Kind>(author: Author, kind: K, body: Body<K>, sending: Sending = 'now'): Written {
    const written = this.engine.write(author, kind, body, sending)
    for (const watcher of this.environment.watchers) {
      if ('entry' in written) watcher.onSigned?.(written.entry)
      watcher.onWrite?.(this, kind, written)
    }
    return written
  }

  private newKey(): Signer {
    const key = signerFromSeed(this.environment.random.bytes(32))
    this.keyring.set(commitmentTo(key.key), key)
    return key
  }

  private reportIn(): void {
    const { engine } = this
    const self = engine.replica.ledger.state.get(peers, this.key.key)
    if (!self || self.ready || self.evicted || engine.chain.pin) return
    const [member] = this.hosted()
    if (member && !need(engine.view(), peers, self.key).ready)
      this.write(this.authorFor(member), 'peer.ready', {})
  }
}
