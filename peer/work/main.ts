import { mkdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { work, type Delivery, type Job, type JobReport } from '../../src/api/worker.ts'
import { MeshError } from '../../src/errors.ts'
import { present } from '../../src/invariant.ts'
import { clientIn, type Setting } from '../cli/setting.ts'
import { excerpt, jsonLine, print, printLines, safe, told, UNSETTLED } from '../cli/terminal.ts'
import { Complaints, Output } from './output.ts'
import { Processes } from './processes.ts'

const STOPPING: readonly NodeJS.Signals[] = ['SIGINT', 'SIGTERM', 'SIGHUP']

export interface Typed {
  readonly command: string[]
  readonly once?: boolean
  readonly lease?: string
  readonly timeout?: string
}

/** Turns each task into one run of a command. */
class Runner {
  private readonly processes = new Processes()
  private jobs = 0
  private output?: Output

  constructor(
    private readonly command: readonly string[],
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  /** A new name for each job, since a process that got away may still write to the last. */
  private get out(): string {
    return join(this.processes.folder, `out-${this.jobs}`)
  }

  async perform({ task, signal }: Job): Promise<Delivery> {
    const { out, command } = this
    mkdirSync(out)
    const input = task.body.endsWith('\n') ? task.body : `${task.body}\n`
    const [output, complaints] = [(this.output = new Output(this.processes.folder)), new Complaints()]
    const exit = await this.processes.run({
      command,
      env: { ...this.env, MESH_TASK: task.ref, MESH_FENCE: String(task.fence ?? ''), MESH_OUT: out },
      input,
      signal,
      readers: [(chunk) => output.add(chunk), (chunk) => complaints.add(chunk)],
    })
    // A command that was told to stop may exit 0 with its work half done.
    signal.throwIfAborted()
    if (exit === 0) return output.delivery(out)
    const ending = typeof exit === 'number' ? `exited with ${exit}` : `was killed by ${exit}`
    throw new Error(`the command ${ending}${complaints.last && `: ${complaints.last}`}`)
  }

  clear(): void {
    try {
      this.output?.discard()
      rmSync(this.out, { recursive: true, force: true })
    } catch (error) {
      process.stderr.write(`${safe((error as Error).message)}\n`)
    }
    this.jobs++
  }

  close = () => this.processes.close()
}

const VERBS = { delivered: 'Delivered', released: 'Released', lost: 'Lost' }

/** Only with `once` has a delivery had the time to settle. */
const reportLine = ({ task, outcome, reason, settled }: JobReport, once = false) =>
  reason === undefined
    ? told(`${VERBS[outcome]} ${safe(task)}`, once ? settled : undefined)
    : `${VERBS[outcome]} ${safe(task)}: ${excerpt(reason, 200)}`

/** `mesh work`. */
export async function runWork({ command, once, lease, timeout }: Typed, setting: Setting): Promise<number> {
  const { home, json, provisional } = setting
  const client = clientIn(setting)
  const stop = new AbortController()
  // The first signal releases the task. After it a signal has its usual effect, and the watchdog ends the command.
  const onSignal = (signal: NodeJS.Signals) => {
    for (const name of STOPPING) process.off(name, onSignal)
    stop.abort(signal)
  }
  let runner: Runner | undefined
  let last: JobReport | undefined
  try {
    // `mesh room use` must not move a running worker.
    const { canSettle } = await client.call('status', { room: setting.room })
    const { name, room } = await client.call('whoami', { room: setting.room, as: setting.as })
    const where = { room: present(room ?? undefined, 'a room'), as: setting.as ?? name }
    const env = { ...process.env, MESH_HOME: home, MESH_ROOM: where.room, MESH_AS: where.as }
    const running = (runner = new Runner(command, env))
    const perform = (job: Job) =>
      running.perform(job).catch((error: NodeJS.ErrnoException) => {
        if (!error.syscall?.startsWith('spawn')) throw error
        // The next task would fare no better.
        const message = `cannot run ${command[0]}: ${error.code}`
        stop.abort(
          new MeshError('usage', message, 'No shell is involved. For one, write: mesh work -- sh -c "…"'),
        )
        throw error
      })
    const onReport = (report: JobReport) => {
      last = report
      running.clear()
      return json
        ? print(jsonLine({ ok: report.outcome === 'delivered', ...report }))
        : printLines([reportLine(report, once)])
    }
    for (const name of STOPPING) process.on(name, onSignal)
    const waiting = canSettle || provisional ? '' : ', once a majority is in reach'
    if (!json)
      process.stderr.write(`Taking tasks of ${safe(where.room)} as ${safe(name)}${waiting}. Ctrl-C stops.\n`)
    await work(client, perform, {
      ...where,
      once,
      lease,
      timeout,
      provisional,
      signal: stop.signal,
      onReport,
    })
  } finally {
    await Promise.all([runner?.close(), client.close()])
  }

  const reason: unknown = stop.signal.reason
  if (reason instanceof MeshError) throw reason
  if (reason) process.kill(process.pid, reason as NodeJS.Signals)
  if (!once) return 0
  return last?.outcome !== 'delivered' ? 1 : last.settled || provisional ? 0 : UNSETTLED
}
