import type { Hash, PublicKey } from '../../log/ids.ts'
import type { LocalPeer } from '../local-peer.ts'
import type { OpenRoom } from '../open-room.ts'
import type { Share } from '../share/share.ts'
import { reachablePeers } from '../views/people.ts'
import { Cards, type Addressee } from './cards.ts'
import { Manifest } from './manifest.ts'
import { Roll } from './roll.ts'

/** What one room's couriers share, whichever relay they go to. */
export class Desk {
  readonly share: Share
  readonly roll: Roll
  readonly cards: Cards
  readonly manifest: Manifest
  /** The peer is stopping, so nothing is left to anyone else or to a link. */
  isClosing = false

  constructor(
    readonly peer: LocalPeer,
    readonly room: OpenRoom,
    readonly isVisiting: (peer: PublicKey) => boolean,
  ) {
    this.share = peer.shareOf(room)
    this.roll = new Roll(room, peer.home.key)
    this.cards = new Cards(room)
    this.manifest = new Manifest(this.share)
  }

  /** Changes with anything that could call for mail. */
  standing(): string {
    const { share, room } = this
    return [room.engine.replica.revision, share.changes, this.isClosing, ...this.inReach()].join()
  }

  inReach(): Set<PublicKey> {
    return reachablePeers(this.peer, this.room)
  }

  /** Those in reach get everything over links, so nothing is posted for them. */
  absentAmong(addressees: readonly Addressee[]): Addressee[] {
    const inReach = this.inReach()
    return addressees.filter(({ card }) => this.isClosing || !inReach.has(card.peer))
  }

  /** Linked peers hold the same, so the one that joined first does the work for all. */
  isFirstAmong(peers: readonly PublicKey[]): boolean {
    const { self } = this.roll
    const inReach = this.inReach()
    const first = this.roll
      .present()
      .find((peer) => peer === self || (inReach.has(peer) && peers.includes(peer)))
    return this.isClosing || first === self || !this.roll.isPresent(self)
  }

  /** This peer's own card, and one for each linked peer that comes to no box to leave its own. */
  async writeCards(outsiders: Hash): Promise<void> {
    const { cards, share, room } = this
    const holdings = this.manifest.holdings()
    await share.store.flush()
    await room.synced()
    cards.write(this.roll.self, holdings, outsiders)
    for (const { peer, status, isUp } of room.engine.links) {
      if (!isUp || !status || this.isVisiting(peer)) continue
      const { seal, hash, heads } = status
      if (seal > (cards.of(peer, outsiders)?.seal ?? -1))
        cards.write(peer, { seal, hash, heads, wanted: [] }, outsiders)
    }
  }
}
