import { homedir } from 'node:os'
import { join } from 'node:path'
import { sha256 } from '../../src/log/crypto.ts'
import { IN_HOME } from '../../src/store/paths.ts'

export interface Job {
  readonly home: string
  readonly command: readonly string[]
  readonly environment: Readonly<Record<string, string>>
}

/** How the system runs one home's daemon at login. It restarts one that fails, but not one that was stopped. */
export interface Service {
  readonly file: string
  readonly text: string
  readonly tool: string
  /** The tool's arguments for each step. */
  readonly enable: readonly string[][]
  readonly start: string[]
  readonly stop: string[]
  readonly disable: readonly string[][]
}

/** Each home has a service of its own. */
const nameFor = (home: string) => `meshl-${sha256(home).slice(0, 8)}`

/** systemd.syntax(7) for the quotes, and systemd.unit(5) for the specifiers. */
const unitWord = (word: string) => `"${word.replace(/["\\]/g, '\\$&').replaceAll('%', '%%')}"`

export function systemdUnit({ home, command, environment }: Job): Service {
  const name = `${nameFor(home)}.service`
  // systemd refuses a program with a quote in its path, but not such an argument. The colon leaves a $ as it is.
  const words = ['-c', 'exec "$@"', 'meshl', ...command].map(unitWord)
  const lines = [
    '[Unit]',
    'Description=meshlog peer',
    '',
    '[Service]',
    `ExecStart=:/bin/sh ${words.join(' ')}`,
    ...Object.entries(environment).map(([key, value]) => `Environment=${unitWord(`${key}=${value}`)}`),
    'SyslogIdentifier=meshl',
    'Restart=on-failure',
    'RestartSec=1',
    '',
    '[Install]',
    'WantedBy=default.target',
  ]
  return {
    file: join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'systemd', 'user', name),
    text: `${lines.join('\n')}\n`,
    tool: 'systemctl',
    enable: [
      ['--user', 'daemon-reload'],
      ['--user', 'enable', name],
    ],
    start: ['--user', 'start', name],
    stop: ['--user', 'stop', name],
    disable: [['--user', 'disable', name]],
  }
}

const xmlString = (text: string) =>
  `<string>${text.replace(/[&<>]/g, (mark) => `&#${mark.charCodeAt(0)};`)}</string>`

export function launchdAgent({ home, command, environment }: Job): Service {
  const label = `meshlog.${nameFor(home)}`
  const domain = `gui/${process.getuid?.()}`
  const file = join(homedir(), 'Library', 'LaunchAgents', `${label}.plist`)
  const variables = Object.entries(environment).map(([key, value]) => `<key>${key}</key>${xmlString(value)}`)
  const text = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key>${xmlString(label)}
  <key>ProgramArguments</key><array>${command.map(xmlString).join('')}</array>
  <key>EnvironmentVariables</key><dict>${variables.join('')}</dict>
  <key>StandardErrorPath</key>${xmlString(join(home, IN_HOME.log))}
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
</dict>
</plist>
`
  return {
    file,
    text,
    tool: 'launchctl',
    enable: [['enable', `${domain}/${label}`]],
    start: ['bootstrap', domain, file],
    stop: ['bootout', `${domain}/${label}`],
    disable: [],
  }
}
