import { execFile } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { text } from 'node:stream/consumers'
import { expect, onTestFinished } from 'vitest'
import type { JobReport } from '../../src/index.ts'
import { eventually, jsonLines, launch, type Daemon } from '../peer/stage.ts'

/** A process of `mesh work --json` that runs a shell script. */
export function worker(peer: Daemon, script: string, flags: string[] = [], env: NodeJS.ProcessEnv = {}) {
  const child = launch(peer.args('work', '--json', ...flags, '--', 'sh', '-c', script), env)
  const ended = Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]).then(
    ([out, err]) => ({
      exit: child.exitCode ?? child.signalCode,
      reports: jsonLines<JobReport>(out),
      err,
    }),
  )
  const stop = (signal: NodeJS.Signals = 'SIGTERM') => (child.kill(signal), ended)
  // Before its daemon is stopped, or it would start another.
  onTestFinished(() => stop('SIGKILL').then(() => undefined))
  return { ended, stop, child }
}

/** The numbers in a file, once a script has written them. */
export const pidsIn = (file: string) =>
  eventually(() => {
    const line = readFileSync(file, 'utf8')
    expect(line).toMatch(/\d\n$/)
    return line.trim().split(/\s+/).map(Number)
  })

/** An orphan that nobody has reaped yet has ended too. */
export function isRunning(pid: number): Promise<boolean> {
  return new Promise((resolve) =>
    execFile('ps', ['-o', 'stat=', '-p', String(pid)], (_, state) => resolve(/^\s*[^Z\s]/.test(state))),
  )
}

export const allEnd = (pids: number[]) =>
  eventually(async () => expect(await Promise.all(pids.map(isRunning))).not.toContain(true))
