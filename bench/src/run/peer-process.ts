import { type ChildProcess, fork } from 'node:child_process'
import { extname } from 'node:path'
import type { Commands } from '../peer/commands.ts'
import type { Launch, Reply, Request } from '../peer/messages.ts'

const entryPoint = new URL(`../peer/main${extname(import.meta.url)}`, import.meta.url)

type Result<Name extends keyof Commands> = Awaited<ReturnType<Commands[Name]>>

/** The parent's handle on one peer. */
export class PeerProcess {
  readonly directory: string
  readonly #child: ChildProcess
  readonly #exited: Promise<string>
  readonly #waiting = new Map<number, (result: unknown) => void>()
  #nextId = 0

  constructor(launch: Launch) {
    this.directory = launch.directory
    // Whatever a peer prints goes to stderr: stdout is for the table.
    this.#child = fork(entryPoint, [JSON.stringify(launch)], { stdio: ['ignore', 2, 2, 'ipc'] })
    this.#exited = new Promise((resolve) => {
      this.#child.once('exit', (code, signal) => resolve(signal ?? `code ${code}`))
    })
    this.#child.on('message', ({ id, result }: Reply) => {
      this.#waiting.get(id)?.(result)
      this.#waiting.delete(id)
    })
  }

  /** Rejects if the peer exits first, which is how it reports any error. */
  call<Name extends keyof Commands>(
    command: Name,
    ...args: Parameters<Commands[Name]>
  ): Promise<Result<Name>> {
    return new Promise((resolve, reject) => {
      const id = this.#nextId++
      this.#waiting.set(id, (result) => resolve(result as Result<Name>))
      void this.#exited.then((how) => reject(new Error(`A peer exited with ${how} during ${command}`)))
      this.#child.send({ id, command, args } satisfies Request, (error) => error && reject(error))
    })
  }

  async kill(): Promise<void> {
    this.#child.kill('SIGKILL')
    await this.#exited
  }
}
