import { appendFileSync, fstatSync, openSync, statSync, truncateSync } from 'node:fs'
import { join } from 'node:path'
import manifest from '../../package.json' with { type: 'json' }
import { dispatch } from '../../src/api/dispatch.ts'
import { LocalPeer } from '../../src/api/local-peer.ts'
import { isOperation } from '../../src/api/operations.ts'
import type { DaemonStatus } from '../../src/api/socket.ts'
import { MeshError } from '../../src/errors.ts'
import { SECOND_MS } from '../../src/limits.ts'
import { IN_HOME } from '../../src/store/paths.ts'
import { Doors } from '../web/doors.ts'
import { serve } from './server.ts'

const MAX_LOG_BYTES = 8 * 2 ** 20
/** Nothing acknowledged depends on a clean stop, so one that hangs is cut short. */
const STOP_MS = 5 * SECOND_MS

function logTo(path: string): (line: string) => void {
  return (line) => {
    const stamped = `${new Date().toISOString()} ${line}\n`
    if (process.stderr.isTTY) process.stderr.write(stamped)
    try {
      if ((statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES) truncateSync(path)
      appendFileSync(path, stamped)
    } catch {
      // A full disk must not turn a report into a second failure.
    }
  }
}

/**
 * Once a home is deleted or moved, nobody can reach its daemon to stop it. It exits without the usual last writes,
 * since another home may be at that path by now.
 */
function exitWithFolder(path: string): void {
  // Held open, so that no new folder can get its inode.
  const { ino } = fstatSync(openSync(path, 'r'))
  setInterval(() => statSync(path, { throwIfNoEntry: false })?.ino === ino || process.exit(), SECOND_MS)
}

/** Runs a home's peer and its local API. Resolves once it is listening; the process then lives until it is stopped. */
export async function runDaemon(home: string, silenceMs?: number): Promise<void> {
  process.umask(0o077)
  const log = logTo(join(home, IN_HOME.log))
  const status: DaemonStatus = {
    pid: process.pid,
    home,
    version: manifest.version,
    started: new Date().toISOString(),
  }
  let isStopping = false

  const stop = (reason: string) => {
    if (isStopping) return
    isStopping = true
    log(`stopping: ${reason}`)
    stopListening()
    const exit = () => process.exit()
    setTimeout(exit, STOP_MS)
    // One more turn lets the replies to calls that were cut short go out.
    void doors
      .close()
      .finally(() => peer.close())
      .finally(() => setImmediate(exit))
  }

  const peer = await LocalPeer.open(home, { silenceMs, log })
  const doors = new Doors(peer)
  const stopListening = await serve(home, async (op, input, options) => {
    if (isOperation(op)) return dispatch(peer, op, input, options).finally(() => doors.changes.nudge())
    if (op === 'daemon.stop') stop('asked to')
    else if (op !== 'daemon.status')
      throw new MeshError(
        'usage',
        `the daemon (version ${status.version}) has no operation ${op}`,
        'After an upgrade, stop it with: meshl stop',
      )
    return status
  })
  exitWithFolder(join(home, IN_HOME.lock))
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop(signal))
  log(`started: version ${status.version}, pid ${status.pid}`)
}
