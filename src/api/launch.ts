import { closeSync, openSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as pause } from 'node:timers/promises'
import { MeshError, type Failure } from '../errors.ts'
import { MINUTE_MS, SECOND_MS } from '../limits.ts'
import { PRIVATE_FILE } from '../store/files.ts'
import { IN_HOME, makeHomeFolder } from '../store/paths.ts'
import { SocketClient } from './client.ts'

/** How long another process may hold the home without answering on its socket. */
const BUSY_MS = MINUTE_MS / 2
const RETRY_MS = SECOND_MS / 50

/** What a starting daemon tells the process that spawned it. */
export type Started = { ready: true } | { error: Failure }

/** Connects to a home's daemon, starting `program` first if none runs. If several callers do so at once, one wins the lock. */
export async function connectOrLaunch(home: string, program: string): Promise<SocketClient> {
  const giveUpMs = Date.now() + BUSY_MS
  for (let tries = 0; ; tries++) {
    const client = await SocketClient.connect(home)
    if (client) return client
    // Between two launches it only knocks, since the holder of the lock is most likely about to listen.
    const started = tries % 10 === 0 ? await launch(home, program) : undefined
    if (started && 'ready' in started) continue
    if (started && (started.error.code !== 'home_in_use' || Date.now() > giveUpMs))
      throw MeshError.parse(started.error)
    await pause(RETRY_MS)
  }
}

async function launch(home: string, program: string): Promise<Started> {
  const { spawn } = await import('node:child_process')
  makeHomeFolder(home)
  const logPath = join(home, IN_HOME.log)
  const log = openSync(logPath, 'a', PRIVATE_FILE)
  const child = spawn(process.execPath, [program, 'run', '--home', home], {
    cwd: '/',
    detached: true,
    stdio: ['ignore', log, log, 'ipc'],
  })
  closeSync(log)
  const started = await new Promise<Started>((resolve, reject) => {
    child.once('message', (message) => resolve(message as Started))
    child.once('error', reject)
    child.once('close', () => {
      const said = readFileSync(logPath, 'utf8')
        .trim()
        .split('\n')
        .findLast((line) => /error/i.test(line))
      resolve({
        error: {
          code: 'daemon',
          message: `the daemon stopped as it started${said ? `: ${said}` : ''}`,
          hint: `${logPath} has more.`,
        },
      })
    })
  })
  if (child.connected) child.disconnect()
  child.unref()
  return started
}
