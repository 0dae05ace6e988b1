import { isDamage } from '../damage.ts'
import type { Pin } from '../engine/chain.ts'
import { present } from '../invariant.ts'
import { SECOND_MS } from '../limits.ts'
import type { Entry } from '../log/entry.ts'
import type { RoomId } from '../log/ids.ts'
import { loadSodium } from '../plan/group.ts'
import { foundsPlan } from '../room/performatives.ts'
import { roomOf } from '../room/records.ts'
import { Home } from '../store/home.ts'
import { setAside } from '../store/wreck.ts'
import { admitJoiner } from './admission.ts'
import { Codes } from './codes.ts'
import { Connectivity } from './connectivity.ts'
import type { PeerOptions } from './library.ts'
import { Mail } from './mail/mail.ts'
import { OpenRoom } from './open-room.ts'
import { Outages } from './outages.ts'
import { Desk, isRetired } from './plans/desk.ts'
import { DEFAULT_SILENCE_MS, Presence } from './presence.ts'
import {
  foundingText,
  keepFoundings,
  load,
  planting,
  replanting,
  rewinding,
  type Loaded,
  type Preparation,
} from './room-loading.ts'
import { LiveDoor } from './share/live-door.ts'
import { Share } from './share/share.ts'
import { shortId } from './views/entries.ts'
import { Turns } from '../turns.ts'

/** A home with its rooms open and its network running. */
export class LocalPeer {
  readonly connectivity: Connectivity
  readonly codes: Codes
  readonly liveDoor: LiveDoor
  readonly desk: Desk
  readonly mail: Mail
  readonly outages = new Outages(this)
  private readonly opened = new Map<RoomId, { room: OpenRoom; presence: Presence; share: Share }>()
  private readonly turns = new Turns()
  private doubtsVotes: boolean

  private constructor(
    readonly home: Home,
    private readonly options: PeerOptions,
    stores: readonly Loaded[],
  ) {
    this.doubtsVotes = home.isCopy
    this.desk = new Desk(
      home,
      (line) => this.log(line),
      (room) => this.retire(room),
    )
    for (const loaded of stores) {
      try {
        this.start(loaded)
      } catch (error) {
        this.outages.report(loaded.id, error)
      }
    }
    this.connectivity = new Connectivity({
      home,
      rooms: () => this.servedRooms,
      lanesOf: (room) => this.shareOf(room).lanes,
      collectMail: (room, signal) => this.mail.collect(room, signal),
      onJoin: (peer, request) => admitJoiner(this.opened.get(request.room)?.room, peer, request),
      log: (line) => this.log(line),
    })
    this.codes = new Codes(this)
    this.mail = new Mail(this)
    for (const room of this.rooms.filter(isRetired)) this.retire(room)
    this.liveDoor = new LiveDoor(home, () => this.rooms.map((room) => this.shareOf(room)))
    if (home.settings.livePort)
      this.liveDoor.open().catch((error: unknown) => this.log(`editors cannot connect: ${String(error)}`))
  }

  static async open(path: string, options: PeerOptions = {}): Promise<LocalPeer> {
    const home = await Home.open(path)
    if (home.settings.rooms.some(({ plan }) => plan)) await loadSodium()
    const loads = await Promise.allSettled(home.settings.rooms.map(({ id }) => load(home, id)))
    const stores = loads.filter((load) => load.status === 'fulfilled').map(({ value }) => value)
    const failed = loads.find((load) => load.status === 'rejected' && !isDamage(load.reason))
    if (failed?.status === 'rejected') {
      await Promise.all([home, ...stores.map(({ store }) => store)].map((open) => open.close()))
      throw failed.reason
    }
    const peer = new LocalPeer(home, options, stores)
    // One damaged room does not keep the others shut.
    for (const [at, { id }] of home.settings.rooms.entries()) {
      const load = loads[at]
      if (load?.status === 'rejected') peer.outages.report(id, load.reason)
    }
    await peer.turns.idle
    // The doubt must be on disk before the evidence for it is replaced.
    if (home.isCopy) await Promise.all(peer.rooms.map((room) => room.synced()))
    peer.doubtsVotes = false
    keepFoundings(home, peer.rooms)
    home.stamp()
    return peer
  }

  get rooms(): OpenRoom[] {
    return [...this.opened.values()].map(({ room }) => room)
  }

  /** Those that are kept in step with other peers. */
  get servedRooms(): OpenRoom[] {
    return this.rooms.filter((room) => !isRetired(room))
  }

  log(line: string): void {
    this.options.log?.(line)
  }

  room(id: RoomId): OpenRoom | undefined {
    return this.opened.get(id)?.room
  }

  presenceIn({ id }: OpenRoom): Presence {
    return present(this.opened.get(id), 'an open room').presence
  }

