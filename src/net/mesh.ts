import * as z from 'zod/mini'
import type { Engine } from '../engine/engine.ts'
import { MAX_PEERS, SECOND_MS } from '../limits.ts'
import { decodeCbor, encodeCbor } from '../log/cbor.ts'
import { bytes, compareText, entryId, listOf, publicKey, type PublicKey } from '../log/ids.ts'
import { peers } from '../room/records.ts'
import { presentPeers } from '../room/voters.ts'
import type { AddressBook } from './address-book.ts'
import type { Channel } from './channel.ts'
import { addressList } from './invite-link.ts'
import { neighboursOf } from './topology.ts'
import type { Lane } from './lane.ts'

export const SYNC_PROTOCOL = '/meshlog/sync/1'

/** `instance` tells two runs of one key apart: a restart, or a copied home running beside its original. */
export const hello = z.strictObject({
  room: entryId,
  instance: z.string().check(z.maxLength(64)),
  credential: z.optional(bytes),
})
const addresses = listOf(z.tuple([publicKey, addressList]), MAX_PEERS)

/** The first byte of a frame says what it carries. */
const ENGINE = Uint8Array.of(0)
const ADDRESSES = Uint8Array.of(1)
const FIRST_LANE = 2

const FIRST_RETRY_MS = 250
const LAST_RETRY_MS = 4 * SECOND_MS
const MAX_INSTANCES = 3

export interface MeshContext {
  readonly self: PublicKey
  readonly instance: string
  readonly engine: Engine
  readonly book: AddressBook
  readonly lanes: readonly Lane[]
  addresses(): string[]
  dial(peer: PublicKey, addresses: readonly string[]): Promise<Channel>
}

/** One room's connections: it keeps dialling the peers that it should be linked with, and trades addresses. */
export class Mesh {
  private readonly channels = new Map<Channel, { instance: string }>()
  private readonly attempts = new Map<PublicKey, { retryMs: number; notBeforeMs: number }>()
  private readonly timer = setInterval(() => void this.dialAll(), SECOND_MS)
  private isStopped = false
  private strangers = 0

  constructor(private readonly context: MeshContext) {}

  /** Resolves when each dial that it started has succeeded or failed. */
  async dialAll(): Promise<void> {
    const linked = new Set([...this.channels.keys()].map(({ peer }) => peer))
    const isDue = (peer: PublicKey) =>
      !linked.has(peer) && (this.attempts.get(peer)?.notBeforeMs ?? 0) <= performance.now()
    await Promise.all(
      this.wanted()
        .filter(isDue)
        .map((peer) => this.dial(peer)),
    )
  }

  /** Forgets the failures so far. */
  retry(peer: PublicKey): void {
    if (this.attempts.get(peer)?.notBeforeMs !== Infinity) this.attempts.delete(peer)
    setImmediate(() => void this.dialAll())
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

  private async dial(peer: PublicKey): Promise<void> {
    const known = this.context.book.of(peer)
    if (known.length === 0) return
    const retryMs = this.attempts.get(peer)?.retryMs ?? FIRST_RETRY_MS
    this.attempts.set(peer, { retryMs, notBeforeMs: Infinity })
    const isOpen = await this.context.dial(peer, known).then(
      (channel) => this.open(channel),
      () => false,
    )
    const nextMs = isOpen ? FIRST_RETRY_MS : Math.min(2 * retryMs, LAST_RETRY_MS)
    this.attempts.set(peer, { retryMs: nextMs, notBeforeMs: performance.now() + retryMs })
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
    this.channels.set(channel, { instance })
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
      onBytes: () => engine.hear(link),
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

  /** When two peers dial each other at once, both keep the channel that the one with the lower key opened. */
  private makeRoomFor(channel: Channel, instance: string): boolean {
    const weOpen = compareText(this.context.self, channel.peer) < 0
    const same = [...this.channels].filter(([other]) => other.peer === channel.peer)
    const twin = same.find(([, other]) => other.instance === instance)?.[0]
    if (twin?.isOutbound === weOpen && channel.isOutbound !== weOpen) return false
    const surplus = twin ?? (same.length >= MAX_INSTANCES ? same[0]?.[0] : undefined)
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
