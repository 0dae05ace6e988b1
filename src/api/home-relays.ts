import { MeshError } from '../errors.ts'
import { MAX_RELAYS } from '../limits.ts'
import type { RoomId } from '../log/ids.ts'
import type { Network } from '../net/network.ts'
import { isSamePlace, shownRelay, withoutToken } from '../net/relay-address.ts'
import type { Home } from '../store/home.ts'
import type { RelayView } from './specs/network.ts'

interface Connections {
  up(): Promise<Network>
  isConnected(relay: string): boolean
  followRelays(): Promise<void>
}

/** The relays in a home's settings: one address for each place, from its user or from a link that it joined by. */
export class HomeRelays {
  constructor(
    private readonly home: Home,
    private readonly connectivity: Connections,
  ) {}

  get views(): RelayView[] {
    return this.all.map((address) => ({
      address: shownRelay(address),
      connected: this.connectivity.isConnected(address),
    }))
  }

  /** As a room's invites may give them. A token that came with one room's link is not handed to the guests of another. */
  toldIn(room: RoomId, address: string): string {
    const lentTo = this.home.settings.lentRelays[address]
    return !lentTo || lentTo.includes(room) ? address : withoutToken(address)
  }

  /** A link's relays, with the token that this peer has for any that comes without. Refuses more than there is room for. */
  completed(linked: readonly string[]): string[] {
    if (new Set([...this.all, ...linked].map(shownRelay)).size > MAX_RELAYS)
      throw new MeshError(
        'too_large',
        `a peer uses at most ${MAX_RELAYS} relays`,
        'Drop one with: mesh net relay remove <address>',
      )
    return [
      ...new Set(linked.map((address) => this.all.find((own) => withoutToken(own) === address) ?? address)),
    ]
  }

  /** A relay that is down is added all the same, and the fault returned. One that says no is not. */
  async add(address: string): Promise<MeshError | undefined> {
    this.completed([address])
    const fault = await this.faultOf(address)
    if (fault?.code === 'relay_refused') throw fault
    await this.change(address, address)
    return fault
  }

  async remove(address: string): Promise<void> {
    if (this.at(address)) return this.change(address, undefined)
    throw new MeshError(
      'bad_address',
      `${shownRelay(address)} is not among this peer's relays`,
      `Those are: ${this.all.map(shownRelay).join(' ') || 'none'}`,
    )
  }

  /** Keeps a link's relays. It replaces an address for the same place only if that one fails and its own works. */
  async learn(room: RoomId, linked: readonly string[]): Promise<void> {
    for (const address of linked) {
      const old = this.at(address)
      const lentTo = this.home.settings.lentRelays[address]
      if (old === address) {
        if (lentTo && !lentTo.includes(room)) await this.change(address, address, [...lentTo, room])
      } else if (!old || ((await this.faultOf(old)) && !(await this.faultOf(address)))) {
        await this.change(address, address, [room])
      }
    }
  }

  private get all(): readonly string[] {
    return this.home.settings.relays
  }

  private at(place: string): string | undefined {
    return this.all.find((address) => isSamePlace(address, place))
  }

  private async faultOf(address: string): Promise<MeshError | undefined> {
    try {
      await (await this.connectivity.up()).reachRelay(address)
      return undefined
    } catch (error) {
      return MeshError.from(error)
    }
  }

  private async change(place: string, address: string | undefined, lentTo?: RoomId[]): Promise<void> {
    const isElsewhere = (other: string) => !isSamePlace(other, place)
    const lent = Object.entries(this.home.settings.lentRelays).filter(([other]) => isElsewhere(other))
    this.home.change({
      relays: [...this.all.filter(isElsewhere), ...(address ? [address] : [])],
      lentRelays: Object.fromEntries(address && lentTo ? [...lent, [address, lentTo]] : lent),
    })
    await this.connectivity.followRelays()
  }
}
