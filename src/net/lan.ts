import { randomBytes } from 'node:crypto'
import { createSocket, type RemoteInfo, type Socket } from 'node:dgram'
import { once } from 'node:events'
import { BlockList } from 'node:net'
import { setTimeout as pause } from 'node:timers/promises'
import multicastDns from 'multicast-dns'
import { MAX_PEERS, SECOND_MS } from '../limits.ts'
import type { PublicKey } from '../log/ids.ts'
import { Turns } from '../turns.ts'
import { addressOf } from './address.ts'
import { outwardInterfaces } from './interfaces.ts'

const SERVICE = '_meshlog._tcp.local'
const RECORD = /^key=([\da-f]{64}),port=([1-9]\d{0,4})$/
const RECORD_TTL_SECONDS = 120
/** However often it is asked. */
const ANSWER_GAP_MS = 250
const LISTENING_MS = 700
const LAST_QUERY_GAP_MS = 30 * SECOND_MS
const ADDRESSES_PER_PEER = 4

export interface Neighbour {
  readonly key: PublicKey
  readonly addresses: readonly string[]
}

export interface Announcement {
  readonly key: PublicKey
  readonly port: number
}

/**
 * mDNS on the IPv4 networks that this machine is on when it starts. A peer says its key and port, and nothing of its
 * rooms. Its address is where the packet came from, so an answer cannot send anyone off that network.
 */
export class Lan {
  private readonly faces = outwardInterfaces('IPv4')
  private readonly local = new BlockList()
  private readonly socket: Socket = createSocket({ type: 'udp4', reuseAddr: true })
  private readonly dns = multicastDns({ socket: this.socket })
  private readonly sending = new Turns(once(this.dns, 'ready').catch(() => undefined))
  private readonly instance = `${randomBytes(8).toString('hex')}.${SERVICE}`
  /** The one heard from longest ago comes first. */
  private readonly heard = new Map<PublicKey, { addresses: string[]; heardMs: number }>()
  private answeredMs = -Infinity
  private queryTimer?: NodeJS.Timeout
  private answerTimer?: NodeJS.Timeout

  /** Without an announcement it only asks. */
  constructor(
    private readonly own: Announcement | undefined,
    private readonly onNews: (peer: PublicKey) => void,
    onFault: (error: Error) => void,
  ) {
    for (const { address, cidr } of this.faces)
      this.local.addSubnet(address, Number(cidr?.split('/')[1] ?? 32))
    this.dns.on('error', onFault)
    this.dns.on('query', ({ questions }, from) => {
      if (this.local.check(from.address) && questions.some(({ name }) => name === SERVICE)) this.answerSoon()
    })
    this.dns.on('response', (response, from) => this.hear(response, from))
    this.keepAsking(SECOND_MS)
    this.answerSoon()
  }

  addressesOf(peer: PublicKey): readonly string[] {
    return this.heard.get(peer)?.addresses ?? []
  }

  /** Those who answer now. It asks twice, as multicast is often lost. */
  async survey(): Promise<Neighbour[]> {
    const sinceMs = performance.now()
    for (let round = 0; round < 2; round++) {
      this.ask()
      await pause(LISTENING_MS / 2)
    }
    return [...this.heard]
      .filter(([, { heardMs }]) => heardMs >= sinceMs)
      .map(([key, { addresses }]) => ({ key, addresses }))
  }

  async stop(): Promise<void> {
    clearTimeout(this.queryTimer)
    clearTimeout(this.answerTimer)
    this.dns.removeAllListeners('query')
    await this.sending.take(() => new Promise<void>((resolve) => this.dns.destroy(resolve)))
  }

  private keepAsking(gapMs: number): void {
    this.ask()
    this.queryTimer = setTimeout(() => this.keepAsking(Math.min(2 * gapMs, LAST_QUERY_GAP_MS)), gapMs)
  }

  private ask(): void {
    this.onEachNetwork((done) => this.dns.query([{ name: SERVICE, type: 'PTR' }], done))
  }

  private answerSoon(): void {
    const { own, instance } = this
    if (!own || this.answerTimer) return
    const ttl = RECORD_TTL_SECONDS
    const answers: multicastDns.ResponseOutgoingPacket['answers'] = [
      { name: SERVICE, type: 'PTR', ttl, data: instance },
      { name: instance, type: 'TXT', ttl, data: [`key=${own.key}`, `port=${own.port}`] },
    ]
    this.answerTimer = setTimeout(
      () => {
        this.answerTimer = undefined
        this.answeredMs = performance.now()
        this.onEachNetwork((done) => this.dns.respond({ answers }, done))
      },
      Math.max(0, this.answeredMs + ANSWER_GAP_MS - performance.now()),
    )
  }

  /** Left to itself, a packet leaves only by the default route, and not at all on a network without one. */
  private onEachNetwork(send: (done: () => void) => void): void {
    for (const { address } of this.faces) {
      const sent = this.sending.take(async () => {
        this.socket.setMulticastInterface(address)
        await new Promise<void>((resolve) => send(() => resolve()))
      })
      // The interface has gone since, and the caller is about to notice.
      sent.catch(() => undefined)
    }
  }

  private hear({ answers }: multicastDns.ResponsePacket, from: RemoteInfo): void {
    const record = answers.find(({ type, name }) => type === 'TXT' && name.endsWith(`.${SERVICE}`))
    const [, hex, port] = (record?.type === 'TXT' && RECORD.exec([record.data].flat().join())) || []
    const key = hex as PublicKey | undefined
    if (!key || key === this.own?.key || Number(port) > 0xffff || !this.local.check(from.address)) return
    const address = addressOf({ host: from.address, port: Number(port) })
    const before = this.addressesOf(key)
    const addresses = [...new Set([address, ...before])].slice(0, ADDRESSES_PER_PEER)
    this.heard.delete(key)
    this.heard.set(key, { addresses, heardMs: performance.now() })
    for (const oldest of this.heard.keys()) {
      if (this.heard.size <= MAX_PEERS) break
      this.heard.delete(oldest)
    }
    if (!before.includes(address)) this.onNews(key)
  }
}
