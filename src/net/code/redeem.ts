import { MeshError } from '../../errors.ts'
import { MAX_CODE_GUESSES, MAX_CODE_TRIES } from '../../limits.ts'
import type { PublicKey } from '../../log/ids.ts'
import type { CodeBook } from '../../store/code-book.ts'
import { Turns } from '../../turns.ts'
import { decodeLink, type InviteLink } from '../invite-link.ts'
import type { Network } from '../network.ts'
import { shownRelay } from '../relay-address.ts'
import type { Route } from '../route.ts'
import { rendezvousOf, type Place } from './code.ts'
import { CODE_PROTOCOL, knockWith, type Handshake, type Miss } from './exchange.ts'
import { findOnMachine } from './machine.ts'
import { findAt } from './rendezvous.ts'

export interface Redeemed {
  readonly link: InviteLink
  readonly place: Place
}

type Inviter = Route & { readonly key: PublicKey }

const USE_THE_LINK = 'Ask the inviter for the link that came with it, or for a new code.'

/** What a joiner is told, by the first of these that it met. */
const MISSES = [
  [
    'wrong',
    'code_wrong',
    'an inviter was found, but the code is not the one that it made',
    'Check each character with the inviter, or use the link that came with the code.',
  ],
  [
    'spent',
    'code_wrong',
    `that code has failed ${MAX_CODE_TRIES} times here, and is not tried again`,
    USE_THE_LINK,
  ],
  [
    'burnt',
    'code_burnt',
    `the code is burnt: its inviter has seen ${MAX_CODE_GUESSES} wrong guesses`,
    USE_THE_LINK,
  ],
  [
    'silent',
    'unreachable',
    'an inviter was found, but broke off before the code was checked',
    'Check that its daemon runs, and try again.',
  ],
] as const

/** One joiner's search for the inviter of a code. Several may wait at its rendezvous, so each gets one handshake. */
export class Redemption {
  private readonly misses = new Set<Miss>()
  private readonly faults: MeshError[] = []
  private readonly asked = new Set<PublicKey>()
  private readonly turns = new Turns()
  private redeemed?: Redeemed

  constructor(
    private readonly network: Network,
    private readonly self: PublicKey,
    private readonly book: CodeBook,
    private readonly code: string,
  ) {}

  async run(places: readonly Place[], relays: readonly string[]): Promise<Redeemed> {
    const rendezvous = rendezvousOf(this.code)
    const searches = {
      machine: () => [Promise.resolve(findOnMachine(rendezvous))],
      relay: () =>
        relays.map(async (relay) =>
          (await findAt(this.network, relay, rendezvous)).map((key) => ({ key, relays: [relay] })),
        ),
      lan: () => [this.network.nearby()],
    }
    for (const place of places) {
      await new Promise((resolve) => {
        const visit = (inviter: Inviter) =>
          this.visit(inviter, place).then(() => this.redeemed && resolve(null))
        const visits = searches[place]().map((search: Promise<Inviter[]>) =>
          search
            .then((inviters) => Promise.all(inviters.map(visit)))
            .catch((error: unknown) => this.faults.push(MeshError.from(error))),
        )
        void Promise.all(visits).then(resolve)
      })
      if (this.redeemed) return this.redeemed
    }
    throw this.failure(places, relays)
  }

  private async visit({ key, ...route }: Inviter, place: Place): Promise<void> {
    if (key === this.self || this.asked.has(key)) return
    // On the local network every peer is asked, and most have no codes.
    const isExpected = place !== 'lan'
    const channel = await this.network.dial(key, route, CODE_PROTOCOL).catch((error: unknown) => {
      const { code, message, hint } = MeshError.from(error)
      if (isExpected)
        this.faults.push(new MeshError(code, `an inviter was found but not reached: ${message}`, hint))
    })
    if (!channel) return
    const opened = await knockWith(channel, this.self, this.book, this.code)
    try {
      if (typeof opened !== 'string') await this.turns.take(() => this.shakeHands(key, place, opened))
      else if (isExpected || opened === 'burnt') this.misses.add(opened)
    } catch (error) {
      this.faults.push(MeshError.from(error))
    }
    channel.close()
  }

  private async shakeHands(inviter: PublicKey, place: Place, handshake: Handshake): Promise<void> {
    if (this.redeemed || this.asked.has(inviter)) return
    this.asked.add(inviter)
    const outcome = await handshake()
    if (typeof outcome === 'string') this.misses.add(outcome)
    else this.redeemed = { link: { ...decodeLink(outcome.link), inviter }, place }
  }

  private failure(places: readonly Place[], relays: readonly string[]): MeshError {
    const [, code, message, hint] = MISSES.find(([miss]) => this.misses.has(miss)) ?? []
    if (code) return new MeshError(code, message, hint)
    if (this.faults[0]) return this.faults[0]
    const where = {
      machine: ['on this machine'],
      relay: relays.map((relay) => `at ${shownRelay(relay)}`),
      lan: ['on the local network'],
    }
    return new MeshError(
      'code_unknown',
      `nobody ${places.flatMap((place) => where[place]).join(' or ')} has a code that starts with ${rendezvousOf(this.code)}`,
      places.includes('lan')
        ? "Check the code, and that the inviter's daemon runs. On one network the inviter needs `mesh net lan on`; from another, give its relay with --relay <address>, or use the link."
        : "Check the code, and that the inviter's `mesh status` shows it connected to that relay. Or use the link.",
    )
  }
}
