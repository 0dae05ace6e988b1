import { isSameRecord } from '../../../src/engine/audit.ts'
import type { Engine } from '../../../src/engine/engine.ts'
import { foldEntry } from '../../../src/room/fold.ts'
import { Overlay, Rows, type State } from '../../../src/room/state.ts'
import type { Peer } from '../peer.ts'
import { naiveOrder, type History } from './history.ts'
import { check, short } from './violation.ts'

/** How far an engine has been checked. */
interface Progress {
  seal: number
  head: number
  arrivals: number
}

/**
 * Holds each engine against the one history, and its tail against a fresh fold. Both depend on nothing but the
 * entries and seals held, so peers that hold the same show the same.
 */
export class Replicas {
  private readonly progress = new WeakMap<Engine, Progress>()

  constructor(private readonly history: History) {}

  /** Looks only at what has changed since the last call. An engine that has just started is checked in full. */
  check(peer: Peer): void {
    const { engine, head } = peer
    let progress = this.progress.get(engine)
    if (!progress) this.progress.set(engine, (progress = { seal: -1, head: -1, arrivals: 0 }))
    check(!engine.chain.halt, 'settled', () => `${peer.name} has halted: ${engine.chain.halt}`)

    // A seal that is only in memory has been shown to nobody, and may still be lost.
    if (head.number > progress.seal && peer.disk.hasSeal(head.number)) {
      this.checkSettled(peer, progress.seal + 1)
      progress.seal = head.number
    }
    if (head.number === progress.head && engine.replica.arrivals === progress.arrivals) return
    progress.head = head.number
    progress.arrivals = engine.replica.arrivals
    if (peer.pending > 0) this.checkTail(peer)
  }

  private checkSettled({ name, head, engine }: Peer, from: number): void {
    const { ledger } = engine.replica
    const chapters = this.history.chapters.slice(from, head.number + 1)
    const hasHead = isSameRecord(head, chapters.at(-1)?.head)
    check(hasHead, 'converges', () => `${name} has other outcomes at seal ${head.number}`)
    const expected = new Rows()
    for (const { changes, outcomes } of chapters) {
      for (const [name, rows] of changes.tables)
        for (const [key, record] of rows) expected.of({ name }).set(key, record)
      for (const [id, code] of outcomes) {
        const logged = ledger.find(id)
        check(logged && logged.refusal?.code === code, 'settled', () => `${name} changed ${short(id)}`)
      }
    }
    checkRows(ledger.state, expected, `${name}'s settled state`)
  }

  private checkTail({ name, head, engine }: Peer): void {
    const { tail, ledger, provisional } = engine.replica
    const nowMs = engine.reach.nowMs()
    const held = Array.from(tail.since(0), ({ entry }) => {
      const genuine = this.history.genuine.get(entry.id)
      check(genuine, 'checked', () => `${name} holds the forgery ${short(entry.id)}`)
      return genuine
    })
    const fresh = new Overlay(ledger.state)
    for (const [index, entry] of naiveOrder(held).entries()) {
      const place = { epoch: head.epoch, position: head.count + index + 1, sealTimeMs: nowMs }
      const code = foldEntry(fresh, entry, place)?.code
      const isSame =
        tail.order()[index]?.id === entry.id && provisional.refusalOf(entry.id, nowMs)?.code === code
      check(isSame, 'converges', () => `${name} gives ${short(entry.id)} another place or outcome`)
    }
    const tip = provisional.tip(nowMs) as Overlay
    checkRows(tip, fresh.changes, `${name}'s provisional state`)
    check(sizeOf(tip.changes) === sizeOf(fresh.changes), 'converges', () => `${name} shows stale records`)
  }
}

const sizeOf = ({ tables }: Rows) => [...tables.values()].reduce((sum, { size }) => sum + size, 0)

function checkRows(state: State, expected: Rows, whose: string): void {
  for (const [name, rows] of expected.tables) {
    const table = { name, live: () => true }
    for (const [key, record] of rows)
      check(
        isSameRecord(state.get(table, key), record),
        'converges',
        () => `${whose} differs at ${name}/${key}`,
      )
  }
}
