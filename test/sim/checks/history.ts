import { keys } from '../../../src/engine/layout.ts'
import { BEFORE_FOUNDING, foldSeal, type Head } from '../../../src/engine/settled.ts'
import { sha256 } from '../../../src/log/crypto.ts'
import { dependenciesOf, type Entry } from '../../../src/log/entry.ts'
import type { EntryId, Hash, PublicKey } from '../../../src/log/ids.ts'
import { roomOf } from '../../../src/room/records.ts'
import type { RefusalCode } from '../../../src/room/rule.ts'
import { Overlay, type Rows } from '../../../src/room/state.ts'
import { decodeBlock, type Block } from '../../../src/seal/certificate.ts'
import type { Changes } from '../disk.ts'
import type { Peer } from '../peer.ts'
import type { Sent, Watcher } from '../watcher.ts'
import { Model } from './model.ts'
import { check, short } from './violation.ts'

/** What one seal led to. */
export interface Chapter {
  readonly head: Head
  readonly changes: Rows
  readonly voters: readonly PublicKey[]
  readonly outcomes: ReadonlyMap<EntryId, RefusalCode | undefined>
}

const BLOCKS = keys.block(0).replace(/0+$/, '')

/** Parents first, otherwise by time and id, the slow and obvious way. */
export function naiveOrder(entries: readonly Entry[]): Entry[] {
  const rest = entries.toSorted((a, b) => a.timeMs - b.timeMs || (a.id < b.id ? -1 : 1))
  const unplaced = new Set(rest.map(({ id }) => id))
  return entries.flatMap(() => {
    const next = rest.findIndex((entry) => !dependenciesOf(entry).some((id) => unplaced.has(id)))
    unplaced.delete(rest[next]?.id as EntryId)
    return rest.splice(next, 1)
  })
}

/** The one settled history over all peers and all times, folded apart from any engine. */
export class History implements Watcher {
  readonly chapters: Chapter[] = []
  readonly state = new Overlay()
  /** Every entry that a participant really signed. Anything else is a forgery. */
  readonly genuine = new Map<EntryId, Entry>()
  readonly outcomes = new Map<EntryId, RefusalCode | undefined>()
  private readonly chosen = new Map<number, Hash>()
  private readonly model = new Model()

  onSigned(entry: Entry): void {
    this.genuine.set(entry.id, entry)
  }

  onDurable(peer: Peer, changes: Changes): void {
    for (const [key, value] of changes) {
      if (!key.startsWith(BLOCKS)) continue
      const block = value instanceof Uint8Array ? decodeBlock(value.subarray(1)) : undefined
      check(block, 'settled', () => `${peer.name} erased ${key}`)
      this.choose(block.seal.number, block.seal.hash, `${peer.name} stored`)
      if (block.seal.number >= this.chapters.length) this.extend(block)
    }
  }

  onSend({ from, messages }: Sent): void {
    for (const message of messages) {
      if (message.type === 'status') this.choose(message.seal, message.hash, `${from.name} reported`)
      const seal = message.type === 'sealed' ? decodeBlock(message.block)?.seal : undefined
      if (seal) this.choose(seal.number, seal.hash, `${from.name} announced`)
    }
  }

  /** A seal counts from the moment that it is durable, is sent, or has the votes for a certificate. */
  choose(number: number, hash: Hash, how: string): void {
    const first = this.chosen.get(number) ?? hash
    check(first === hash, 'settled', () => `${how} a second seal ${number}`)
    this.chosen.set(number, hash)
  }

  private extend({ seal, votes, entries: encoded }: Block): void {
    const last = this.chapters.at(-1)
    check(!last || seal.previous === last.head.hash, 'settled', () => `seal ${seal.number} leaves a gap`)
    const hasMajority = !last || new Set(votes.map(([place]) => place)).size > last.voters.length / 2
    check(hasMajority, 'settled', () => `seal ${seal.number} was settled by a minority`)
    const entries = encoded.map((bytes) => {
      const entry = this.genuine.get(sha256<EntryId>(bytes))
      check(entry, 'checked', () => `seal ${seal.number} holds a forgery`)
      return entry
    })
    const isInOrder = naiveOrder(entries).every((entry, index) => entry === entries[index])
    check(isInOrder, 'converges', () => `seal ${seal.number} is out of order`)

    const after = new Overlay(this.state)
    const { head, voids } = foldSeal(after, last?.head ?? BEFORE_FOUNDING, seal, entries)
    const refusals = new Map(voids)
    const outcomes = new Map(entries.map(({ id }, index) => [id, refusals.get(index)?.code]))
    for (const entry of entries) {
      const fits = !this.outcomes.has(entry.id) && dependenciesOf(entry).every((id) => this.outcomes.has(id))
      check(fits, 'settled', () => `${short(entry.id)} is settled twice, or before a parent`)
      this.outcomes.set(entry.id, outcomes.get(entry.id))
      if (!outcomes.get(entry.id)) this.model.applied(entry, Math.min(entry.timeMs, seal.timeMs))
    }
    this.model.sealed(after, seal.timeMs)
    for (const [name, rows] of after.changes.tables)
      for (const [key, record] of rows) this.state.set({ name, live: true }, key, record)
    this.chapters.push({ head, changes: after.changes, voters: roomOf(after).voters, outcomes })
  }
}
