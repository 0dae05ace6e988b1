import type { Command } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { GROUPS, specOf, specs, type Operation } from '../../src/api/operations.ts'
import { EVERYWHERE, ON_WRITES, type Spec } from '../../src/api/spec.ts'
import { apart } from './agent-commands.ts'
import { commandsAlong, declare, newProgram } from './commands.ts'
import { HANDWRITTEN, type Handwritten } from './handwritten.ts'
import { run, type Globals } from './run.ts'

/** Words that only gather commands. */
const FAMILIES: Record<string, string> = {
  decide: 'Ask and answer questions',
  room: 'Found, list, choose, leave and recover rooms',
  agent: 'Add participants to this peer',
  key: 'Rotate your key, and keep the next one safe',
  net: 'Reach peers on the local network, through relays or at an address',
  relay: 'Add and remove relays',
  plan: 'Fix a time with 2 to 8 people, without anyone learning who was busy',
  person: 'Make the key with which you, and not your agent, approve a time',
  fs: 'Share, edit and lock files, and grant access to them',
}

const HELP = ['help', '--help', '-h']

const START = `
To start:
  mesh demo                 watch three peers work, in a few seconds
  mesh demo plan            fix a dinner with four sample people
  mesh init <your name>     then: mesh room create <name>, mesh invite

Exit codes: 0 done, 1 refused by the room's rules, 2 bad usage or input,
3 recorded but not settled, 4 could not run, 5 nothing there.`

const planDemo = apart(async () => (await import('../demo/main.ts')).runPlanDemo)

/** The command at a dotted name, made along with its family if it is not there yet. */
function commandAt(program: Command, name: string, group: string): Command {
  return name.split('.').reduce((parent, word) => {
    const known = parent.commands.find((command) => command.name() === word)
    const made = known ?? parent.command(word).description(FAMILIES[word] ?? '')
    return !known && parent === program ? made.helpGroup(`${group}:`) : made
  }, program)
}

/** `mesh`, with a command for each operation. */
export function meshProgram(words: readonly string[]): Command {
  const program = newProgram(
    'mesh',
    'Coordinate agents and people on a signed log, with no server.',
    manifest.version,
  )
  declare(program, EVERYWHERE)
  program
    .option(
      '--provisional',
      'exit 0 instead of 3 when a claim or --wait is not settled; work without a majority (MESH_PROVISIONAL=1)',
    )
    .addHelpText('after', START)

  // Declaring every command takes longer than most take to run, so only help and mistakes pay for that.
  const isTyped = (name: string) => name.split('.').every((word) => words.includes(word))
  const needsAll =
    words.some((word) => HELP.includes(word)) || !Object.keys({ ...specs, ...HANDWRITTEN }).some(isTyped)
  const isWanted = (name: string) => needsAll || words.includes(name.replace(/\..*/, ''))

  function add(
    name: string,
    group: string,
    { help, example, input }: Pick<Spec, 'help' | 'example' | 'input'>,
    act: Handwritten['run'],
  ): void {
    const command = commandAt(program, name, group)
      .description(help)
      .addHelpText('after', `\nExample:\n  ${example}`)
    const typed = declare(command, input)
    command.action(async () => {
      process.exitCode = (await act(typed(), program.opts<Globals>())) ?? 0
    })
  }

  for (const [group, members] of Object.entries(GROUPS)) {
    for (const operation of Object.keys(members) as Operation[]) {
      const spec = specOf(operation)
      if (spec.forPrograms) continue
      for (const name of [operation, ...(spec.aliases ?? [])].filter(isWanted)) {
        const input = spec.writes ? { ...spec.input, ...ON_WRITES } : spec.input
        add(name, group, { ...spec, input }, (typed, globals) => run(operation, typed, globals))
      }
    }
  }
  for (const [name, handwritten] of Object.entries(HANDWRITTEN)) {
    if (isWanted(name))
      add(name, handwritten.group, handwritten, (typed, globals) => handwritten.run(typed, globals))
  }

  const demo = commandAt(program, 'demo', 'Other')
    .description('Watch three real peers finish a task, or take part in a sample plan')
    .addHelpText('after', '\nExample:\n  mesh demo plan')
  demo
    .addArgument(demo.createArgument('[story]', 'which demo').choices(['tasks', 'plan']))
    .action(async (story?: string) => {
      if (story === 'plan') await planDemo({}, {})
      else await (await import('./demo.ts')).runDemo()
    })
  // Commander's own help command reads only one word.
  commandAt(program, 'help', 'Other')
    .description('Show the help of a command')
    .argument('[command...]', 'its words')
    .action((words: string[]) => commandsAlong(program, words).at(-1)?.outputHelp())
  return program
}
