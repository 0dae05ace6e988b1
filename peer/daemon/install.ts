import { spawnSync } from 'node:child_process'
import { existsSync, mkdirSync, rmSync } from 'node:fs'
import { dirname } from 'node:path'
import { setTimeout as delay } from 'node:timers/promises'
import { SocketClient } from '../../src/api/client.ts'
import { MeshError } from '../../src/errors.ts'
import { SECOND_MS } from '../../src/limits.ts'
import { replaceFile } from '../../src/store/files.ts'
import { makeHomeFolder } from '../../src/store/paths.ts'
import { launchdAgent, systemdUnit, type Job, type Service } from './services.ts'

const TOOL_MS = 30 * SECOND_MS
const START_MS = 5 * SECOND_MS
const KNOCK_MS = SECOND_MS / 20

export function serviceFor(job: Job, platform = process.platform): Service {
  const unfit = [...job.command, ...Object.values(job.environment)].find((word) => /\p{Cc}/u.test(word))
  if (unfit !== undefined)
    throw new MeshError(
      'bad_path',
      `${unfit} has a control character, which a service cannot hold`,
      'Rename it, and try again.',
    )
  return platform === 'darwin' ? launchdAgent(job) : systemdUnit(job)
}

/** Gives what went wrong, if anything did. */
function attempt({ tool }: Service, words: readonly string[]): string | undefined {
  const { error, status, stderr } = spawnSync(tool, words, { encoding: 'utf8', timeout: TOOL_MS })
  if ((error as NodeJS.ErrnoException | undefined)?.code === 'ENOENT') return `${tool} is not on the PATH`
  if (status === 0) return undefined
  return `\`${tool} ${words.join(' ')}\` failed: ${error?.message ?? (stderr.trim() || `exit ${status}`)}`
}

function insist(service: Service, steps: readonly string[][], hint: string): void {
  for (const words of steps) {
    const fault = attempt(service, words)
    if (fault) throw new MeshError('cannot_install', fault, hint)
  }
}

/** Hands the home over to the service. Gives a client of its daemon, unless that is slow to start. */
export async function install(service: Service, home: string): Promise<SocketClient | undefined> {
  const hint =
    'Run it in a login session of your own, without sudo. Without systemd or launchd, have your system run: meshl run'
  const isNew = !existsSync(service.file)
  makeHomeFolder(home)
  mkdirSync(dirname(service.file), { recursive: true })
  replaceFile(service.file, service.text)
  try {
    insist(service, service.enable, hint)
    // The service's daemon could not get the home's lock from another.
    await (await SocketClient.connect(home))?.stopDaemon()
    attempt(service, service.stop)
    insist(service, [service.start], hint)
  } catch (error) {
    if (!isNew) throw error
    for (const words of service.disable) attempt(service, words)
    rmSync(service.file)
    throw error
  }
  // A command that came before it listens would start a daemon of its own.
  for (const giveUpMs = Date.now() + START_MS; Date.now() < giveUpMs; await delay(KNOCK_MS)) {
    const client = await SocketClient.connect(home)
    if (client) return client
  }
  return undefined
}

/** Gives whether there was a service. Stopping it fails if it is not loaded, which is just as well. */
export function uninstall(service: Service): boolean {
  if (!existsSync(service.file)) return false
  insist(
    service,
    service.disable,
    `Run it in a login session of your own, without sudo, or delete ${service.file}`,
  )
  attempt(service, service.stop)
  rmSync(service.file)
  return true
}
