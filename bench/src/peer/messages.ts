import type { Setup } from '../adapter.ts'
import type { Commands } from './commands.ts'

/** The peer process's only argument, as JSON. */
export interface Launch extends Setup {
  system: string
}

export interface Request {
  id: number
  command: keyof Commands
  args: unknown[]
}

/** There is no reply for a failure: the peer prints the error and exits. */
export interface Reply {
  id: number
  result: unknown
}
