import { createContext } from 'preact'
import { useContext, useLayoutEffect, useState } from 'preact/hooks'
import type { CallOptions, Input, Item, Output } from '../../../src/api/operations.ts'
import { MeshError } from '../../../src/errors.ts'
import { present } from '../../../src/invariant.ts'
import type { PageOperation } from '../allowed.ts'
import { pause, type Connection, type Standing } from './connection.ts'

/** However large a room is, following it keeps the daemon busy for at most a quarter of the time. */
const REST_PER_WORK = 3
const LONGEST_REST_MS = 2000

/** The daemon, and the room that calls to it are about. */
export class Session {
  constructor(
    readonly connection: Connection,
    readonly room?: string,
  ) {}

  call<O extends PageOperation>(operation: O, input: Input<O>, options?: CallOptions<O>): Promise<Output<O>> {
    return this.connection.call(operation, { room: this.room, ...input }, options)
  }

  /** All that an operation streams. */
  async items<O extends PageOperation>(operation: O, input: Input<O>, signal?: AbortSignal) {
    const items: Item<O>[] = []
    await this.call(operation, input, { signal, onItems: (more) => void items.push(...more) })
    return items
  }
}

export const SessionContext = createContext<Session | undefined>(undefined)
export const useSession = () => present(useContext(SessionContext), 'a session')

export interface Loaded<T> {
  readonly data?: T
  readonly error?: MeshError
}

/** What `load` gives, loaded again after each change. While the daemon is away, the last answer stays. */
export function useLoaded<T>(
  load: (session: Session, signal: AbortSignal) => Promise<T>,
  key: string,
  follows = true,
): Loaded<T> {
  const session = useSession()
  const [loaded, setLoaded] = useState<Loaded<T>>({})
  useLayoutEffect(() => {
    const { connection } = session
    const stopped = new AbortController()
    const { signal } = stopped
    const keepUp = async () => {
      for (let generation = -1; !signal.aborted;) {
        await connection.changedSince(generation, signal)
        generation = connection.generation
        const startMs = performance.now()
        const next: Loaded<T> = await load(session, signal).then(
          (data) => ({ data }),
          (error: unknown) => ({ error: MeshError.from(error) }),
        )
        if (!signal.aborted && next.error?.code !== 'daemon') setLoaded(next)
        if (!follows && !next.error) return
        await pause(Math.min(REST_PER_WORK * (performance.now() - startMs), LONGEST_REST_MS))
      }
    }
    void keepUp()
    return () => stopped.abort()
  }, [session, key])
  return loaded
}

export function useLive<O extends PageOperation>(operation: O, input: Input<O>): Loaded<Output<O>> {
  return useLoaded((session, signal) => session.call(operation, input, { signal }), JSON.stringify(input))
}

export function useStanding(connection: Connection): Standing {
  const [standing, setStanding] = useState(connection.standing)
  useLayoutEffect(() => {
    const look = () => setStanding(connection.standing)
    look()
    connection.addEventListener('change', look)
    return () => connection.removeEventListener('change', look)
  }, [connection])
  return standing
}

export interface Action {
  readonly isBusy: boolean
  readonly error?: MeshError
  /** Does nothing while the last run is still going. */
  readonly run: (work: (session: Session) => Promise<unknown>) => void
}

/** Something that the user sets off, with how it is going. */
export function useAction(): Action {
  const session = useSession()
  const [state, setState] = useState<Omit<Action, 'run'>>({ isBusy: false })
  const run: Action['run'] = (work) => {
    if (state.isBusy) return
    setState({ isBusy: true })
    work(session).then(
      () => setState({ isBusy: false }),
      (error: unknown) => setState({ isBusy: false, error: MeshError.from(error) }),
    )
  }
  return { ...state, run }
}
