/** What a workload stresses, so that a system can pick its best settings for it. */
export type Goal = 'finality' | 'visibility' | 'writing' | 'contention' | 'catch-up' | 'heal'

/** A voter writes and has a say in what is final, a writer only writes, a reader only copies. */
export type Role = 'voter' | 'writer' | 'reader'

export interface Setup {
  /** Everything that the peer stores goes in here: its size is measured. */
  directory: string
  goal: Goal
}

/**
 * The export named `system` of a file in `systems/`. It runs inside the peer process, and may listen on
 * and dial 127.0.0.1 only.
 */
export interface System {
  /** False if the order of entries never becomes final. `waitFinal` is then the same as `waitVisible`. */
  hasFinality: boolean
  /** Starts a log whose only voter is this peer. */
  create(setup: Setup): Promise<Replica>
  join(setup: Setup, invite: string): Promise<Replica>
  /** Opens what a closed founder left in the directory. The network may stay down until `reconnect`. */
  reopen(setup: Setup): Promise<Replica>
}

/** One peer's copy of the log. Counts are of all writers' payloads, without the system's own records. */
export interface Replica {
  /** Called on the founder, once for each peer that is to join. */
  invite(role: Role): Promise<string>
  /** Absent where an invite is all that a newcomer needs. */
  introductions?: Introductions
  /** Resolves once this peer may write and knows that the log has this many voters. */
  waitReady(voters: number): Promise<void>

  /** Resolves when the system acknowledges the write. */
  append(payload: string): Promise<void>
  appendMany(payloads: string[]): Promise<void>
  /** Resolves once this peer holds `count` payloads, and could read them without the network. */
  waitVisible(count: number): Promise<void>
  /** As `waitVisible`, and their order can no longer change. */
  waitFinal(count: number): Promise<void>

  readLatest(): Promise<string>
  /** Every payload in the log's order, from either end as long as all peers use the same. */
  readAll(): AsyncIterable<string>

  /** Cuts every connection. The peer keeps taking writes. */
  disconnect(): Promise<void>
  /** Brings the network up and dials the peers that this one knows. */
  reconnect(): Promise<void>
  close(): Promise<void>
}

/** For systems that leave it to the application to connect peers and to admit writers. */
export interface Introductions {
  /** What the other peers need to know about this one. */
  card(): string
  /** Called on every earlier peer after a newcomer has joined. */
  welcome(card: string, role: Role): Promise<void>
}
