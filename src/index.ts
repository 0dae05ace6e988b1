import { fileURLToPath } from 'node:url'
import { dispatch } from './api/dispatch.ts'
import { connectOrLaunch } from './api/launch.ts'
import { LocalPeer, type PeerOptions } from './api/local-peer.ts'
import type { Client } from './api/operations.ts'
import { homeFolder } from './store/paths.ts'

export { verifyExport } from './api/handlers/archive.ts'
export type { CallOptions, Client, Input, Item, Operation, Output } from './api/operations.ts'
export type * from './api/results.ts'
export { MeshError, type ErrorCode } from './errors.ts'

/** A client of a home's daemon, which is started if need be. */
export function connect({ home }: { home?: string } = {}): Promise<Client> {
  return connectOrLaunch(homeFolder(home), fileURLToPath(new URL('meshl.js', import.meta.url)))
}

/** A peer inside this process, on a home that no daemon has open. */
export async function openPeer({ home, ...options }: { home?: string } & PeerOptions = {}): Promise<Client> {
  const peer = await LocalPeer.open(homeFolder(home), options)
  return {
    call: (operation, input, callOptions = {}) => dispatch(peer, operation, input, callOptions),
    close: () => peer.close(),
  }
}
