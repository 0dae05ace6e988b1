import { once } from 'node:events'
import type { Depot } from '../../files/exchange.ts'
import { SECOND_MS } from '../../limits.ts'
import { MAILBOX_PROTOCOL } from '../../net/mailbox-protocol.ts'
import { shownRelay } from '../../net/relay-address.ts'
import type { LocalPeer } from '../local-peer.ts'
import type { OpenRoom } from '../open-room.ts'
import type { Finding } from '../results.ts'
import type { MailView } from '../specs/mail.ts'
import { peerNames } from '../views/people.ts'
import { Courier } from './courier.ts'
import { Desk } from './desk.ts'

/** How long a peer that is stopping goes on posting. The rest goes when it next runs. */
const FAREWELL_MS = 3 * SECOND_MS

/** One room's mail, with a courier for each of its relays. Loaded only once there is a relay. */
export class PostOffice {
  private readonly desk: Desk
  private readonly couriers = new Map<string, Courier>()
  private isStopped = false

  constructor(
    private readonly peer: LocalPeer,
    private readonly room: OpenRoom,
  ) {
    const isVisiting: Desk['isVisiting'] = (other) => this.all().some((courier) => courier.isVisitedBy(other))
    this.desk = new Desk(peer, room, isVisiting)
    const depot: Depot = async (chunk) => {
      for (const courier of this.all()) {
        const bytes = await courier.fetch(chunk)
        if (bytes) return bytes
      }
      return undefined
    }
    this.desk.share.copier.exchange.depot = depot
    room.watch(() => this.couriers.forEach((courier) => courier.look()))
  }

  /** The caller owes this call whenever a relay has come up. */
  review(): void {
    const { relays } = this
    for (const [relay, courier] of this.couriers)
      if (!relays.includes(relay) && this.couriers.delete(relay)) void courier.stop()
    for (const relay of relays) {
      const courier = this.couriers.get(relay) ?? new Courier(this.desk, () => this.dial(relay))
      this.couriers.set(relay, courier)
      courier.start()
    }
  }

  stateAt(relay: string): MailView['state'] {
    return this.couriers.get(relay)?.state ?? 'closed'
  }

  *findings(): Generator<Finding> {
    for (const [relay, { full, fault }] of this.couriers) {
      const where = `the mailbox at ${shownRelay(relay)}`
      if (fault && this.isUp(relay)) {
        const remedy = "It is tried again by itself. If this lasts, see the relay's output."
        yield { code: 'mailbox_closed', message: `${where} cannot be used: ${fault}`, remedy }
      }
      if (!full) continue
      const inReach = this.desk.inReach()
      const absent = this.desk.roll.present().filter((peer) => !inReach.has(peer))
      const names = peerNames(this.room.engine.view(), absent).join(', ') || 'absent members'
      const option = full === 'box' ? '--mailbox-mib' : '--mailbox-total-mib'
      yield {
        code: 'mailbox_full',
        message: `${where} is full, so some of what is meant for ${names} waits on this peer`,
        remedy: `Nothing is lost: the rest goes as they collect, or directly when they are online with this peer. The relay can also be given more room with ${option}.`,
      }
    }
  }

  /** Resolves once the log has been collected from each relay in reach, or there is no member to expect mail from. */
  async collected(signal: AbortSignal): Promise<void> {
    const { desk, room } = this
    const isNobodyAway = () => {
      const inReach = desk.inReach()
      return desk.roll.present().every((peer) => inReach.has(peer))
    }
    const over = new AbortController()
    await Promise.race([
      this.untilEach(({ isBehind }) => !isBehind, signal),
      room.until(isNobodyAway, { signal: over.signal }),
    ]).finally(() => over.abort())
  }

  /** Posts what any other member may lack, for as long as a stopping peer can wait. */
  finish(): Promise<void> {
    this.desk.isClosing = true
    return this.untilEach(({ state }) => state !== 'posting', AbortSignal.timeout(FAREWELL_MS))
  }

  async stop(): Promise<void> {
    this.isStopped = true
    await Promise.all(this.all().map((courier) => courier.stop()))
  }

  private async untilEach(holds: (courier: Courier) => boolean, signal: AbortSignal): Promise<void> {
    const { network } = this.peer.connectivity
    // A relay that has neither answered nor failed is still being dialled.
    const dialled = network
      ?.statesOf(this.relays)
      .flatMap(({ address, fault }) => (fault ? [] : network.reachRelay(address)))
    await Promise.race([Promise.allSettled(dialled ?? []), once(signal, 'abort')])
    if (this.isStopped) return
    this.review()
    this.all().forEach((courier) => courier.look())
    await this.room.until(() => this.all().every(holds), { signal })
  }

  private get relays(): string[] {
    return this.peer.connectivity.relays.of(this.room.id)
  }

  private all(): Courier[] {
    return [...this.couriers.values()]
  }

  private isUp(relay: string): boolean {
    return this.peer.connectivity.isConnected(relay)
  }

  private dial(relay: string) {
    return this.isUp(relay) ? this.peer.connectivity.network?.openAtRelay(relay, MAILBOX_PROTOCOL) : undefined
  }
}
