import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { ReconnectingClient } from '../../src/api/reconnecting.ts'
import { IN_HOME, notInitialised } from '../../src/store/paths.ts'

/** What `mesh` hands to a command that is in a bundle of its own. */
export interface Setting {
  readonly home: string
  readonly room?: string
  readonly as?: string
  readonly json: boolean
  readonly provisional: boolean
  /** The folder of `mesh.cjs` and `meshl.js`. */
  readonly programs: string
}

export function clientIn({ home, programs }: Setting): ReconnectingClient {
  if (!existsSync(join(home, IN_HOME.settings))) throw notInitialised(home)
  return new ReconnectingClient(home, join(programs, 'meshl.js'))
}
