import { networkInterfaces } from 'node:os'
import { SECOND_MS } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'
import { Turns } from '../turns.ts'
import { isLoopback } from './address.ts'
import type { Announcement, Lan, Neighbour } from './lan.ts'

/** Node is not told when an address changes. */
const WATCH_MS = 2 * SECOND_MS

export interface SurroundingsContext {
  readonly key: PublicKey
  readonly listen: readonly string[]
  readonly lanPort?: number
  /** This machine's addresses have changed. */
  onMoved(): void
  onFound(peer: PublicKey): void
  log(line: string): void
}

const currentAddresses = () =>
  Object.values(networkInterfaces())
    .flatMap((faces = []) => faces.map(({ cidr }) => cidr))
    .join()

/** Follows this machine from network to network. A peer on loopback alone has nothing to follow, and pays nothing. */
export class Surroundings {
  readonly ready: Promise<void>
  private lan?: Lan
  private readonly turns = new Turns()
  private readonly timer?: NodeJS.Timeout

  constructor(private readonly context: SurroundingsContext) {
    this.ready = this.rejoin()
    if (context.listen.every(isLoopback)) return
    let known = currentAddresses()
    this.timer = setInterval(() => {
      const before = known
      known = currentAddresses()
      if (known !== before) void this.rejoin().then(() => context.onMoved())
    }, WATCH_MS)
  }

  addressesOf(peer: PublicKey): readonly string[] {
    return this.lan?.addressesOf(peer) ?? []
  }

  async survey(): Promise<Neighbour[]> {
    const lan = await this.open()
    const found = (await lan?.survey()) ?? []
    await lan?.stop()
    return found.filter(({ key }) => key !== this.context.key)
  }

  async stop(): Promise<void> {
    clearInterval(this.timer)
    await this.turns.take(async () => this.lan?.stop())
  }

  private rejoin(): Promise<void> {
    const { key, lanPort: port } = this.context
    return this.turns.take(async () => {
      await this.lan?.stop()
      if (port !== undefined) this.lan = await this.open({ key, port })
    })
  }

  private async open(own?: Announcement): Promise<Lan | undefined> {
    if (process.env.MESH_MDNS === 'off') return undefined
    const { context } = this
    const { Lan } = await import('./lan.ts')
    return new Lan(
      own,
      (peer) => context.onFound(peer),
      ({ message }) => context.log(`mDNS failed: ${message}`),
    )
  }
}
