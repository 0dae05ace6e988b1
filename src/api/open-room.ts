import { Engine } from '../engine/engine.ts'
import { keys, type ResidentRows } from '../engine/layout.ts'
import type { Author } from '../engine/replica.ts'
import { MeshError } from '../errors.ts'
import { MAX_WRITE_DELAY_MS } from '../limits.ts'
import { commitmentTo } from '../log/crypto.ts'
import type { EntryId, RoomId } from '../log/ids.ts'
import { AddressBook } from '../net/address-book.ts'
import { byPosition, members, peers, signingKeys, type Member } from '../room/records.ts'
import { presentMembers } from '../room/roles.ts'
import { need, type State } from '../room/state.ts'
import type { Home } from '../store/home.ts'
import type { RoomStore } from '../store/room-store.ts'
import type { Entry } from '../log/entry.ts'
import { checkAhead } from './checker/checker.ts'

/** The longest that `setTimeout` can wait. */
const MAX_TIMER_MS = 2 ** 31 - 1

export interface Patience {
  readonly timeoutMs?: number
  readonly signal?: AbortSignal
}

/** Set when the home turns out to be a copy. `entry` tells the room so, once it has been written. */
interface Doubt {
  readonly entry?: EntryId
}

/** A room's engine on the real clock and disk, with promises in place of its callbacks. */
export class OpenRoom {
  readonly engine: Engine
  readonly book: AddressBook
  /** Resolves once the network has had its first try at the other peers. */
  online: Promise<unknown> = Promise.resolve()
  onEntry?: (entry: Entry) => void
  private readonly watchers = new Set<() => void>()
  private readonly awaitingSync = new Set<(error: MeshError) => void>()
  private readonly authors = new Map<EntryId, Author>()
  private doubt: Doubt | undefined
  private doubtRefusedIn?: number
  private lastSync?: { readonly batch: object; readonly synced: Promise<void> }
  private readonly memberIds = new Map<string, EntryId>()
  private keepingUp?: Promise<unknown>
  private closedBy?: MeshError
  private timer?: NodeJS.Timeout
  private timerMs = Infinity
  private isDue = false

  constructor(
    readonly id: RoomId,
    private readonly home: Home,
    readonly store: RoomStore,
    resident: ResidentRows,
    onFailure: (error: MeshError) => void,
  ) {
    this.engine = new Engine(
      id,
      {
        key: home.key,
        store,
        checkAhead,
        clock: { wallMs: () => Date.now(), steadyMs: () => performance.now() },
        wake: (afterMs) => this.wake(afterMs),
        isSuspect: () => this.isSuspect,
        onChange: () => this.onChange(),
        onEntry: (entry) => this.onEntry?.(entry),
        onFailure: (error) => onFailure(this.end(MeshError.from(error))),
      },
      resident,
    )
    this.book = new AddressBook(this.engine.journal)
    this.doubt = this.engine.journal.record(keys.doubt) as Doubt | undefined
  }

  get nowMs(): number {
    return this.engine.reach.nowMs()
  }

  get settled(): State {
    return this.engine.replica.ledger.state
  }

  /** This home may have forgotten votes, and neither an owner nor its user has vouched for it since. */
  get isSuspect(): boolean {
    const moved = this.doubt && this.settled.get(peers, this.home.key.key)?.moved
    return this.doubt !== undefined && !(moved?.cleared && moved.entry === this.doubt.entry)
  }

  setSuspect(isSuspect: boolean): void {
    this.engine.journal.put(keys.doubt, (this.doubt = isSuspect ? {} : undefined))
  }

  /** Its user vouches that the home was only moved. */
  confirmMove(): void {
    const moved = this.isSuspect ? this.doubt?.entry : undefined
    const author = moved && this.anyAuthor()
    if (author) this.engine.write(author, 'peer.ready', { moved })
    this.setSuspect(false)
  }

  /** The participants that this peer hosts, first one first. */
  hosted(state: State = this.engine.view()): Member[] {
    return presentMembers(state).filter(({ peer }) => peer === this.home.key.key)
  }

  /** The latest record of this home's participant of that name, which may have been removed. */
  memberCalled(name: string): Member | undefined {
    const view = this.engine.view()
    const known = view.get(members, this.memberIds.get(name) ?? '')
    if (known && !known.removed) return known
    const records = view
      .live(members)
      .filter(({ peer, asked }) => peer === this.home.key.key && asked === name)
    const member = records.sort(byPosition).at(-1)
    if (member) this.memberIds.set(name, member.id)
    return member
  }

  /** A participant's current key, if this home has it. */
  authorFor({ signer }: Member): Author | undefined {
    if (!this.authors.has(signer)) {
      const key = this.home.keyring.signer(commitmentTo(need(this.engine.view(), signingKeys, signer).key))
      if (key) this.authors.set(signer, { signer, key })
    }
    return this.authors.get(signer)
  }

