import * as z from 'zod/mini'
import { concurrently } from '../../files/concurrently.ts'
import { decodeCbor } from '../../log/cbor.ts'
import { sha256 } from '../../log/crypto.ts'
import { bytes, type EntryId, type Hash, type PublicKey } from '../../log/ids.ts'
import type { OpenRoom } from '../open-room.ts'
import type { Box, Listed } from './box.ts'
import { decodeCard, type Cards } from './cards.ts'
import type { Roll } from './roll.ts'

const READ_AHEAD = 32
/** Smaller parcels share a sync. */
const SMALL_BYTES = 16 * 1024
const byteStrings = z.array(bytes)

/** The seals after `from`, up to `to`, whose hash is `hash`. */
export interface Page {
  readonly name: string
  readonly from: number
  readonly to: number
  readonly hash: Hash
}

export const pageName = (from: number, to: number, hash: Hash) => `${from}/${to}/${hash}`

export function pagesIn(box: Box): Page[] {
  const pages = Array.from(box.listed.page.keys(), (name) => {
    const [from, to, hash] = name.split('/')
    return { name, from: Number(from), to: Number(to), hash: hash as Hash }
  })
  return pages.filter(({ from, to }) => from < to).sort((a, b) => a.from - b.from)
}

/** Letters are numbered in the order of their posting, which puts parents first. */
export const numberOf = (letter: string) => parseInt(letter) || 0

/** Reads one box into the room. All of it is untrusted, and meets the checks that it would on a link. */
export class Collector {
  /** The entries of each letter that has been taken in. */
  readonly letters = new WeakMap<Listed, readonly EntryId[]>()
  /** The version of each member's card in this box. */
  readonly versions = new Map<PublicKey, number>()
  private readonly seenCards = new WeakSet<Listed>()
  /** The room's revision when a parcel could not be taken. It is tried again once that has changed. */
  private readonly triedAt = new WeakMap<Listed, number>()

  constructor(
    readonly box: Box,
    private readonly room: OpenRoom,
    private readonly roll: Roll,
  ) {}

  /** Nothing of the log that is here is still missing from the room. */
  get isRead(): boolean {
    const { number } = this.room.engine.replica.ledger.head
    return this.unreadLetters().length === 0 && pagesIn(this.box).every(({ to }) => to <= number)
  }

  async collect(): Promise<void> {
    const { engine } = this.room
    const { ledger } = engine.replica
    const ahead = pagesIn(this.box).filter(({ to }) => to > ledger.head.number)
    const reachable = ahead.some(({ from }) => from <= ledger.head.number) ? ahead : []
    await this.inOrder(
      'page',
      reachable.map(({ name }) => name),
      (body) => decodeCbor(body, byteStrings),
      (blocks) => engine.importBlocks(blocks),
    )
    await this.inOrder(
      'letter',
      this.unreadLetters().sort((a, b) => numberOf(a) - numberOf(b)),
      (body) => this.roll.verified(body),
      (letter, listed) => {
        // An evicted peer can still fill a box that it has the key to.
        if (!this.roll.admits(letter) && !this.roll.trusts(this.box.key)) return
        const entries = decodeCbor(letter.message, byteStrings) ?? []
        const ids: EntryId[] = []
        for (const entry of entries) {
          const outcome = engine.takeEntry(entry)
          if (outcome === 'early') return
          // One forgery costs a signature check; the rest of its letter is not worth more.
          if (outcome === 'refused') break
          ids.push(sha256(entry))
        }
        this.letters.set(listed, ids)
      },
    )
  }

  /** The caller owes that only present members have this box's key. */
  async readCards(cards: Cards): Promise<void> {
    const { box } = this
    const unseen = [...box.listed.card].filter(([, listed]) => !this.seenCards.has(listed))
    await concurrently(unseen, READ_AHEAD, async ([name, listed]) => {
      this.seenCards.add(listed)
      const card = await box.read('card', name, decodeCard)
      if (card?.peer !== name || !this.roll.isPresent(card.peer)) return
      this.versions.set(card.peer, card.version)
      cards.take(card, box.key.outsiders.digest)
    })
  }

  private unreadLetters(): string[] {
    return [...this.box.listed.letter].filter(([, listed]) => !this.letters.has(listed)).map(([name]) => name)
  }

  /** Fetches a few at a time, and lets the disk keep up. */
  private async inOrder<T>(
    kind: 'page' | 'letter',
    names: readonly string[],
    parse: (body: Uint8Array) => T | undefined,
    take: (parsed: T, listed: Listed) => void,
  ): Promise<void> {
    const { box, room, triedAt } = this
    const { replica } = room.engine
    const due = names.flatMap((name) => {
      const listed = box.listed[kind].get(name)
      return listed && triedAt.get(listed) !== replica.revision ? { name, listed } : []
    })
    for (let at = 0; at < due.length; at += READ_AHEAD) {
      const batch = due.slice(at, at + READ_AHEAD)
      const parcels = await Promise.all(batch.map(({ name }) => box.read(kind, name, parse)))
      for (const [index, { listed }] of batch.entries()) {
        const parsed = parcels[index]
        if (parsed !== undefined) take(parsed, listed)
        triedAt.set(listed, replica.revision)
        if (listed.bytes > SMALL_BYTES) await room.synced()
      }
      await room.synced()
    }
  }
}
