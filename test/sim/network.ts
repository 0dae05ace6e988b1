import type { Engine, Wire } from '../../src/engine/engine.ts'
import type { Link } from '../../src/sync/link.ts'
import type { Environment, Peer } from './peer.ts'
import { Sent } from './watcher.ts'

const REDIAL_MS = 250

/** What happens to a frame on its way. Unless it is held up, it keeps its place in the connection. */
export interface Weather {
  readonly latencyMs: number
  readonly jitterMs: number
  readonly loss: number
  readonly duplication: number
  /** The chance that a frame is held up for as long as `holdUpMs`, and overtaken. */
  readonly holdUp: number
  readonly holdUpMs: number
}

export const FAIR: Weather = { latencyMs: 1, jitterMs: 0, loss: 0, duplication: 0, holdUp: 0, holdUpMs: 0 }

/** One side of a connection. A frame is bound to it, so none crosses into a later connection. */
class End {
  readonly engine: Engine
  link?: Link
  isOpen = true
  lastArrivalMs = 0

  constructor(readonly peer: Peer) {
    this.engine = peer.engine
  }

  close(): void {
    if (this.isOpen && this.link) this.engine.disconnect(this.link)
    this.isOpen = false
  }
}

/** The wires between peers. It keeps dialling every pair that the topology links. */
export class Network {
  weather = FAIR
  topology: (a: Peer, b: Peer) => boolean = () => true
  /** Singles out frames to lose. */
  loses?: (sent: Sent) => boolean
  /** How many frames are on their way out of turn. */
  heldUp = 0
  /** For each sender, its latest connection to each receiver. */
  private readonly connections = new Map<Peer, Map<Peer, { near: End; far: End }>>()
  private readonly blocked = new Map<Peer, Set<Peer>>()

  constructor(
    private readonly environment: Environment,
    private readonly peers: readonly Peer[],
  ) {
    this.keepDialling()
  }

  /** Frames from one to the other vanish, and neither is told. */
  block(from: Peer, to: Peer): void {
    this.blocked.set(from, (this.blocked.get(from) ?? new Set<Peer>()).add(to))
  }

  /** Blocks both ways between these and all others. */
  cutOff(...side: Peer[]): void {
    for (const outside of this.peers.filter((peer) => !side.includes(peer))) {
      for (const inside of side) {
        this.block(inside, outside)
        this.block(outside, inside)
      }
    }
  }

  heal(): void {
    this.blocked.clear()
  }

  /** Resets their connection: both notice at once, and what was on its way is lost. */
  drop(a: Peer, b: Peer): void {
    const connection = this.connections.get(a)?.get(b)
    connection?.near.close()
    connection?.far.close()
  }

  isConnected(a: Peer, b: Peer): boolean {
    const connection = this.connections.get(a)?.get(b)
    return connection !== undefined && connection.near.isOpen && connection.far.isOpen
  }

  /** Sends a frame that the sender's engine did not make. */
  inject(from: Peer, to: Peer, frame: Uint8Array): void {
    const connection = this.connections.get(from)?.get(to)
    if (connection) this.carry(connection.near, connection.far, frame)
  }

  dial(a: Peer, b: Peer): void {
    if (!a.running || !b.running || this.isConnected(a, b) || !this.topology(a, b)) return
    if (this.isBlocked(a, b) || this.isBlocked(b, a)) return
    for (const [dialler, dialled] of [
      [a, b],
      [b, a],
    ] as const) {
      if (dialler.engine.door.admits(dialled.key.key) && !dialled.engine.door.admits(dialler.key.key))
        dialled.engine.door.examine(dialler.key.key, dialler.engine.door.credential)
    }
    if (!a.engine.door.admits(b.key.key) || !b.engine.door.admits(a.key.key)) return
    const ends = [new End(a), new End(b)] as const
    this.attach(ends[0], ends[1])
    this.attach(ends[1], ends[0])
  }

  private keepDialling(): void {
    for (const [index, a] of this.peers.entries())
      for (const b of this.peers.slice(index + 1)) this.dial(a, b)
    this.environment.timeline.after(REDIAL_MS, () => this.keepDialling())
  }

  private attach(near: End, far: End): void {
    const wire: Wire = {
      send: (frame) => {
        const sent = new Sent(near.peer, far.peer, frame)
        for (const watcher of this.environment.watchers) watcher.onSend?.(sent)
        if (!this.loses?.(sent)) this.carry(near, far, frame)
      },
      close: () => {
        near.isOpen = false
        if (!this.isBlocked(near.peer, far.peer)) this.inOrder(far, () => far.close())
      },
    }
    near.link = near.engine.connect(far.peer.key.key, wire)
    const from = this.connections.get(near.peer) ?? new Map<Peer, { near: End; far: End }>()
    this.connections.set(near.peer, from.set(far.peer, { near, far }))
  }

  private carry(near: End, far: End, frame: Uint8Array): void {
    const { timeline, random } = this.environment
    const { latencyMs, loss, duplication, holdUp, holdUpMs } = this.weather
    if (this.isBlocked(near.peer, far.peer) || random.chance(loss)) return
    const arrive = () => far.isOpen && far.link && far.engine.receive(far.link, frame)
    const arriveLate = () => {
      this.heldUp++
      timeline.after(latencyMs + random.below(holdUpMs), () => {
        this.heldUp--
        arrive()
      })
    }
    if (random.chance(holdUp)) arriveLate()
    else this.inOrder(far, arrive)
    if (random.chance(duplication)) arriveLate()
  }

  private inOrder(far: End, arrive: () => void): void {
    const { timeline, random } = this.environment
    const { latencyMs, jitterMs } = this.weather
    far.lastArrivalMs = Math.max(far.lastArrivalMs, timeline.nowMs + latencyMs + random.between(0, jitterMs))
    timeline.after(far.lastArrivalMs - timeline.nowMs, arrive)
  }

  private isBlocked(from: Peer, to: Peer): boolean {
    return this.blocked.get(from)?.has(to) === true
  }
}
