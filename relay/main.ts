import manifest from '../package.json' with { type: 'json' }
import { bareProgram, declare, runProgram } from '../peer/cli/commands.ts'
import { print, printLines } from '../peer/cli/terminal.ts'
import { checkField } from '../src/api/input.ts'
import type { CheckedFields, Fields } from '../src/api/spec.ts'
import { inWords } from '../src/duration.ts'
import { MeshError } from '../src/errors.ts'
import { DAY_MS } from '../src/limits.ts'
import { TOKEN } from '../src/net/relay-address.ts'
import { DEFAULT_LIMITS, mailbox } from './mailbox.ts'
import { DEFAULT_MAX_PEERS, startRelay } from './relay.ts'
import { rendezvous } from './rendezvous.ts'

const EXAMPLE =
  'mesh-relay --listen 0.0.0.0:4790 --announce relay.example.org:4790 --data /var/lib/mesh-relay'

const MIB = 2 ** 20

const FIELDS = {
  listen: {
    type: 'paths',
    required: true,
    placeholder: 'address',
    help: 'HOST:PORT or a multiaddr; each port takes TCP, WebSocket and GET /health',
  },
  announce: {
    type: 'paths',
    placeholder: 'address',
    help: 'where peers reach it, if not where it listens: HOST:PORT, wss://HOST or a multiaddr',
  },
  data: { type: 'path', required: true, placeholder: 'dir', help: 'its folder, with its identity' },
  token: { type: 'word', help: 'serve only peers whose address for it has this token (MESH_RELAY_TOKEN)' },
  maxPeers: {
    type: 'integer',
    range: [1, 100_000],
    help: `how many peers may be connected (default: ${DEFAULT_MAX_PEERS})`,
  },
  mailboxMib: {
    type: 'integer',
    range: [4, 2 ** 20],
    help: `the most mail of one room (default: ${DEFAULT_LIMITS.boxBytes / MIB})`,
  },
  mailboxTotalMib: {
    type: 'integer',
    range: [0, 2 ** 30],
    help: `the most mail of all rooms (default: ${DEFAULT_LIMITS.totalBytes / MIB})`,
  },
  retention: {
    type: 'duration',
    range: [1, 3650 * DAY_MS],
    help: `how long a room's mail is kept after a member's last visit (default: ${inWords(DEFAULT_LIMITS.retentionMs)})`,
  },
} as const satisfies Fields

type Settings = CheckedFields<typeof FIELDS>

function settingsIn(typed: Record<string, unknown>): Settings {
  const given: typeof typed = { token: process.env.MESH_RELAY_TOKEN, ...typed }
  const checked = Object.entries<Fields[string]>(FIELDS).map(([name, field]) => [
    name,
    checkField(name, field, given[name], EXAMPLE),
  ])
  const settings = Object.fromEntries(checked) as Settings
  if (settings.token === undefined || TOKEN.test(settings.token)) return settings
  throw new MeshError(
    'bad_input',
    'a token is 8 to 128 letters, digits, dashes and underscores',
    'Make one with: openssl rand -hex 16',
  )
}

const log = (line: string) => void print(`${new Date().toISOString()} ${line}\n`)

const program = bareProgram(
  'mesh-relay',
  'Joins peers that cannot dial each other. It has no say in their rooms, and can read nothing of them.',
  manifest.version,
).addHelpText('after', `\nExample:\n  ${EXAMPLE}`)
const typed = declare(program, FIELDS)

program.action(async () => {
  const settings = settingsIn(typed())
  const limits = {
    boxBytes: (settings.mailboxMib ?? DEFAULT_LIMITS.boxBytes / MIB) * MIB,
    totalBytes: (settings.mailboxTotalMib ?? DEFAULT_LIMITS.totalBytes / MIB) * MIB,
    retentionMs: settings.retention ?? DEFAULT_LIMITS.retentionMs,
  }
  const relay = await startRelay({
    ...settings,
    log,
    services: [mailbox(limits), rendezvous],
  })
  for (const signal of ['SIGINT', 'SIGTERM'])
    process.once(signal, () => void relay.close().then(() => process.exit(0)))
  // Whoever waited for the line below may stop reading, which is no reason to stop relaying.
  process.stdout.removeAllListeners('error').on('error', () => undefined)
  await printLines(relay.addresses.map((address) => `mesh net relay add ${address}`))
})

await runProgram(program)
