import { MeshError } from '../errors.ts'
import { SECOND_MS } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'
import { addressOf, endpointOf, type Endpoint } from '../net/address.ts'
import type { JoinAnswer, JoinRequest } from '../net/join.ts'
import type { Network } from '../net/network.ts'
import { freeEndpoint, freeOn } from '../net/ports.ts'
import type { Home } from '../store/home.ts'
import { HomeRelays } from './home-relays.ts'
import type { OpenRoom } from './open-room.ts'
import type { Lane } from '../net/lane.ts'
import { Turns } from '../turns.ts'

/** Loading libp2p holds up the process for a moment, so the command that started the daemon is answered first. */
const HEAD_START_MS = 40
/** How long a claim waits for a network that is just coming up, before it counts as cut off. */
const FIRST_TRY_MS = 3 * SECOND_MS
const EVERYWHERE = '0.0.0.0'

export interface ConnectivityContext {
  readonly home: Home
  rooms(): Iterable<OpenRoom>
  lanesOf(room: OpenRoom): readonly Lane[]
  collectMail(room: OpenRoom, signal: AbortSignal): Promise<void>
  onJoin(peer: PublicKey, request: JoinRequest): Promise<JoinAnswer>
  log(line: string): void
}

/** Keeps the network in the state that the home's settings ask for. Changes take effect one after another. */
export class Connectivity {
  /** Set while the network is up. */
  network?: Network
  readonly relays: HomeRelays
  /** Why an address that the user named could not be listened on. */
  private deaf: MeshError[] = []
  private readonly onStarted: ((network: Network) => unknown)[] = []
  private readonly turns: Turns
  private hurry?: () => void
  private isStopped = false

  constructor(private readonly context: ConnectivityContext) {
    this.relays = new HomeRelays(context.home, this)
    this.turns = new Turns(new Promise<void>((resolve) => setTimeout((this.hurry = resolve), HEAD_START_MS)))
    this.restart().catch((error: unknown) => context.log(`the network did not start: ${String(error)}`))
  }

  faultsOf({ id }: OpenRoom): MeshError[] {
    const states = this.network?.statesOf(this.relays.of(id)) ?? []
    return [...this.deaf, ...states.flatMap(({ fault }) => fault ?? [])]
  }

  /** Calls the listener with the network that is up now, and with each later one before it serves its rooms. */
  whenStarted(listener: (network: Network) => unknown): void {
    this.onStarted.push(listener)
    if (this.network) listener(this.network)
  }

  /** Connects to the relays that the settings now have, and leaves the others. */
  followRelays(): Promise<void> {
    this.hurry?.()
    return this.turns.take(async () => this.network?.keepRelays(this.context.home.settings.relays))
  }

  async setLan(lan: boolean): Promise<void> {
    const { home } = this.context
    if (home.settings.lan === lan) await this.idle()
    else await this.restart(() => home.change({ lan }))
  }

  /** The network, once it is up. */
  async up(): Promise<Network> {
    await this.idle()
    if (this.network) return this.network
    if (this.context.home.settings.paused)
      throw new MeshError('paused', 'the network is paused', 'Resume it with: mesh net resume')
    throw new MeshError('unreachable', 'the network did not start', 'meshl.log in the home folder says why.')
  }

  /** Resolves once a room knows whether the others are in reach, and has read the mail of those who are not. */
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
    const dialled = this.network?.serve(engine, room.book, this.context.lanesOf(room), () =>
      this.relays.of(room.id),
    )
    if (!dialled) return
    const isExchanged = () =>
      [...engine.links].every(({ isUp, isExchanged, isForked }) => isForked || (isUp && isExchanged))
    const patience = { timeoutMs: FIRST_TRY_MS }
    const tried = dialled.then(() => room.until(isExchanged, patience))
    const linked = Promise.race([tried, room.until(() => engine.canSettle && isExchanged(), patience)])
    room.online = Promise.allSettled([
      linked,
      this.context.collectMail(room, AbortSignal.timeout(FIRST_TRY_MS)),
    ])
  }

  async stop(): Promise<void> {
    this.isStopped = true
    this.hurry?.()
    await this.restart()
  }

  isConnected(relay: string): boolean {
    return this.network?.relayStates.some(({ address, isUp }) => isUp && address === relay) === true
  }

  private async idle(): Promise<void> {
    this.hurry?.()
    await this.turns.idle
  }

  private async start(): Promise<void> {
    const { context } = this
    const { seed, key } = context.home
    const { Network } = await import('../net/network.ts')
    const { direct, lan } = context.home.settings
    this.deaf = []
    const endpoints = direct ? await this.listenable() : []
    const network = await Network.start({
      seed,
      key: key.key,
      listen: endpoints.map(addressOf),
      lanPort: lan ? endpoints.find(({ host }) => host === EVERYWHERE)?.port : undefined,
      isDirect: direct,
      onJoin: (peer, request) => context.onJoin(peer, request),
      log: (line) => context.log(line),
    })
    await network.keepRelays(context.home.settings.relays)
    this.network = network
    context.log(`listening on ${network.addresses.join(' ') || 'no address'}`)
    await Promise.all(this.onStarted.map((listener) => listener(network)))
    for (const room of context.rooms()) this.serve(room)
  }

  /** The user's addresses that are free, and unless they cover it the peer's own port: on loopback, or on the local network too. */
  private async listenable(): Promise<Endpoint[]> {
    const { home } = this.context
    const { listen, lan, port } = home.settings
    const free = await Promise.all(
      listen.map((address) =>
        freeEndpoint(endpointOf(address)).catch((error: MeshError) => void this.deaf.push(error)),
      ),
    )
    const endpoints = free.filter((endpoint) => endpoint !== undefined)
    const isTaken = endpoints.some((endpoint) => endpoint.port === port)
    if (endpoints.some(({ host }) => host === EVERYWHERE) || (isTaken && !lan)) return endpoints
    const own = await freeOn(lan ? EVERYWHERE : '127.0.0.1', isTaken ? 0 : port)
    if (own.port !== port) home.change({ port: own.port })
    return [...endpoints, own]
  }
}
