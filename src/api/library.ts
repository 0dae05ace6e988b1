import { setMaxListeners } from 'node:events'
import { MeshError } from '../errors.ts'
import {
  isOperation,
  specs,
  type CallOptions,
  type Client,
  type Input,
  type Item,
  type Operation,
  type Output,
} from './operations.ts'
import { closedClient } from './reconnecting.ts'
import type { LogItem } from './results.ts'
import { eventsOf, itemsOf, type StreamOptions } from './streams.ts'
import { work, type Perform, type Tally, type WorkOptions } from './worker.ts'

/** The room and the participant, for calls that name none. */
export interface Where {
  readonly room?: string
  readonly as?: string
}

export interface PeerOptions {
  /** How long a participant may be silent before it is signalled stuck or gone. */
  readonly silenceMs?: number
  readonly log?: (line: string) => void
}

/** The input may be left out when no field is required. */
type Arguments<O extends Operation> =
  object extends Input<O>
    ? [input?: Input<O>, options?: CallOptions<O>]
    : [input: Input<O>, options?: CallOptions<O>]

type FirstWord<Name> = Name extends `${infer Word}.${string}` ? Word : Name
type After<Prefix extends string, Name = Operation> = Name extends `${Prefix}${infer Rest}` ? Rest : never
type Method<Name> = Name extends Operation ? (...given: Arguments<Name>) => Promise<Output<Name>> : unknown

/** A method for each operation, such as `claim` and `decide.ask`. */
type Methods<Prefix extends string = ''> = {
  readonly [Word in FirstWord<After<Prefix>>]: Method<`${Prefix}${Word}`> & Methods<`${Prefix}${Word}.`>
}

/** A peer, whether it runs in this process or as a daemon. Every failure is a `MeshError`. */
export interface Mesh extends Client, Methods {
  call<O extends Operation>(operation: O, ...given: Arguments<O>): Promise<Output<O>>
  /** The same peer and connection, for another participant or room. */
  with(where: Where): Mesh
  /** The log from its start, `since` a cursor or from its `last` entries, and then each entry as it comes. */
  events(input?: Omit<Input<'log'>, 'follow'>, options?: StreamOptions): AsyncGenerator<LogItem, void>
  /** What an operation streams: lines of `log`, pieces of `fs.cat`, passes of `fs.sync`. */
  stream<O extends Operation>(
    operation: O,
    input: Input<O>,
    options?: StreamOptions,
  ): AsyncGenerator<Item<O>, void>
  /** Claims ready tasks and performs them, as `mesh work` does with a command. */
  work(perform: Perform, options?: WorkOptions): Promise<Tally>
  /** Ends its streams and workers, and then the connection or the embedded peer. */
  close(): Promise<void>
}

/** What all the views of one client share. */
class Session {
  private readonly closing = new AbortController()
  private readonly workers = new Set<Promise<unknown>>()
  private closed?: Promise<void>
  private isClosed = false

  constructor(private readonly client: Client) {
    setMaxListeners(0, this.closing.signal)
  }

  clientFor({ room, as }: Where): Client {
    const call: Client['call'] = async (operation, input, options) => {
      if (this.isClosed) throw closedClient()
      if (!isOperation(operation))
        throw new MeshError(
          'usage',
          `there is no operation ${String(operation)}`,
          'List them with: mesh --help',
        )
      if (typeof input !== 'object') return this.client.call(operation, input, options)
      const given = input as Where | null
      return this.client.call(
        operation,
        { ...input, room: given?.room ?? room, as: given?.as ?? as },
        options,
      )
    }
    return { call, close: () => (this.closed ??= this.close()) }
  }

  untilClosed(signal?: AbortSignal): AbortSignal {
    return signal ? AbortSignal.any([signal, this.closing.signal]) : this.closing.signal
  }

  track<T>(worker: Promise<T>): Promise<T> {
    this.workers.add(worker)
    return worker.finally(() => this.workers.delete(worker))
  }

  /** Workers get to release their tasks first. */
  private async close(): Promise<void> {
    this.closing.abort()
    await Promise.allSettled(this.workers)
    this.isClosed = true
    await this.client.close()
  }
}

function viewOf(session: Session, where: Where): Mesh {
  const client = session.clientFor(where)
  const call = (operation: Operation, input: object = {}, options?: object) =>
    client.call(operation, input, options)
  const methods: Record<string, object> = {}
  // Sorted, so that `members` is a function before `members.remove` is put on it.
  for (const operation of (Object.keys(specs) as Operation[]).sort()) {
    const words = operation.split('.')
    const last = words.pop() as string
    const family = words.reduce((parent, word) => (parent[word] ??= {}) as typeof methods, methods)
    family[last] = call.bind(undefined, operation)
  }
  const own: Omit<Mesh, keyof Methods> = {
    call: call as Mesh['call'],
    with: (other) => viewOf(session, { ...where, ...other }),
    events: (input = {}, { signal } = {}) => eventsOf(client, input, session.untilClosed(signal)),
    stream: (operation, input, { signal } = {}) =>
      itemsOf(client, operation, input, session.untilClosed(signal)),
    work: (perform, options) =>
      session.track(work(client, perform, { ...options, signal: session.untilClosed(options?.signal) })),
    close: () => client.close(),
  }
  return { ...(methods as Methods), ...own }
}

export const meshOn = (client: Client, where: Where): Mesh => viewOf(new Session(client), where)
