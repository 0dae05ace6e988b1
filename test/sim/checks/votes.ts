import { decode } from 'cborg'
import { keys } from '../../../src/engine/layout.ts'
import { sha256 } from '../../../src/log/crypto.ts'
import type { Hash } from '../../../src/log/ids.ts'
import type { VotingMessage } from '../../../src/seal/paxos.ts'
import type { Peer } from '../peer.ts'
import type { Sent, Watcher } from '../watcher.ts'
import type { History } from './history.ts'
import { check } from './violation.ts'

interface Proposal {
  readonly hash: Hash
  readonly voters: Set<Peer>
}

/** Judges voting by what is on the wire, from which anyone could put a certificate together. */
export class Votes implements Watcher {
  /** By slot and ballot. */
  private readonly proposals = new Map<string, Proposal>()
  /** Each voter's highest ballot so far, and before its last sync: what one sync lets out leaves in any order. */
  private readonly highest = new Map<Peer, number>()
  private readonly promised = new Map<Peer, number>()

  constructor(private readonly history: History) {}

  onDurable(peer: Peer): void {
    this.promised.set(peer, this.highest.get(peer) ?? 0)
  }

  onSend({ from, messages }: Sent): void {
    for (const message of messages) {
      if (!('ballot' in message) || message.type === 'outbid') continue
      this.checkWord(from, message)
      if (message.type === 'accept' || message.type === 'accepted') this.count(from, message)
    }
  }

  private checkWord(voter: Peer, { type, ballot, number }: VotingMessage): void {
    const promised = this.promised.get(voter) ?? 0
    check(ballot >= promised, 'settled', () => `${voter.name} went back on ballot ${promised}`)
    this.highest.set(voter, Math.max(ballot, this.highest.get(voter) ?? 0))

    const pledge = voter.disk.bytes(keys.pledge)
    const [synced, voted] = pledge ? (decode(pledge) as [number, [number, Uint8Array] | null]) : [0, null]
    const isVote = type === 'accept' || type === 'accepted'
    const isSynced = ballot <= (isVote ? (voted?.[0] ?? 0) : synced)
    check(isSynced, 'settled', () => `${voter.name} sent its ${type} for seal ${number} before syncing it`)
  }

  private count(voter: Peer, message: VotingMessage): void {
    const { number, ballot } = message
    const key = `${number}/${ballot}`
    const known = this.proposals.get(key)
    const hash = message.type === 'accept' ? sha256(message.seal) : known?.hash
    check(hash && hash === (known?.hash ?? hash), 'settled', () => `ballot ${key} has not exactly one seal`)
    const proposal = known ?? { hash, voters: new Set<Peer>() }
    this.proposals.set(key, proposal)

    const voters = this.history.chapters[number - 1]?.voters
    check(voters?.includes(voter.key.key), 'settled', () => `${voter.name} has no vote on seal ${number}`)
    if (proposal.voters.add(voter).size > (voters?.length ?? 0) / 2)
      this.history.choose(number, hash, 'a majority voted for')
  }
}
