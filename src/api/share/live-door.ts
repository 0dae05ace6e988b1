import { sha256 } from '../../log/crypto.ts'
import type { EntryId } from '../../log/ids.ts'
import { freeOn } from '../../net/ports.ts'
import type { Home } from '../../store/home.ts'
import type { Share } from './share.ts'

/** What a token lets its bearer open, and as whom. */
export interface Ticket {
  readonly member: EntryId
  readonly name: string
}

export const ticketKey = (token: string) => `ticket/${sha256(token)}`

/** The port on loopback at which editors connect. It opens when first asked for, and from then on with the peer. */
export class LiveDoor {
  private opened?: Promise<{ port: number; stop: () => void }>

  constructor(
    private readonly home: Home,
    private readonly shares: () => readonly Share[],
  ) {}

  async open(): Promise<number> {
    return (await (this.opened ??= this.listen())).port
  }

  async close(): Promise<void> {
    await this.opened?.then(
      ({ stop }) => stop(),
      () => undefined,
    )
  }

  private async listen() {
    const { home } = this
    const { serveLive } = await import('./live-server.ts')
    const { port } = await freeOn('127.0.0.1', home.settings.livePort ?? 0)
    if (port !== home.settings.livePort) home.change({ livePort: port })
    const stop = await serveLive(
      port,
      (token) =>
        this.shares().flatMap((share) => {
          const ticket = share.room.recall<Ticket>(ticketKey(token))
          return ticket ? [{ ...ticket, share }] : []
        })[0],
    )
    return { port, stop }
  }
}
