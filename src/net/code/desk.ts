import type { PublicKey, RoomId } from '../../log/ids.ts'
import type { CodeBook, MadeCode } from '../../store/code-book.ts'
import { isLoopback } from '../address.ts'
import type { Network } from '../network.ts'
import { drawCode, rendezvousOf } from './code.ts'
import { answerCode, CODE_PROTOCOL } from './exchange.ts'
import { dropNote, findOnMachine, pinNote } from './machine.ts'
import { findAt, holdAt, RENEW_MS } from './rendezvous.ts'

/** After so many draws a code shares its rendezvous, which costs its joiners a try. */
const MAX_DRAWS = 8

export interface DeskContext {
  readonly self: PublicKey
  readonly book: CodeBook
  readonly linkOf: (made: MadeCode) => string
  readonly relaysOf: (room: RoomId) => readonly string[]
  readonly onFault: (error: unknown) => void
}

/** An inviter's presence for its codes, for as long as one network runs. Only their first two characters leave it. */
export class Desk {
  private readonly timer = setInterval(() => this.renew(), RENEW_MS).unref()

  private constructor(
    readonly network: Network,
    private readonly context: DeskContext,
  ) {}

  static async open(network: Network, context: DeskContext): Promise<Desk> {
    const { self, book, linkOf, onFault } = context
    await network.handle(CODE_PROTOCOL, async (channel) => {
      await answerCode(channel, self, book, linkOf).catch(onFault)
      channel.close()
    })
    const desk = new Desk(network, context)
    network.onRelayUp((relay) => void desk.postAt(relay))
    desk.postOnMachine()
    return desk
  }

  /** A code at a rendezvous that this peer does not use, and if possible nobody that it can see. */
  async draw(room: RoomId): Promise<string> {
    for (let draws = 1; ; draws++) {
      const code = drawCode()
      const rendezvous = rendezvousOf(code)
      if (this.waitingAt.includes(rendezvous)) continue
      if (draws >= MAX_DRAWS) return code
      const others = await Promise.all(
        this.relaysUp
          .filter((relay) => this.serves(relay, room))
          .map((relay) => findAt(this.network, relay, rendezvous).catch(() => [])),
      )
      if (others.flat().length + findOnMachine(rendezvous).length === 0) return code
    }
  }

  /** Posts all codes anew, and gives where this one can now be found. */
  async publish(code: string): Promise<{ isOnMachine: boolean; relay?: string }> {
    const rendezvous = rendezvousOf(code)
    const { relaysUp } = this
    const held = await Promise.all(relaysUp.map((relay) => this.postAt(relay)))
    return {
      isOnMachine: this.postOnMachine(),
      relay: relaysUp.find((_, at) => held[at]?.includes(rendezvous)),
    }
  }

  close(): void {
    clearInterval(this.timer)
    dropNote(this.context.self)
  }

  private get waitingAt(): string[] {
    return this.context.book.made.map(({ code }) => rendezvousOf(code))
  }

  private get relaysUp(): string[] {
    return this.network.relayStates.filter(({ isUp }) => isUp).map(({ address }) => address)
  }

  private serves(relay: string, room: RoomId): boolean {
    return this.context.relaysOf(room).includes(relay)
  }

  private renew(): void {
    this.postOnMachine()
    for (const relay of this.relaysUp) void this.postAt(relay)
  }

  private postOnMachine(): boolean {
    try {
      pinNote(this.context.self, this.network.addresses.filter(isLoopback), this.waitingAt)
      return true
    } catch (error) {
      this.context.onFault(error)
      return false
    }
  }

  /** Gives the rendezvous that the relay took. */
  private async postAt(relay: string): Promise<string[] | void> {
    const served = this.context.book.made.filter(({ room }) => this.serves(relay, room))
    const waitingAt = served.map(({ code }) => rendezvousOf(code))
    return waitingAt.length === 0 ? [] : holdAt(this.network, relay, waitingAt).catch(this.context.onFault)
  }
}
