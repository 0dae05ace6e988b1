import * as z from 'zod/mini'
import type { Replica } from '../../engine/replica.ts'
import { concurrently } from '../../files/concurrently.ts'
import { PAGE_BYTES } from '../../limits.ts'
import { decodeCbor } from '../../log/cbor.ts'
import { sha256 } from '../../log/crypto.ts'
import { bytes, type EntryId, type Hash, type PublicKey } from '../../log/ids.ts'
import type { OpenRoom } from '../open-room.ts'
import { inBatches } from './batches.ts'
import type { Box, Listed } from './box.ts'
import { decodeCard, type Cards } from './cards.ts'
import type { Roll } from './roll.ts'

const READ_AHEAD = 128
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
  /** Pages of another history. */
  private readonly useless = new WeakSet<Listed>()
  /** For a letter that could not be taken, whether it is worth another try. */
  private readonly retries = new WeakMap<Listed, () => boolean>()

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

  /** Resolves to whether any history was new. */
  async collectPages(): Promise<boolean> {
    const { box, useless } = this
    const { engine } = this.room
    const head = () => engine.replica.ledger.head.number
    const due = new Map<string, Page>()
    let reach = head()
    for (const page of pagesIn(box)) {
      const listed = box.listed.page.get(page.name)
      if (!listed || useless.has(listed) || page.to <= head() || page.from > reach) continue
      due.set(page.name, page)
      reach = Math.max(reach, page.to)
    }
    const parse = (body: Uint8Array) => decodeCbor(body, byteStrings)
    return this.inOrder('page', [...due.keys()], parse, (blocks, listed, name) => {
      const before = head()
      engine.importBlocks(blocks)
      if ((due.get(name)?.from ?? 0) <= before) useless.add(listed)
      return head() > before
    })
  }

  /** Resolves to whether any letter was taken. */
  async collectLetters(): Promise<boolean> {
    const { roll, retries } = this
    const { engine } = this.room
    const due = this.unreadLetters().filter(([, listed]) => retries.get(listed)?.() ?? true)
    const names = due.map(([name]) => name).sort((a, b) => numberOf(a) - numberOf(b))
    const parse = (body: Uint8Array) => roll.verified(body)
    return this.inOrder('letter', names, parse, ({ peer, credential, message }, listed) => {
      // An evicted peer can still fill a box that it has the key to.
      const isOfMember = this.membershipOf(peer, credential && Buffer.from(credential))
      const ids = isOfMember() ? this.take(decodeCbor(message, byteStrings) ?? []) : undefined
      if (ids) this.letters.set(listed, ids)
      else retries.set(listed, isOfMember() ? changeIn(engine.replica) : isOfMember)
      return ids !== undefined
    })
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

  private membershipOf(peer: PublicKey, credential: Uint8Array | undefined): () => boolean {
    return () => this.roll.admits({ peer, credential }) || this.roll.trusts(this.box.key)
  }

  /** Gives their ids, or nothing if they must wait for their parents. */
  private take(entries: readonly Uint8Array[]): EntryId[] | undefined {
    const ids: EntryId[] = []
    for (const entry of entries) {
      const outcome = this.room.engine.takeEntry(entry)
      if (outcome === 'early') return undefined
      // One forgery costs a signature check; the rest of its letter is not worth more.
      if (outcome === 'refused') break
      ids.push(sha256(entry))
    }
    return ids
  }

  private unreadLetters(): [string, Listed][] {
    return [...this.box.listed.letter].filter(([, listed]) => !this.letters.has(listed))
  }

  /** Fetches a few at a time, and lets the disk keep up. Resolves to whether any was taken. */
  private async inOrder<T>(
    kind: 'page' | 'letter',
    names: readonly string[],
    parse: (body: Uint8Array) => T | undefined,
    take: (parsed: T, listed: Listed, name: string) => boolean,
  ): Promise<boolean> {
    const { box, room } = this
    const due = names.flatMap((name) => {
      const listed = box.listed[kind].get(name)
      return listed ? { name, listed } : []
    })
    let hasTaken = false
    for (const batch of inBatches(due, ({ listed }) => listed.bytes, PAGE_BYTES, READ_AHEAD)) {
      const parcels = await Promise.all(batch.map(({ name }) => box.read(kind, name, parse)))
      for (const [index, { name, listed }] of batch.entries()) {
        const parsed = parcels[index]
        if (parsed !== undefined && take(parsed, listed, name)) hasTaken = true
      }
      await room.synced()
    }
    return hasTaken
  }
}

function changeIn(replica: Replica): () => boolean {
  const { revision } = replica
  return () => replica.revision !== revision
}
