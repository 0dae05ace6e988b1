import { decode } from 'cborg'
import type { Written } from '../../src/engine/replica.ts'
import type { Entry } from '../../src/log/entry.ts'
import type { Kind } from '../../src/room/performatives.ts'
import type { VotingMessage } from '../../src/seal/paxos.ts'
import type { SyncMessage } from '../../src/sync/messages.ts'
import type { Changes } from './disk.ts'
import type { Peer } from './peer.ts'

export type Message = SyncMessage | VotingMessage

/** A frame as an engine sent it, before the network did anything to it. */
export class Sent {
  private decoded?: Message[]

  constructor(
    readonly from: Peer,
    readonly to: Peer,
    readonly frame: Uint8Array,
  ) {}

  get messages(): readonly Message[] {
    return (this.decoded ??= decode(this.frame) as Message[])
  }
}

/** Whoever wants to know what happens in a simulation. */
export interface Watcher {
  onStart?(peer: Peer): void
  /** A participant signed an entry with its own key, honestly or not. */
  onSigned?(entry: Entry): void
  onWrite?(peer: Peer, kind: Kind, written: Written): void
  onDurable?(peer: Peer, changes: Changes): void
  onSend?(sent: Sent): void
}
