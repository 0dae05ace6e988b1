import * as z from 'zod/mini'
import type { Engine } from '../engine/engine.ts'
import { MAX_PEERS, MINUTE_MS, SECOND_MS } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import { bytes, compareText, entryId, listOf, publicKey, type PublicKey } from '../log/ids.ts'
import { peers } from '../room/records.ts'
import { presentPeers } from '../room/voters.ts'
import type { Link } from '../sync/link.ts'
import type { AddressBook } from './address-book.ts'
import { Attempts } from './attempts.ts'
import type { Channel } from './channel.ts'
import { addressList } from './invite-link.ts'
import type { Route } from './route.ts'
import { neighboursOf } from './topology.ts'
import type { Lane } from './lane.ts'

export const SYNC_PROTOCOL = '/meshlog/sync/1'

/** `instance` tells two runs of one key apart: a restart, or a copied home running beside its original. */
export const hello = z.strictObject({
  room: entryId,
  instance: z.string().check(z.maxLength(64)),
  credential: z.optional(bytes),
})
export const addresses = listOf(z.tuple([publicKey, addressList]), MAX_PEERS)

/** The first byte of a frame says what it carries. */
const ENGINE = Uint8Array.of(0)
const ADDRESSES = Uint8Array.of(1)
const FIRST_LANE = 2

const LAST_RETRY_MS = 4 * SECOND_MS
/** Between tries for a direct connection to a peer that a relay reaches already. */
const LAST_UPGRADE_MS = 30 * SECOND_MS
const FIRST_PUNCH_MS = 10 * SECOND_MS
const LAST_PUNCH_MS = 10 * MINUTE_MS
const MAX_INSTANCES = 3
/** Two heartbeats. A silent link is given up only later, and that time need not be spent waiting. */
const DOUBT_MS = 4 * SECOND_MS

interface Held {
  readonly instance: string
  readonly link: Link
  readonly sinceMs: number
  heardMs: number
}

const isAlive = ({ heardMs }: Held) => performance.now() - heardMs < DOUBT_MS

export interface MeshContext {
  readonly self: PublicKey
  readonly instance: string
  readonly engine: Engine
  readonly book: AddressBook
  readonly lanes: readonly Lane[]
  /** This peer's own. */
  addresses(): string[]
  addressesOf(peer: PublicKey): string[]
  /** Those that are worth trying now. */
  relays(): string[]
  dial(peer: PublicKey, route: Route): Promise<Channel>
  /** Through both NATs, with the help of the relay that has that identity. */
  punch(peer: PublicKey, relay: string): Promise<Channel>
}

/**
 * One room's connections: it keeps dialling the peers that it should be linked with, and trades addresses. A peer
 * that only a relay reaches is still dialled directly, and the circuit is closed once that link carries the room.
 */
export class Mesh {
  private readonly channels = new Map<Channel, Held>()
  /** Apart, so that a firewall that swallows the one does not hold up the other. */
  private readonly direct = new Attempts()
  private readonly relayed = new Attempts()
  private readonly punched = new Attempts(FIRST_PUNCH_MS)
  private readonly timer = setInterval(() => this.tend(), SECOND_MS)
  private isStopped = false
  private strangers = 0

  constructor(private readonly context: MeshContext) {}

  /** Resolves when each peer that it dials is linked, or could not be. */
  async dialAll(): Promise<void> {
    await Promise.all(this.wanted().map((peer) => this.dial(peer)))
  }

  /** Forgets the failures so far, with one peer or with all. */
  retry(peer?: PublicKey): void {
    this.direct.reset(peer)
    this.relayed.reset(peer)
    this.punched.reset(peer)
    setImmediate(() => void this.dialAll())
  }

  /** For when this peer's addresses have changed. */
  announce(): void {
    const frame = encodeCbor([[this.context.self, this.context.addresses()]])
    for (const channel of this.channels.keys()) channel.send(ADDRESSES, frame)
    this.retry()
  }

  /** The identity of the relay that reaches a peer, unless something else does. */
  relayTo(peer: PublicKey): string | undefined {
    const up = [...this.channels].filter(([channel, { link }]) => channel.peer === peer && link.isUp)
    const isDirect = up.some(([{ relay }, held]) => !relay && isAlive(held))
    return isDirect ? undefined : up.find(([{ relay }]) => relay)?.[0].relay
  }

  /** Takes a channel that we opened. Returns whether the other side let us in. */
  async open(channel: Channel): Promise<boolean> {
    this.greet(channel)
    const answer = await channel.greeting(hello)
    if (answer) this.attach(channel, answer.instance)
    else channel.abort()
    return answer !== undefined
  }

  /** Takes a channel that a member opened. */
  accept(channel: Channel, instance: string): void {
    this.greet(channel)
    this.attach(channel, instance)
  }

  stop(): void {
    this.isStopped = true
    clearInterval(this.timer)
    for (const channel of this.channels.keys()) channel.close()
  }

  private wanted(): PublicKey[] {
    const { self, engine } = this.context
    if (this.isStopped) return []
    const { pin } = engine.chain
    if (pin) return pin.peer === self ? [] : [pin.peer]
    if (engine.replica.ledger.state.get(peers, self)?.evicted) return []
    const others = presentPeers(engine.view()).map(({ key }) => key)
    // A peer that reaches none of its usual neighbours tries everyone.
    return this.channels.size === 0
      ? others.filter((key) => key !== self)
      : neighboursOf(self, others, engine.replica.room.voters)
  }

