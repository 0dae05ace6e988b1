import { fileURLToPath } from 'node:url'
import manifest from '../../package.json' with { type: 'json' }
import { SocketClient } from '../../src/api/client.ts'
import { connectOrLaunch, type Started } from '../../src/api/launch.ts'
import type { DaemonStatus } from '../../src/api/socket.ts'
import { parseDuration } from '../../src/duration.ts'
import { MeshError } from '../../src/errors.ts'
import { homeFolder } from '../../src/store/paths.ts'
import { newProgram, runProgram } from '../cli/commands.ts'
import { jsonLine, print, printLines, relative, safe } from '../cli/terminal.ts'
import { runDaemon } from './daemon.ts'
import { install, serviceFor, uninstall } from './install.ts'

const program = newProgram(
  'meshl',
  "The daemon that runs a home's peer. `mesh` starts it when it is needed.",
  manifest.version,
)
program.addHelpText('after', '\nExample:\n  meshl status --json')

const home = () => homeFolder(program.opts<{ home?: string }>().home)

const self = fileURLToPath(import.meta.url)

/** `done` is what the command did besides, as JSON and for people. */
function tell(status: DaemonStatus | undefined, done?: { fields: object; lines: string[] }): Promise<void> {
  if (program.opts().json)
    return print(
      jsonLine({
        ok: true,
        running: status !== undefined,
        pid: null,
        home: home(),
        ...status,
        ...done?.fields,
      }),
    )
  const state = status
    ? `is running for ${safe(home())}: pid ${status.pid}, version ${status.version}, started ${relative(status.started)}`
    : `is not running for ${safe(home())}`
  return printLines([`meshl ${state}`, ...(done?.lines.map(safe) ?? [])])
}

async function statusOf(client: SocketClient | undefined): Promise<DaemonStatus | undefined> {
  const status = await client?.daemonStatus()
  await client?.close()
  return status
}

const tellParent = (started: Started) =>
  new Promise((resolve) => {
    if (process.send) process.send(started, resolve)
    else resolve(null)
  })

function silenceMs(): number | undefined {
  const typed = process.env.MESH_SILENCE
  const parsed = typed ? parseDuration(typed) : undefined
  if (typed && !parsed)
    throw new MeshError(
      'bad_duration',
      `MESH_SILENCE must be a duration, not ${typed}`,
      'For example: MESH_SILENCE=15m',
    )
  return parsed
}

function service() {
  const environment: Record<string, string> = silenceMs() ? { MESH_SILENCE: `${silenceMs()}ms` } : {}
  return serviceFor({ home: home(), command: [process.execPath, self, 'run', '--home', home()], environment })
}

program
  .command('run')
  .description('Run in the foreground. MESH_SILENCE sets how long a participant may be silent (default: 15m)')
  .action(async () => {
    try {
      await runDaemon(home(), silenceMs())
    } catch (error) {
      // A parent reports the failure itself; losing the race for the lock is not worth a line in the log.
      if (!process.send) throw error
      await tellParent({ error: MeshError.from(error).toJSON() })
      process.exit(4)
    }
    await tellParent({ ready: true })
  })

program
  .command('start')
  .description('Start in the background, unless it runs already')
  .action(async () => tell(await statusOf(await connectOrLaunch(home(), self))))

program
  .command('stop')
  .description('Stop, and return once it has')
  .action(async () => {
    const client = await SocketClient.connect(home())
    await client?.stopDaemon()
    await (client && !program.opts().json
      ? printLines([`meshl has stopped for ${safe(home())}`])
      : tell(undefined))
  })

program
  .command('status')
  .description('Say whether it runs, and under which pid')
  .action(async () => tell(await statusOf(await SocketClient.connect(home()))))

program
  .command('install')
  .description('Run now and at each login, as a systemd user unit or a launchd agent')
  .action(async () => {
    const wanted = service()
    const status = await statusOf(await install(wanted, home()))
    const lines = [
      `It starts at login, by ${wanted.file}`,
      status
        ? 'Install it again after moving or upgrading Node. Undo this with: meshl uninstall'
        : 'It was asked to start now, and has not answered yet. If it stays down, `meshl run` shows why.',
    ]
    await tell(status, { fields: { installed: true, file: wanted.file }, lines })
  })

program
  .command('uninstall')
  .description('Stop and remove the service that `install` made; the home stays as it is')
  .action(async () => {
    const unwanted = service()
    const line = uninstall(unwanted) ? `Removed ${unwanted.file}` : 'It was not installed for this home.'
    const fields = { installed: false, file: unwanted.file }
    await tell(await statusOf(await SocketClient.connect(home())), { fields, lines: [line] })
  })

await runProgram(program)
