import { randomUUID } from 'node:crypto'
import type { Engine } from '../engine/engine.ts'
import type { PublicKey, RoomId } from '../log/ids.ts'
import type { AddressBook } from './address-book.ts'
import { GREETING_MS, type Channel } from './channel.ts'
import { JOIN_PROTOCOL, joinAnswer, joinRequest, type JoinAnswer, type JoinRequest } from './join.ts'
import { hello, Mesh, SYNC_PROTOCOL } from './mesh.ts'
import { Transport } from './transport.ts'
import type { Lane } from './lane.ts'

export interface NetworkOptions {
  readonly seed: Uint8Array
  readonly key: PublicKey
  readonly listen: readonly string[]
  onJoin(peer: PublicKey, request: JoinRequest): Promise<JoinAnswer>
}

/** A peer's presence on the network, for all its rooms. This module loads libp2p, so it is imported only when needed. */
export class Network {
  private readonly instance = randomUUID()

  private constructor(
    private readonly self: PublicKey,
    private readonly transport: Transport,
    private readonly rooms: Map<RoomId, { engine: Engine; mesh: Mesh }>,
  ) {}

  static async start(options: NetworkOptions): Promise<Network> {
    const rooms: Network['rooms'] = new Map()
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
    return new Network(options.key, await Transport.start({ ...options, protocols }), rooms)
  }

  get addresses(): string[] {
    return this.transport.addresses
  }

  /** Starts linking a room with its peers. Resolves once each has been tried. */
  async serve(engine: Engine, book: AddressBook, lanes: readonly Lane[]): Promise<void> {
    const { self, instance, transport } = this
    this.drop(engine.replica.id)
    const dial = (peer: PublicKey, addresses: readonly string[]) =>
      transport.dial(peer, addresses, SYNC_PROTOCOL)
    const mesh = new Mesh({ self, instance, engine, book, lanes, dial, addresses: () => transport.addresses })
    this.rooms.set(engine.replica.id, { engine, mesh })
    await mesh.dialAll()
  }

  drop(room: RoomId): void {
    this.rooms.get(room)?.mesh.stop()
    this.rooms.delete(room)
  }

  /** Dials now, whatever failed before. */
  async dialAll(room: RoomId): Promise<void> {
    await this.rooms.get(room)?.mesh.dialAll()
  }

  /** Links a room with whoever is at the addresses, if each knows the other as a member. */
  async link(
    room: RoomId,
    addresses: readonly string[],
    expected?: PublicKey,
  ): Promise<{ peer: PublicKey; isLinked: boolean }> {
    const channel = await this.transport.dial(expected, addresses, SYNC_PROTOCOL)
    const served = this.rooms.get(room)
    // The room's id is not told to anyone but a member.
    const isLinked =
      served !== undefined && served.engine.door.admits(channel.peer) && (await served.mesh.open(channel))
    if (!isLinked) channel.abort()
    return { peer: channel.peer, isLinked }
  }

  async askToJoin(
    inviter: PublicKey,
    addresses: readonly string[],
    request: JoinRequest,
  ): Promise<JoinAnswer | undefined> {
    const channel = await this.transport.dial(inviter, addresses, JOIN_PROTOCOL)
    channel.greet(request)
    return channel.greeting(joinAnswer, 2 * GREETING_MS).finally(() => channel.close())
  }

  async stop(): Promise<void> {
    for (const room of this.rooms.keys()) this.drop(room)
    await this.transport.stop()
  }
}