  private tend(): void {
    const { context } = this
    for (const [channel, { instance, sinceMs }] of this.channels) {
      const { peer, relay, isOutbound } = channel
      if (!relay) continue
      const direct = this.twinOf(peer, instance, false)
      const held = direct && this.channels.get(direct)
      if (held && isAlive(held) && held.link.isExchanged) channel.close()
      // One side begins, and only after a plain dial has had its chance.
      if (!direct && isOutbound && performance.now() - sinceMs > SECOND_MS)
        void this.punched.run(peer, LAST_PUNCH_MS, async () => this.open(await context.punch(peer, relay)))
    }
    void this.dialAll()
  }

  private async dial(peer: PublicKey): Promise<void> {
    const { context } = this
    const held = [...this.channels].filter(([channel]) => channel.peer === peer)
    const isDirect = held.some(([{ relay }]) => !relay)
    const isRelayed = held.some(([{ relay }]) => relay)
    const by = (route: Route) => async () => this.open(await context.dial(peer, route))
    const addresses = isDirect ? [] : context.addressesOf(peer)
    const relays = isRelayed || held.some(([, one]) => isAlive(one)) ? [] : context.relays()
    const directly =
      addresses.length > 0 &&
      this.direct.run(peer, isRelayed ? LAST_UPGRADE_MS : LAST_RETRY_MS, by({ addresses }))
    const isLinked = relays.length > 0 && (await this.relayed.run(peer, LAST_RETRY_MS, by({ relays })))
    if (!isLinked && !isRelayed) await directly
  }

  private greet(channel: Channel): void {
    const { engine, instance } = this.context
    channel.greet({
      room: engine.replica.id,
      instance,
      credential: channel.isOutbound ? engine.door.credential : undefined,
    })
  }

  private attach(channel: Channel, instance: string): void {
    const { engine, book, self } = this.context
    const { peer } = channel
    const wire = { send: (frame: Uint8Array) => channel.send(ENGINE, frame), close: () => channel.close() }
    const link =
      !this.isStopped && this.makeRoomFor(channel, instance) ? engine.connect(peer, wire) : undefined
    if (!link) return channel.close()
    const held: Held = { instance, link, sinceMs: performance.now(), heardMs: performance.now() }
    this.channels.set(channel, held)
    const others = presentPeers(engine.replica.ledger.state)
      .map(({ key }) => key)
      .filter((other) => other !== peer && other !== self)
    channel.send(
      ADDRESSES,
      encodeCbor([
        [self, this.context.addresses()],
        ...others.map((other) => [other, book.firstHand(other)]),
      ]),
    )
    const lanes = this.context.lanes.map((lane, at) => {
      const tag = Uint8Array.of(FIRST_LANE + at)
      return lane.open({ peer, send: (frame) => channel.send(tag, frame) })
    })
    channel.listen({
      onBytes: () => {
        held.heardMs = performance.now()
        engine.hear(link)
      },
      onFrame: (frame) => {
        if (frame[0] === ENGINE[0]) engine.receive(link, frame.subarray(1))
        else if (link.isClosing) return
        else if (frame[0] === ADDRESSES[0]) this.hearAddresses(channel, frame.subarray(1))
        else lanes[(frame[0] ?? 0) - FIRST_LANE]?.receive(frame.subarray(1))
      },
      onClose: () => {
        this.channels.delete(channel)
        engine.disconnect(link)
        for (const lane of lanes) lane.close()
      },
    })
  }

  private twinOf(peer: PublicKey, instance: string, isRelayed: boolean): Channel | undefined {
    for (const [channel, other] of this.channels)
      if (channel.peer === peer && other.instance === instance && !!channel.relay === isRelayed)
        return channel
    return undefined
  }

  /** When two peers dial each other at once, both keep the channel that the one with the lower key opened. */
  private makeRoomFor(channel: Channel, instance: string): boolean {
    const { peer, relay, isOutbound } = channel
    const weOpen = compareText(this.context.self, peer) < 0
    const same = [...this.channels.keys()].filter((other) => other.peer === peer && !other.relay === !relay)
    const twin = this.twinOf(peer, instance, relay !== undefined)
    if (twin?.isOutbound === weOpen && isOutbound !== weOpen) return false
    const surplus = twin ?? (same.length >= MAX_INSTANCES ? same[0] : undefined)
    surplus?.close()
    return true
  }

  /** What a peer says of itself is passed on once; what it says of others is not. */
  private hearAddresses(from: Channel, frame: Uint8Array): void {
    const { book, self, engine } = this.context
    for (const [peer, list] of decodeCbor(frame, addresses) ?? []) {
      const isOwn = peer === from.peer
      if (peer === self || list.length === 0) continue
      // An address can come before its peer's admission does, so it is kept, but only a member is ever dialled.
      if (!isOwn && !engine.door.admits(peer) && ++this.strangers > MAX_PEERS) continue
      if (book.learn(peer, isOwn ? 'own' : 'hearsay', list)) this.retry(peer)
      if (!isOwn) continue
      for (const channel of this.channels.keys())
        if (channel.peer !== peer) channel.send(ADDRESSES, encodeCbor([[peer, list]]))
    }
  }
}
