import { execFileSync, spawn, spawnSync, type ChildProcess } from 'node:child_process'
import { once } from 'node:events'
import { closeSync, constants, mkdtempSync, openSync, rmSync, unlinkSync, writeFileSync } from 'node:fs'
import { Socket } from 'node:net'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { SECOND_MS } from '../../src/limits.ts'

/** Between SIGTERM and SIGKILL. */
const GRACE_MS = 5 * SECOND_MS
const LOOK_MS = 20
/** A pipe that stays open this long after its group has ended is held by a process that left the group. */
const DRAIN_MS = SECOND_MS

/** It reads the group that is running, a line each time. Its input ends when the worker dies, even by SIGKILL. */
const WATCHDOG =
  'while read -r line; do group=$line; done; [ -z "$group" ] || kill -s KILL -- "-$group"; rm -rf -- "$1"'

export interface Launch {
  readonly command: readonly string[]
  readonly env: NodeJS.ProcessEnv
  readonly input: string
  /** Ends the command. So does an error thrown by a reader. */
  readonly signal: AbortSignal
  readonly readers: readonly [stdout: (chunk: Buffer) => void, stderr: (chunk: Buffer) => void]
}

function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal)
  } catch {
    return false
  }
}

async function endGroup(group: number): Promise<void> {
  if (!signalGroup(group, 'SIGTERM')) return
  const killMs = performance.now() + GRACE_MS
  while (signalGroup(group, 0) && performance.now() < killMs) await pause(LOOK_MS)
  signalGroup(group, 'SIGKILL')
}

/** A program such as `timeout` starts a group of its own, which can be found while its parent lives. */
function groupsUnder(leader: number): number[] {
  const listing = spawnSync('ps', ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'pgid='], { encoding: 'utf8' })
  const rows = (listing.stdout ?? '').split('\n').map((line) => line.trim().split(/\s+/).map(Number))
  const groupOf = new Map([[leader, leader]])
  for (const parent of groupOf.keys())
    for (const [pid, ppid, group] of rows) if (ppid === parent && pid && group) groupOf.set(pid, group)
  return [...new Set(groupOf.values())]
}

/** Runs one command at a time, in a process group of its own, of which nothing outlives the job or the worker. */
export class Processes {
  readonly folder = mkdtempSync(join(tmpdir(), 'meshlog-work-'))
  private readonly watchdog = spawn('/bin/sh', ['-c', WATCHDOG, 'mesh-work', this.folder], {
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  })
  /** Node's own pipes are sockets, which a script cannot open as /dev/stdout or /dev/stderr. */
  private readonly fifos = ['fifo-out', 'fifo-err'].map((name) => join(this.folder, name))
  private readonly inputFile = join(this.folder, 'input')

  constructor() {
    this.watchdog.stdin.on('error', () => undefined)
    this.makeFifos()
  }

  /** Gives the exit code, or the name of the signal that ended it. */
  async run({
    command: [program = '', ...args],
    env,
    input,
    signal,
    readers,
  }: Launch): Promise<number | string> {
    const pipes = this.fifos.map(
      (fifo) =>
        new Socket({ fd: openSync(fifo, constants.O_RDONLY | constants.O_NONBLOCK), writable: false }),
    )
    const drained = Promise.all(pipes.map((pipe) => new Promise((resolve) => pipe.once('close', resolve))))
    writeFileSync(this.inputFile, input)
    const stdio = [openSync(this.inputFile, 'r'), ...this.fifos.map((fifo) => openSync(fifo, 'w'))]
    let child: ChildProcess
    try {
      child = spawn(program, args, { env, stdio, detached: true })
    } finally {
      stdio.forEach((descriptor) => closeSync(descriptor))
      unlinkSync(this.inputFile)
    }
    const { pid } = child
    this.watchdog.stdin.write(`${pid ?? ''}\n`)

    let fault: unknown
    let ending: Promise<unknown> | undefined
    const end = () => {
      const hasExited = child.exitCode !== null || child.signalCode !== null
      if (pid) ending ??= Promise.all((hasExited ? [pid] : groupsUnder(pid)).map(endGroup))
    }
    signal.addEventListener('abort', end)
    for (const [at, pipe] of pipes.entries()) {
      pipe.on('data', (chunk: Buffer) => {
        try {
          if (!fault) readers[at]?.(chunk)
        } catch (error) {
          fault = error
          end()
        }
      })
    }
    try {
      const [code, killedBy] = (await once(child, 'exit')) as [number | null, string]
      end()
      await ending
      await this.drain(pipes, drained)
      if (fault) throw fault
      return code ?? killedBy
    } finally {
      signal.removeEventListener('abort', end)
      this.watchdog.stdin.write('\n')
    }
  }

  async close(): Promise<void> {
    this.watchdog.stdin.end()
    if (this.watchdog.exitCode === null && this.watchdog.signalCode === null)
      await once(this.watchdog, 'exit')
  }

  /** What a process that got away writes later must not reach the next job. */
  private async drain(pipes: readonly Socket[], drained: Promise<unknown>): Promise<void> {
    const cut = () => {
      for (const pipe of pipes) pipe.destroy()
      this.makeFifos()
    }
    // One more turn reads what is in the pipes by then.
    const timer = setTimeout(() => setImmediate(cut), DRAIN_MS)
    await drained
    clearTimeout(timer)
  }

  private makeFifos(): void {
    for (const fifo of this.fifos) rmSync(fifo, { force: true })
    execFileSync('mkfifo', this.fifos)
  }
}
