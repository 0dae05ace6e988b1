import { MeshError } from '../errors.ts'
import { SECOND_MS } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'
import { addressOf, endpointOf } from '../net/address.ts'
import type { JoinAnswer, JoinRequest } from '../net/join.ts'
import type { Network } from '../net/network.ts'
import { freeEndpoint, freeOnLoopback } from '../net/ports.ts'
import type { Home } from '../store/home.ts'
import type { OpenRoom } from './open-room.ts'
import type { Lane } from '../net/lane.ts'
import { Turns } from '../turns.ts'

/** Loading libp2p holds up the process for a moment, so the command that started the daemon is answered first. */
const HEAD_START_MS = 40
/** How long a claim waits for a network that is just coming up, before it counts as cut off. */
const FIRST_TRY_MS = 3 * SECOND_MS

export interface ConnectivityContext {
  readonly home: Home
  rooms(): Iterable<OpenRoom>
  lanesOf(room: OpenRoom): readonly Lane[]
  onJoin(peer: PublicKey, request: JoinRequest): Promise<JoinAnswer>
  log(line: string): void
}

/** Keeps the network in the state that the home's settings ask for. Changes take effect one after another. */
export class Connectivity {
  /** Set while the network is up. */
  network?: Network
  /** Why an address that the user named could not be listened on. */
  faults: MeshError[] = []
  private readonly turns: Turns
  private hurry?: () => void
  private isStopped = false

  constructor(private readonly context: ConnectivityContext) {
    this.turns = new Turns(new Promise<void>((resolve) => setTimeout((this.hurry = resolve), HEAD_START_MS)))
    this.restart().catch((error: unknown) => context.log(`the network did not start: ${String(error)}`))
  }

  /** The network, once it is up. */
  async up(): Promise<Network> {
    await this.idle()
    if (this.network) return this.network
    if (this.context.home.settings.paused)
      throw new MeshError('paused', 'the network is paused', 'Resume it with: mesh net resume')
    throw new MeshError('unreachable', 'the network did not start', 'meshl.log in the home folder says why.')
  }

  /** Resolves once a room knows whether the others are in reach. */
  async triedFor(room: OpenRoom): Promise<void> {
    await this.idle()
    await room.online
  }

  /** Stops the network, lets `between` change the settings, and starts it as they then say. */
  restart(between?: () => Promise<void> | void): Promise<void> {
    return this.turns.take(async () => {
      const { network } = this
      this.network = undefined
      await network?.stop()
      try {
        await between?.()
      } finally {
        if (!this.isStopped && !this.context.home.settings.paused) await this.start()
      }
    })
  }

  serve(room: OpenRoom): void {
    const { engine } = room
    const dialled = this.network?.serve(engine, room.book, this.context.lanesOf(room))
    if (!dialled) return
    const isExchanged = () =>
      [...engine.links].every(({ isUp, isExchanged, isForked }) => isForked || (isUp && isExchanged))
    const patience = { timeoutMs: FIRST_TRY_MS }
    const tried = dialled.then(() => room.until(isExchanged, patience))
    room.online = Promise.race([tried, room.until(() => engine.canSettle && isExchanged(), patience)]).catch(
      () => undefined,
    )
  }

  async stop(): Promise<void> {
    this.isStopped = true
    this.hurry?.()
    await this.restart()
  }

  private async idle(): Promise<void> {
    this.hurry?.()
    await this.turns.idle
  }

  private async start(): Promise<void> {
    const { context } = this
    const { seed, key } = context.home
    const { Network } = await import('../net/network.ts')
    const listen = await this.listenable()
    this.network = await Network.start({
      seed,
      key: key.key,
      listen,
      onJoin: (peer, request) => context.onJoin(peer, request),
    })
    context.log(`listening on ${this.network.addresses.join(' ')}`)
    for (const room of context.rooms()) this.serve(room)
  }

  /** The peer's own port on loopback, unless the user's addresses use it, and those of theirs that are free. */
  private async listenable(): Promise<string[]> {
    const { home } = this.context
    const named = home.settings.listen.map(endpointOf)
    this.faults = []
    const free = await Promise.all(
      named.map((endpoint) =>
        freeEndpoint(endpoint).catch((error: MeshError) => void this.faults.push(error)),
      ),
    )
    const endpoints = free.filter((endpoint) => endpoint !== undefined)
    if (!endpoints.some(({ host, port }) => host === '0.0.0.0' || port === home.settings.port)) {
      const own = await freeOnLoopback(home.settings.port)
      if (own.port !== home.settings.port) home.change({ port: own.port })
      endpoints.push(own)
    }
    return endpoints.map(addressOf)
  }
}
