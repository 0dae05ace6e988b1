import type { RoomId } from '../../log/ids.ts'
import { shownRelay } from '../../net/relay-address.ts'
import type { LocalPeer } from '../local-peer.ts'
import type { OpenRoom } from '../open-room.ts'
import type { Finding } from '../results.ts'
import type { MailView } from '../specs/mail.ts'
import type { PostOffice } from './post-office.ts'

/** The mail of all a home's rooms. This is all of it that a peer without a relay loads. */
export class Mail {
  private readonly offices = new Map<RoomId, PostOffice>()
  private isStopped = false

  constructor(private readonly peer: LocalPeer) {
    const onRelayUp = () => void this.review().catch((error: unknown) => peer.log(`mail: ${String(error)}`))
    peer.connectivity.whenStarted((network) => network.onRelayUp(onRelayUp))
  }

  /** The caller owes this call whenever a room goes on the network. Resolves once what was left for it has been read. */
  async collect({ id }: OpenRoom, signal: AbortSignal): Promise<void> {
    await this.review()
    await this.offices.get(id)?.collected(signal)
  }

  viewOf({ id }: OpenRoom): MailView[] {
    return this.peer.connectivity.relays.of(id).map((relay) => ({
      relay: shownRelay(relay),
      state: this.offices.get(id)?.stateAt(relay) ?? 'closed',
    }))
  }

  findingsIn({ id }: OpenRoom): Finding[] {
    return [...(this.offices.get(id)?.findings() ?? [])]
  }

  /** A peer that was started for one command still posts what that wrote. */
  async finish(): Promise<void> {
    const { home, connectivity } = this.peer
    if (home.settings.relays.length > 0 && (await connectivity.up().catch(() => undefined))) {
      await this.review()
      await Promise.allSettled(Array.from(this.offices.values(), (office) => office.finish()))
    }
    this.isStopped = true
    await Promise.all([...this.offices.keys()].map((id) => this.drop(id)))
  }

  async drop(id: RoomId): Promise<void> {
    const office = this.offices.get(id)
    this.offices.delete(id)
    await office?.stop()
  }

  private async review(): Promise<void> {
    const { peer, offices } = this
    if (peer.home.settings.relays.length === 0) return
    const { PostOffice } = await import('./post-office.ts')
    for (const room of this.isStopped ? [] : peer.servedRooms) {
      if (!offices.has(room.id) && peer.connectivity.relays.of(room.id).length === 0) continue
      const office = offices.get(room.id) ?? new PostOffice(peer, room)
      offices.set(room.id, office)
      office.review()
    }
  }
}