  /** What only this peer knows about the room. It is synced together with the entries written beside it. */
  recall<T>(key: string): T | undefined {
    return this.engine.journal.record(keys.local(key)) as T | undefined
  }

  remember(key: string, record: unknown): void {
    this.engine.journal.put(keys.local(key), record)
  }

  /** Resolves once all that can be seen now is on disk. */
  synced(): Promise<void> {
    if (this.closedBy) return Promise.reject(this.closedBy)
    const batch = this.engine.journal.last
    if (!batch) return Promise.resolve()
    // All who wait for one batch share a promise.
    if (this.lastSync?.batch === batch) return this.lastSync.synced
    const synced = new Promise<void>((resolve, reject) => {
      this.awaitingSync.add(reject)
      this.engine.afterSync(() => {
        this.awaitingSync.delete(reject)
        this.lastSync = this.lastSync?.batch === batch ? undefined : this.lastSync
        resolve()
      })
    })
    this.lastSync = { batch, synced }
    return synced
  }

  /** What a write must wait for while this peer is ahead of the room. All share one wait, so they keep their order. */
  turnToWrite(): Promise<unknown> | undefined {
    if (this.engine.isAhead) {
      this.keepingUp ??= this.until(() => !this.engine.isAhead, { timeoutMs: MAX_WRITE_DELAY_MS }).finally(
        () => (this.keepingUp = undefined),
      )
    }
    return this.keepingUp
  }

  /** Calls back whenever something may have changed, until the room is closed. */
  watch(look: () => void): void {
    this.watchers.add(() => this.closedBy ?? look())
  }

  /** Resolves to whether the condition came to hold before patience ran out. */
  until(holds: () => boolean, { timeoutMs = Infinity, signal }: Patience = {}): Promise<boolean> {
    return new Promise((resolve, reject) => {
      let timer: NodeJS.Timeout | undefined
      const finish = (outcome: boolean | MeshError) => {
        clearTimeout(timer)
        this.watchers.delete(look)
        signal?.removeEventListener('abort', giveUp)
        if (typeof outcome === 'boolean') resolve(outcome)
        else reject(outcome)
        return true
      }
      const giveUp = () => finish(false)
      const look = () => {
        try {
          return this.closedBy ? finish(this.closedBy) : holds() && finish(true)
        } catch (error) {
          return finish(MeshError.from(error))
        }
      }
      if (look() || (signal?.aborted && giveUp())) return
      this.watchers.add(look)
      signal?.addEventListener('abort', giveUp)
      if (timeoutMs < MAX_TIMER_MS) timer = setTimeout(giveUp, timeoutMs)
    })
  }

  async close(reason = 'the peer is stopping'): Promise<void> {
    await this.synced().catch(() => undefined)
    this.end(
      new MeshError('daemon', reason, 'Run the command again. With --key, a write is never made twice.'),
    )
    await this.store.close()
  }

  private end(reason: MeshError): MeshError {
    this.closedBy ??= reason
    this.engine.stop()
    clearTimeout(this.timer)
    for (const reject of this.awaitingSync) reject(reason)
    for (const look of this.watchers) look()
    return reason
  }

  /** A timer that is no longer needed is left to fire: one idle run costs less than arming it anew for each write. */
  private wake(afterMs: number): void {
    const run = () => this.engine.run()
    if (afterMs === 0) {
      if (this.isDue) return
      this.isDue = true
      setImmediate(() => {
        this.isDue = false
        run()
      })
    } else if (performance.now() + afterMs < this.timerMs - 1) {
      clearTimeout(this.timer)
      this.timerMs = performance.now() + afterMs
      this.timer = setTimeout(
        () => {
          this.timerMs = Infinity
          run()
        },
        Math.min(Math.ceil(afterMs), MAX_TIMER_MS),
      )
    }
  }

  /** For what the peer says in its own right. */
  anyAuthor(): Author | undefined {
    return this.hosted()
      .map((member) => this.authorFor(member))
      .find(Boolean)
  }

  /** Lets those who wait look again. */
  onChange(): void {
    this.reportIn()
    for (const look of this.watchers) look()
  }

  /** Tells the room, once, that this peer has caught up, or that its home is a copy. */
  private reportIn(): void {
    const self = this.settled.get(peers, this.home.key.key)
    // The room refuses it while this vote is needed for a majority, so it is tried again with each change of voters.
    const { roster } = this.engine.replica.room
    const mustTellDoubt = this.doubt !== undefined && !this.doubt.entry && this.doubtRefusedIn !== roster
    if (!self || self.evicted || (self.ready && !mustTellDoubt) || this.engine.chain.pin) return
    const author = this.anyAuthor()
    if (!author) return
    if (!need(this.engine.view(), peers, self.key).ready) this.engine.write(author, 'peer.ready', {})
    if (!mustTellDoubt) return
    const written = this.engine.write(author, 'peer.moved', {}, 'afterSync')
    if ('entry' in written) this.engine.journal.put(keys.doubt, (this.doubt = { entry: written.entry.id }))
    else this.doubtRefusedIn = roster
  }
}
