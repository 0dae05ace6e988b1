import { isSameRecord } from '../../../src/engine/audit.ts'
import { MINUTE_MS, SECOND_MS } from '../../../src/limits.ts'
import { deadlines, escalations, members, peers, questions, tasks } from '../../../src/room/records.ts'
import type { State, Table } from '../../../src/room/state.ts'
import type { Peer } from '../peer.ts'
import { haveSettled, type World } from '../world.ts'
import type { History } from './history.ts'
import { check } from './violation.ts'

/** Long enough for a silent connection to be closed, and for the longest wait of a pull that faults drove up. */
const LIMIT_MS = 2 * MINUTE_MS
/** Covers a heartbeat on every link. */
const IDLE_MS = 2 * SECOND_MS
/** Long enough for whoever can be dialled to be dialled, and to hand over what it knows of the others. */
const GATHER_MS = 15 * SECOND_MS

const LISTED = [peers, members, tasks, questions, escalations, deadlines] as Table<unknown>[]

/** Checks what must happen once faults have stopped and nobody writes. */
export class Calm {
  constructor(
    private readonly world: World,
    private readonly history: History,
  ) {}

  /**
   * The peers that are up must settle without the others. Returns false if that cannot be asked of them: an entry
   * that was pending may hand the vote to those who are down, and a newcomer may know only those.
   */
  settlesWithoutTheRest(): boolean {
    const { timeline } = this.world
    const giveUpMs = timeline.nowMs + GATHER_MS
    const isDone = (group: Peer[]) =>
      this.hasMajority(group) ? this.isAtRest(group) : timeline.nowMs > giveUpMs || this.lacksVoters()
    const hasEnded = timeline.passUntil(() => isDone(this.inTouch()), LIMIT_MS, 50)
    check(hasEnded, 'serverless', () => `a majority did not settle: ${this.describe()}`)
    return this.hasMajority(this.inTouch())
  }

  /** Returns the peers that are still members. */
  settlesEverywhere(): Peer[] {
    const { timeline } = this.world
    const hasSettled = timeline.passUntil(() => this.isAtRest(this.members()), LIMIT_MS, 50)
    check(hasSettled, 'converges', () => `the room did not settle: ${this.describe()}`)
    const all = this.members()
    for (const { name, engine } of all) {
      for (const table of LISTED) {
        const isSame = listsTheSame(engine.replica.ledger.state, this.history.state, table)
        check(isSame, 'converges', () => `${name} lists another ${table.name} table`)
      }
    }
    return all
  }

  staysIdle(): void {
    const batches = () => this.members().reduce((sum, { disk }) => sum + disk.batches, 0)
    const before = batches()
    this.world.timeline.pass(IDLE_MS)
    check(batches() === before, 'idle', () => `${batches() - before} batches were written`)
  }

  private members(): Peer[] {
    return this.world.running.filter(({ key }) => this.history.state.get(peers, key.key)?.evicted === false)
  }

  /** The member that is furthest ahead, and those whom it can reach. */
  private inTouch(): Peer[] {
    const able = this.members().filter(({ engine }) => !engine.chain.pin)
    const group = new Set(able.toSorted((a, b) => b.head.number - a.head.number).slice(0, 1))
    for (const peer of group)
      for (const other of able) if (this.world.network.isConnected(peer, other)) group.add(other)
    return [...group]
  }

  private hasMajority(group: readonly Peer[]): boolean {
    const { voters = [] } = group[0]?.engine.replica.room ?? {}
    const settled = group[0]?.engine.replica.ledger.state
    const voting = group.filter(
      ({ key: { key } }) => voters.includes(key) && settled?.get(peers, key)?.moved?.cleared !== false,
    )
    return voting.length > voters.length / 2
  }

  private lacksVoters(): boolean {
    return !this.hasMajority(this.members().toSorted((a, b) => b.head.number - a.head.number))
  }

  /** All is settled under one leader, and so is every deadline that has passed or is about to. */
  private isAtRest(group: readonly Peer[]): boolean {
    const [leader, rival] = group.filter(({ engine }) => engine.voter.isLeader)
    if (!leader || rival || !haveSettled(group)) return false
    const links = group.flatMap(({ engine }) => [...engine.links])
    if (links.some(({ stalledSinceMs }) => stalledSinceMs !== undefined)) return false
    const { reach, replica } = leader.engine
    const idleUntilMs = Math.max(leader.wallMs, reach.nowMs()) + IDLE_MS
    return replica.ledger.state.live(deadlines).every(({ atMs }) => atMs > idleUntilMs)
  }

  private describe(): string {
    const lines = this.world.peers.map((peer) => {
      if (!peer.running) return `${peer.name} is down`
      const { replica, voter, chain, links } = peer.engine
      const name = (key: (typeof replica.room.voters)[number]) => this.world.peerWith(key)?.name
      const linked = [...links].map((link) => `${name(link.peer)}${link.isUp ? '' : '?'}`)
      return [
        `${peer.name} is at seal ${peer.head.number} with ${peer.pending} pending`,
        `voters ${replica.room.voters.map(name).join()}`,
        `links ${linked.join()}`,
        voter.isLeader && 'leads',
        !voter.mayVote && 'may not vote',
        chain.pin && `pinned to ${name(chain.pin.peer)}`,
        !this.members().includes(peer) && 'not a member',
      ]
        .filter(Boolean)
        .join('; ')
    })
    return ['', ...lines].join('\n  ')
  }
}

function listsTheSame(state: State, expected: State, table: Table<unknown>): boolean {
  const [shown, wanted] = [state.live(table), expected.live(table)]
  return shown.length === wanted.length && wanted.every((a) => shown.some((b) => isSameRecord(a, b)))
}
