import { existsSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, onTestFinished, test, vi } from 'vitest'
import { install, serviceFor, uninstall } from '../../peer/daemon/install.ts'
import { built, Daemon, refusal, run, scratch } from './stage.ts'

const AWKWARD = `50% <of> "Ann's" & $HOME \\ é`

/** A user's folder, with stand-ins for the system's tools that note their arguments, and start the daemon when told to. */
function user(failingAt = 'nothing') {
  const folder = scratch()
  const [bin, calls] = [join(folder, 'bin'), join(folder, 'calls')]
  const ann = new Daemon('ann', join(folder, AWKWARD))
  const script = `#!/bin/sh
echo "$*" >> "$HOME/calls"
case " $* " in
  *" ${failingAt} "*) echo "Failed to connect to bus" >&2; exit 1 ;;
  *" start "* | *" bootstrap "*) exec "$NODE" "$MESHL" start ;;
  *" stop "* | *" bootout "*) exec "$NODE" "$MESHL" stop ;;
esac
`
  mkdirSync(bin)
  for (const tool of ['systemctl', 'launchctl']) writeFileSync(join(bin, tool), script, { mode: 0o755 })
  const env = {
    HOME: folder,
    XDG_CONFIG_HOME: '',
    PATH: bin,
    NODE: process.execPath,
    MESHL: built('meshl.js'),
    MESH_HOME: ann.home,
  }
  for (const [name, value] of Object.entries(env)) vi.stubEnv(name, value)
  onTestFinished(() => void vi.unstubAllEnvs())
  const job = {
    home: ann.home,
    command: ['/opt/my node', 'run', ann.home],
    environment: { MESH_SILENCE: '5m' },
  }
  return { folder, ann, job, calls: () => readFileSync(calls, 'utf8').trim().split('\n') }
}

test('install hands a running home over to the service, and uninstall undoes it', async () => {
  const { folder, ann } = user()
  const before = await ann.pid()
  const installed = JSON.parse((await ann.meshl('install', '--json')).out) as { file: string; pid: number }
  expect(installed).toMatchObject({ ok: true, installed: true, running: true })
  expect(installed.pid).not.toBe(before)
  expect(installed.file.startsWith(folder)).toBe(true)
  expect(readFileSync(installed.file, 'utf8')).toContain(built('meshl.js'))

  const other = await run([built('meshl.js'), 'uninstall', '--home', join(folder, 'other')])
  expect(other.out).toContain('not installed')
  expect((await ann.meshl('uninstall')).out).toMatch(/is not running.*\nRemoved/)
  expect(readdirSync(dirname(installed.file))).toEqual([])
})

test("a unit holds a path's quotes, percent and dollar signs as they are", async () => {
  const { folder, ann, job, calls } = user()
  const service = serviceFor(job, 'linux')
  await (await install(service, ann.home))?.close()
  const lines = readFileSync(service.file, 'utf8').split('\n')
  expect(lines).toContain(
    String.raw`ExecStart=:/bin/sh "-c" "exec \"$@\"" "meshl" "/opt/my node" "run" "${folder}/50%% <of> \"Ann's\" & $HOME \\ é"`,
  )
  expect(lines).toContain('Environment="MESH_SILENCE=5m"')
  const [name] = readdirSync(join(folder, '.config/systemd/user'))
  uninstall(service)
  expect(calls()).toEqual(
    ['daemon-reload', ...['enable', 'stop', 'start', 'disable', 'stop'].map((verb) => `${verb} ${name}`)].map(
      (call) => `--user ${call}`,
    ),
  )
})

test("an agent holds a path's XML characters as text", async () => {
  const { folder, ann, job, calls } = user()
  const service = serviceFor(job, 'darwin')
  await (await install(service, ann.home))?.close()
  expect(dirname(service.file)).toBe(join(folder, 'Library/LaunchAgents'))
  expect(readFileSync(service.file, 'utf8')).toContain(
    `<string>run</string><string>${folder}/50% &#60;of&#62; "Ann's" &#38; $HOME \\ é</string></array>`,
  )
  expect(calls().at(-1)).toBe(`bootstrap gui/${process.getuid?.()} ${service.file}`)
  expect([uninstall(service), await ann.isListening(), uninstall(service)]).toEqual([true, false, false])
})

test('an install that the system refuses says why, leaves no file and stops no daemon', async () => {
  const { folder, ann, job } = user('daemon-reload')
  const service = serviceFor(job, 'linux')
  const pid = await ann.pid()
  await expect(install(service, ann.home)).rejects.toThrow(/daemon-reload` failed: Failed to connect to bus/)
  vi.stubEnv('PATH', folder)
  expect(await refusal(install(service, ann.home))).toBe('cannot_install')
  expect([existsSync(service.file), await ann.pid()]).toEqual([false, pid])
  expect(() => serviceFor({ ...job, command: ['a\n[Service]'] })).toThrow(/control character/)
})
