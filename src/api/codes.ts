import { MeshError } from '../errors.ts'
import { MAX_CODES } from '../limits.ts'
import { fromHex } from '../log/ids.ts'
import { PLACES } from '../net/code/code.ts'
import type { Desk } from '../net/code/desk.ts'
import type { Redeemed } from '../net/code/redeem.ts'
import type { Network } from '../net/network.ts'
import { CodeBook, type MadeCode } from '../store/code-book.ts'
import { Turns } from '../turns.ts'
import { inviteKey, type Invite } from './admission.ts'
import { linkTo } from './inviting.ts'
import type { LocalPeer } from './local-peer.ts'
import type { Invitation } from './specs/invites.ts'

/** A peer's short codes, made and typed. A home that uses none never loads their cryptography. */
export class Codes {
  private readonly turns = new Turns()
  private readonly onFault = (error: unknown) => this.peer.log(`codes: ${String(error)}`)
  private opened?: CodeBook
  private desk?: Desk

  constructor(private readonly peer: LocalPeer) {
    peer.connectivity.whenStarted((network) =>
      this.turns.take(async () => this.book.made.length > 0 && this.deskOn(network)).catch(this.onFault),
    )
  }

  /** Gives an invite a code, and says where that can be used now. */
  async make(
    invite: Omit<MadeCode, 'code' | 'guesses'>,
  ): Promise<Pick<Invitation, 'code' | 'codeReach' | 'codeRelay'>> {
    const network = await this.peer.connectivity.up()
    return this.turns.take(async () => {
      const replaced = this.book.made.length < MAX_CODES ? undefined : this.oldestDead()
      const desk = await this.deskOn(this.peer.connectivity.network ?? network)
      const code = await desk.draw(invite.room)
      this.book.add({ ...invite, code, guesses: 0 }, replaced)
      const { isOnMachine, relay } = await desk.publish(code)
      const { lan, direct } = this.peer.home.settings
      const works = { machine: isOnMachine && direct, relay: relay !== undefined, lan: lan && direct }
      return { code, codeReach: PLACES.filter((place) => works[place]), codeRelay: relay }
    })
  }

  /** Trades a code for the link of its invite. Where a relay is named, nobody else is asked. */
  async redeem(code: string, relay?: string): Promise<Redeemed> {
    const { home, connectivity } = this.peer
    if (this.book.made.some((made) => made.code === code))
      throw new MeshError(
        'bad_code',
        'this peer made that code itself',
        'Use it in another home, or add a participant here with: mesh agent add <name>',
      )
    const { Redemption } = await import('../net/code/redeem.ts')
    const redemption = new Redemption(await connectivity.up(), home.key.key, this.book, code)
    return relay ? redemption.run(['relay'], [relay]) : redemption.run(PLACES, connectivity.relays.own)
  }

  async close(): Promise<void> {
    await this.turns.idle
    this.desk?.close()
  }

  private get book(): CodeBook {
    return (this.opened ??= new CodeBook(this.peer.home.path))
  }

  private oldestDead(): MadeCode {
    const isUsedUp = ({ room, secret }: MadeCode) =>
      !this.peer.room(room)?.recall<Invite>(inviteKey(fromHex(secret)))?.usesLeft
    const dead = this.book.made.find(
      (made) => made.expiresMs <= Date.now() || this.book.isBurnt(made) || isUsedUp(made),
    )
    if (dead) return dead
    throw new MeshError(
      'too_large',
      `a peer has at most ${MAX_CODES} codes that are neither used up nor expired`,
      'Invite without --code. Another time, let one code admit several with --uses.',
    )
  }

  private async deskOn(network: Network): Promise<Desk> {
    if (this.desk?.network === network) return this.desk
    const { peer, book } = this
    const { Desk } = await import('../net/code/desk.ts')
    this.desk?.close()
    return (this.desk = await Desk.open(network, {
      self: peer.home.key.key,
      book,
      linkOf: ({ room, secret }) => linkTo(peer, network, room, fromHex(secret)),
      relaysOf: (room) => peer.connectivity.relays.of(room),
      onFault: this.onFault,
    }))
  }
}
