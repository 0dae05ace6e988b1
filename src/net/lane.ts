import type { PublicKey } from '../log/ids.ts'

/** One linked member, as a lane sees it. */
export interface Neighbour {
  readonly peer: PublicKey
  send(frame: Uint8Array): void
}

/** Traffic that shares a room's connections but stays off its log. */
export interface Lane {
  open(neighbour: Neighbour): { receive(frame: Uint8Array): void; close(): void }
}
