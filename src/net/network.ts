import { randomUUID } from 'node:crypto'
import type { Engine } from '../engine/engine.ts'
import type { PublicKey, RoomId } from '../log/ids.ts'
import type { AddressBook } from './address-book.ts'
import { GREETING_MS, type Channel } from './channel.ts'
import { JOIN_PROTOCOL, joinAnswer, joinRequest, type JoinAnswer, type JoinRequest } from './join.ts'
import type { Neighbour } from './lan.ts'
import type { Lane } from './lane.ts'
import { hello, Mesh, SYNC_PROTOCOL } from './mesh.ts'
import type { Identity } from './node.ts'
import { relayAddressOf } from './relay-address.ts'
import type { RelayState } from './relay-link.ts'
import type { Route } from './route.ts'
import { Surroundings } from './surroundings.ts'
import { Transport, type Handler } from './transport.ts'

const PUNCH_PROTOCOL = '/meshlog/punch/1'

export interface NetworkOptions extends Identity {
  readonly listen: readonly string[]
  /** The port to announce on the local network, if this peer is to be found there. */
  readonly lanPort?: number
  /** Whether it may dial peers other than through a relay. */
  readonly isDirect: boolean
  onJoin(peer: PublicKey, request: JoinRequest): Promise<JoinAnswer>
  log(line: string): void
}

/** A peer's presence on the network, for all its rooms. This module loads libp2p, so it is imported only when needed. */
export class Network {
  private readonly instance = randomUUID()
  private readonly surroundings: Surroundings

  private constructor(
    private readonly options: NetworkOptions,
    private readonly transport: Transport,
    private readonly rooms: Map<RoomId, { engine: Engine; mesh: Mesh }>,
    private readonly relayListeners: Set<(relay: string) => void>,
  ) {
    const eachMesh = (act: (mesh: Mesh) => void) => rooms.forEach(({ mesh }) => act(mesh))
    relayListeners.add(() => eachMesh((mesh) => mesh.retry()))
    this.surroundings = new Surroundings({
      ...options,
      onMoved: () => eachMesh((mesh) => mesh.announce()),
      onFound: (peer) => rooms.forEach(({ engine, mesh }) => engine.door.admits(peer) && mesh.retry(peer)),
    })
  }

  static async start(options: NetworkOptions): Promise<Network> {
    const rooms: Network['rooms'] = new Map()
    const relayListeners: Network['relayListeners'] = new Set()
    const protocols = {
      // A stranger and a room that is not here both get a closed connection and nothing else.
      async [SYNC_PROTOCOL](channel: Channel) {
        const greeting = await channel.greeting(hello)
        const room = greeting && rooms.get(greeting.room)
        room?.engine.door.examine(channel.peer, greeting?.credential)
        if (greeting && room?.engine.door.admits(channel.peer)) room.mesh.accept(channel, greeting.instance)
        else channel.abort()
      },
      async [JOIN_PROTOCOL](channel: Channel) {
        const request = await channel.greeting(joinRequest)
        if (request) channel.greet(await options.onJoin(channel.peer, request))
        channel.close()
      },
    }
    const onRelayUp = (relay: string) => relayListeners.forEach((listener) => listener(relay))
    const transport = await Transport.start({ ...options, protocols, onRelayUp })
    const network = new Network(options, transport, rooms, relayListeners)
    await transport.handle(PUNCH_PROTOCOL, (circuit) => network.answerPunch(circuit))
    await network.surroundings.ready
    return network
  }

  get addresses(): string[] {
    return this.transport.addresses
  }

  get relayStates(): RelayState[] {
    return this.transport.relays?.states ?? []
  }

  statesOf(relays: readonly string[]): RelayState[] {
    return this.relayStates.filter(({ address }) => relays.includes(address))
  }

  /** Stays connected to these relays, and to no others. */
  async keepRelays(addresses: readonly string[]): Promise<void> {
    const { transport } = this
    if (addresses.length > 0 || transport.relays) (await transport.withRelays()).keep(addresses)
  }

  /** Tries a relay now, and throws what is wrong with it. */
  async reachRelay(relay: string): Promise<void> {
    await (await this.transport.withRelays()).reach(relay)
  }

  /** Calls the listener for each of the kept relays that is connected, and again whenever one connects or they are set anew. */
  onRelayUp(listener: (relay: string) => void): () => void {
    this.relayListeners.add(listener)
    for (const { address, isUp } of this.relayStates) if (isUp) listener(address)
    return () => void this.relayListeners.delete(listener)
  }

