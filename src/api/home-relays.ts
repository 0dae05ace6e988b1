import { MeshError } from '../errors.ts'
import { MAX_RELAYS } from '../limits.ts'
import type { RoomId } from '../log/ids.ts'
import type { Network } from '../net/network.ts'
import { isSamePlace, shownRelay, withoutToken } from '../net/relay-address.ts'
import type { Home } from '../store/home.ts'
import type { RelayView } from './specs/network.ts'

/** For each address that came with a link, the rooms that it serves. */
type Lent = Record<string, RoomId[] | undefined>

interface Connections {
  up(): Promise<Network>
  isConnected(relay: string): boolean
  followRelays(): Promise<void>
}

/** The relays in a home's settings. Those that its user added serve all rooms; one that came with a link serves only that link's room. */
export class HomeRelays {
  constructor(
    private readonly home: Home,
    private readonly connectivity: Connections,
  ) {}

  /** Those that the user added. */
  get own(): string[] {
    return this.all.filter((address) => !this.lent[address])
  }

  /** All that may learn of a room, one address for each place. */
  of(room: RoomId): string[] {
    const lent = this.all.filter((address) => this.lent[address]?.includes(room))
    return [...this.own.filter((own) => !lent.some((address) => isSamePlace(address, own))), ...lent]
  }

  /** A room's, or else the whole home's. */
  views(room?: RoomId): RelayView[] {
    return (room ? this.of(room) : this.all).map((address) => ({
      address: shownRelay(address),
      connected: this.connectivity.isConnected(address),
    }))
  }

  /** A link's relays, with the token that the user gave for any that comes without. Refuses more than there is room for. */
  completed(linked: readonly string[]): string[] {
    if (new Set([...this.all, ...linked].map(shownRelay)).size > MAX_RELAYS)
      throw new MeshError(
        'too_large',
        `a peer uses at most ${MAX_RELAYS} relays`,
        `It has ${this.places}. Drop one with: mesh net relay remove <address>`,
      )
    return [
      ...new Set(linked.map((address) => this.own.find((own) => withoutToken(own) === address) ?? address)),
    ]
  }

  /** A relay that is down is added all the same, and the fault returned. One that says no is not. */
  async add(address: string): Promise<MeshError | undefined> {
    this.completed([address])
    const fault = await this.faultOf(address)
    if (fault?.code === 'relay_refused') throw fault
    await this.change([...this.apartFrom(address), address], { ...this.lent, [address]: undefined })
    return fault
  }

  async remove(address: string): Promise<void> {
    const others = this.apartFrom(address)
    if (others.length < this.all.length) return this.change(others, this.lent)
    throw new MeshError(
      'bad_address',
      `${shownRelay(address)} is not among this peer's relays`,
      `Those are: ${this.places || 'none'}`,
    )
  }

  /** Keeps a link's relays for its room. One replaces the room's address for the same place only if that fails and it works. */
  async learn(room: RoomId, linked: readonly string[]): Promise<void> {
    for (const address of linked) {
      const old = this.of(room).find((other) => isSamePlace(other, address))
      if (old === address || (old && (!(await this.faultOf(old)) || (await this.faultOf(address))))) continue
      const lent = this.lentWithout(room, address)
      if (!this.own.includes(address)) lent[address] = [...(lent[address] ?? []), room]
      await this.change([...new Set([...this.all, address])], lent)
    }
  }

  /** Forgets the relays that served only this room. */
  async release(room: RoomId): Promise<void> {
    if (Object.values(this.lent).flat().includes(room)) await this.change(this.all, this.lentWithout(room))
  }

  private get all(): readonly string[] {
    return this.home.settings.relays
  }

  private get lent(): Lent {
    return this.home.settings.lentRelays
  }

  private get places(): string {
    return [...new Set(this.all.map(shownRelay))].join(' ')
  }

  private apartFrom(place: string): string[] {
    return this.all.filter((address) => !isSamePlace(address, place))
  }

  /** With the room taken off the relays at one place, or off all. */
  private lentWithout(room: RoomId, place?: string): Lent {
    return Object.fromEntries(
      Object.entries(this.lent).map(([address, rooms]) => [
        address,
        place && !isSamePlace(address, place) ? rooms : rooms?.filter((other) => other !== room),
      ]),
    )
  }

  private async faultOf(address: string): Promise<MeshError | undefined> {
    try {
      await (await this.connectivity.up()).reachRelay(address)
      return undefined
    } catch (error) {
      return MeshError.from(error)
    }
  }

  private async change(addresses: readonly string[], lent: Lent): Promise<void> {
    const relays = addresses.filter((address) => lent[address]?.length !== 0)
    const kept = relays.flatMap((address) => (lent[address] ? [[address, lent[address]] as const] : []))
    this.home.change({ relays, lentRelays: Object.fromEntries(kept) })
    await this.connectivity.followRelays()
  }
}
