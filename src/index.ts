import { fileURLToPath } from 'node:url'
import { meshOn, type Mesh, type PeerOptions, type Where } from './api/library.ts'
import { ReconnectingClient } from './api/reconnecting.ts'
import type { Audit } from './api/results.ts'
import { MeshError } from './errors.ts'
import { homeFolder, makeHomeFolder } from './store/paths.ts'

export type { Mesh, PeerOptions, Where } from './api/library.ts'
export type { CallOptions, Client, Input, Item, Operation, Output } from './api/operations.ts'
export type * from './api/results.ts'
export type { StreamOptions } from './api/streams.ts'
export type { Delivery, Job, JobReport, Perform, Tally, WorkOptions } from './api/worker.ts'
export { MeshError, type ErrorCode, type Failure } from './errors.ts'

/** Each defaults as it does for `mesh`: to MESH_HOME, MESH_ROOM and MESH_AS, and then to the home's own. */
export interface Options extends Where {
  readonly home?: string
}

const whereIn = ({ room, as }: Where): Where => ({
  room: room ?? (process.env.MESH_ROOM || undefined),
  as: as ?? (process.env.MESH_AS || undefined),
})

async function withCodes<T>(open: () => Promise<T>): Promise<T> {
  try {
    return await open()
  } catch (error) {
    throw MeshError.from(error)
  }
}

/** Talks to a home's daemon, which is started whenever it is needed. */
export const connect = (options: Options = {}): Promise<Mesh> =>
  withCodes(async () => {
    const home = homeFolder(options.home)
    makeHomeFolder(home)
    const client = new ReconnectingClient(home, fileURLToPath(new URL('meshl.js', import.meta.url)))
    await client.connected()
    return meshOn(client, whereIn(options))
  })

/** Runs a peer inside this process, on a home that no daemon has open. Only this loads the engine. */
export const openPeer = ({ home, room, as, ...options }: Options & PeerOptions = {}): Promise<Mesh> =>
  withCodes(async () => {
    const [{ LocalPeer }, { dispatch }] = await Promise.all([
      import('./api/local-peer.ts'),
      import('./api/dispatch.ts'),
    ])
    const peer = await LocalPeer.open(homeFolder(home), options)
    return meshOn(
      {
        call: (operation, input, callOptions = {}) => dispatch(peer, operation, input, callOptions),
        close: () => peer.close(),
      },
      whereIn({ room, as }),
    )
  })

/** Checks every hash, signature and certificate of an export. It needs no home. */
export const verifyExport = (file: string): Promise<Audit> =>
  withCodes(async () => (await import('./api/handlers/archive.ts')).verifyExport(file))