  /** A channel to the relay itself, which need not be a kept one. */
  async openAtRelay(relay: string, protocol: string): Promise<Channel> {
    return (await this.transport.withRelays()).open(relay, protocol)
  }

  handle(protocol: string, handler: Handler): Promise<void> {
    return this.transport.handle(protocol, handler)
  }

  dial(peer: PublicKey | undefined, route: Route, protocol: string): Promise<Channel> {
    return this.transport.dial(peer, this.options.isDirect ? route : { relays: route.relays }, protocol)
  }

  /** Asks the local network who is there, members or not. */
  nearby(): Promise<Neighbour[]> {
    return this.surroundings.survey()
  }

  /** The relay through which a peer is linked, if it is not linked directly. */
  relayTo(room: RoomId, peer: PublicKey): string | undefined {
    const id = this.rooms.get(room)?.mesh.relayTo(peer)
    return id && this.transport.relays?.addressOf(id)
  }

  /** Starts linking a room with its peers, through no relays but its own. Resolves once each has been tried. */
  async serve(
    engine: Engine,
    book: AddressBook,
    lanes: readonly Lane[],
    relays: () => readonly string[],
  ): Promise<void> {
    const { key: self, isDirect } = this.options
    this.drop(engine.replica.id)
    const mesh = new Mesh({
      self,
      instance: this.instance,
      engine,
      book,
      lanes,
      addresses: () => this.addresses,
      addressesOf: (peer) =>
        isDirect ? [...new Set([...this.surroundings.addressesOf(peer), ...book.of(peer)])] : [],
      relays: () =>
        this.statesOf(relays())
          .filter(({ fault }) => !fault)
          .map(({ address }) => address),
      dial: (peer, route) => this.dial(peer, route, SYNC_PROTOCOL),
      punch: (peer, relay) => this.punch(peer, relay),
    })
    this.rooms.set(engine.replica.id, { engine, mesh })
    await mesh.dialAll()
  }

  drop(room: RoomId): void {
    this.rooms.get(room)?.mesh.stop()
    this.rooms.delete(room)
  }

  /** Dials whoever is due now, without waiting for the next round. */
  async dialAll(room: RoomId): Promise<void> {
    await this.rooms.get(room)?.mesh.dialAll()
  }

  /** Links a room with whoever the route leads to, if each knows the other as a member. */
  async link(
    room: RoomId,
    route: Route,
    expected?: PublicKey,
  ): Promise<{ peer: PublicKey; isLinked: boolean }> {
    const channel = await this.dial(expected, route, SYNC_PROTOCOL)
    const served = this.rooms.get(room)
    // The room's id is not told to anyone but a member.
    const isLinked =
      served !== undefined && served.engine.door.admits(channel.peer) && (await served.mesh.open(channel))
    if (!isLinked) channel.abort()
    return { peer: channel.peer, isLinked }
  }

  async askToJoin(inviter: PublicKey, route: Route, request: JoinRequest): Promise<JoinAnswer | undefined> {
    const channel = await this.dial(inviter, route, JOIN_PROTOCOL)
    channel.greet(request)
    return channel.greeting(joinAnswer, 2 * GREETING_MS).finally(() => channel.close())
  }

  async stop(): Promise<void> {
    for (const room of this.rooms.keys()) this.drop(room)
    await this.surroundings.stop()
    await this.transport.stop()
  }

  /** The address of a relay, if it may be asked where this peer is. One behind a web server sees only that server. */
  private observer(id = ''): string | undefined {
    const relay = this.transport.relays?.addressOf(id)
    return this.options.isDirect && relay && relayAddressOf(relay).carrier === 'tcp' ? relay : undefined
  }

  private async punch(peer: PublicKey, relayId: string): Promise<Channel> {
    const relay = this.observer(relayId)
    if (!relay) throw new Error('no relay to punch with')
    const { punch } = await import('./punch.ts')
    const circuit = await this.dial(peer, { relays: [relay] }, PUNCH_PROTOCOL)
    return punch(this.transport.node, circuit, relay, SYNC_PROTOCOL).finally(() => circuit.close())
  }

  /** It tells where this peer is, and so is for members only. */
  private async answerPunch(circuit: Channel): Promise<void> {
    const relay = this.observer(circuit.relay)
    if (!relay || ![...this.rooms.values()].some(({ engine }) => engine.door.admits(circuit.peer)))
      return circuit.abort()
    const { answerPunch } = await import('./punch.ts')
    await answerPunch(this.transport.node, circuit, relay).finally(() => circuit.close())
  }
}