  shareOf({ id }: OpenRoom): Share {
    return present(this.opened.get(id), 'an open room').share
  }

  /** Starts a room from its first entry, unless the home has it already. */
  addRoom(founding: Entry, pin?: Pin): Promise<OpenRoom> {
    return this.turns.take(async () => {
      const { home } = this
      const { id } = founding
      const known = this.room(id)
      if (known) return known
      const fault = this.outages.faultOf(id)
      if (fault) throw fault
      const plan = foundsPlan(founding) || undefined
      if (plan) await loadSodium()
      const room = this.start(await load(home, id, planting(founding, pin), true))
      const wanted = plan ? shortId(id) : roomOf(room.settled).name
      const isTaken = home.settings.rooms.some(({ name }) => name === wanted)
      const name = isTaken ? `${wanted}-${id.slice(0, 6)}` : wanted
      const listed = { id, name, plan, founding: foundingText(room) }
      try {
        home.change({ rooms: [...home.settings.rooms, listed] })
      } catch (error) {
        // Or the next try would find it open, and never list it.
        await this.stop(id)
        throw error
      }
      this.connectivity.serve(room)
      return room
    })
  }

  /** Opens a room anew, to follow from seal `shared` the history that leads to `pin`. */
  follow({ id }: OpenRoom, shared: number, pin: Pin): Promise<OpenRoom> {
    return this.reopen(id, rewinding(shared, pin))
  }

  /** Closes a room if it is open, lets `first` change its store, and opens it from what is then on disk. */
  reopen(id: RoomId, first?: Preparation, isNew = false): Promise<OpenRoom> {
    return this.turns.take(async () => {
      if (this.opened.has(id)) await this.stop(id, 'the room is being opened anew')
      if (isNew) setAside(this.home.roomPath(id))
      const room = this.start(await load(this.home, id, first, isNew))
      this.outages.end(id)
      this.connectivity.serve(room)
      return room
    })
  }

  /** Sets a room's store aside and starts another from the first entry. */
  replant(id: RoomId, first: Preparation): Promise<OpenRoom> {
    return this.reopen(id, replanting(this.home, id, first), true)
  }

  /** Tells the others that its participants are gone, if they are there to hear it. */
  async close(): Promise<void> {
    this.outages.stop()
    await this.turns.idle
    await this.liveDoor.close()
    await this.desk.close()
    const farewells = [...this.opened.values()].map(async ({ room, presence, share }) => {
      await share.saveLiveFiles()
      presence.leave()
      const { engine } = room
      await room.until(() => engine.replica.tail.size === 0 || !engine.canSettle, {
        timeoutMs: SECOND_MS / 2,
      })
      await room.synced()
    })
    await Promise.allSettled(farewells)
    await this.mail.finish()
    await this.connectivity.stop()
    await this.codes.close()
    await Promise.all([...this.opened.keys()].map((id) => this.stop(id)))
    try {
      // A backup made while it ran then differs in the stamp too, so restoring it cannot go unnoticed.
      this.home.stamp()
    } catch (error) {
      this.log(`stamping the home: ${String(error)}`)
    }
    await this.home.close()
  }

  private start({ id, store, resident }: Loaded): OpenRoom {
    const { silenceMs = DEFAULT_SILENCE_MS } = this.options
    let room: OpenRoom | undefined
    let share: Share
    try {
      room = new OpenRoom(id, this.home, store, resident, (error) => this.onFailure(id, error))
      share = new Share(room, this.home, resident, (error) => this.log(`files: ${String(error)}`))
    } catch (error) {
      room?.engine.stop()
      void this.turns.take(() => store.close())
      throw error
    }
    if (this.doubtsVotes) room.setSuspect(true)
    this.desk.attend(room)
    this.opened.set(id, { room, share, presence: new Presence(room, silenceMs) })
    return room
  }

  private onFailure(id: RoomId, error: unknown): void {
    const room = this.room(id)
    this.turns
      .take(async () => this.room(id) === room && this.stop(id))
      .catch((failure: unknown) => this.log(`closing a room: ${String(failure)}`))
    this.outages.report(id, error)
  }

  private retire({ id }: OpenRoom): void {
    Promise.all([this.disconnect(id), this.connectivity.relays.release(id)]).catch((error: unknown) =>
      this.log(`retiring a plan: ${String(error)}`),
    )
  }

  private disconnect(id: RoomId): Promise<void> {
    this.connectivity.network?.drop(id)
    return this.mail.drop(id)
  }

  private async stop(id: RoomId, reason?: string): Promise<void> {
    const { room, presence, share } = present(this.opened.get(id), 'an open room')
    this.opened.delete(id)
    presence.stop()
    await this.desk.release(room)
    await this.disconnect(id)
    await share.close()
    await room.close(reason)
  }
}
