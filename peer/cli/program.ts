import type { Command } from 'commander'
import manifest from '../../package.json' with { type: 'json' }
import { GROUPS, specOf, specs, type Operation } from '../../src/api/operations.ts'
import { EVERYWHERE, ON_WRITES } from '../../src/api/spec.ts'
import { commandsAlong, declare, newProgram } from './commands.ts'
import { run, runEdit, type Globals } from './run.ts'

/** Words that only gather commands. */
const FAMILIES: Record<string, string> = {
  decide: 'Ask and answer questions',
  room: 'Found, list, choose, leave and recover rooms',
  agent: 'Add participants to this peer',
  key: 'Rotate your key, and keep the next one safe',
  net: 'Pause, resume, listen and dial',
  fs: 'Share, edit and lock files, and grant access to them',
}

const HELP = ['help', '--help', '-h']

const START = `
To start:
  mesh demo                 watch three peers work, in a few seconds
  mesh init <your name>     then: mesh room create <name>, mesh invite

Exit codes: 0 done, 1 refused by the room's rules, 2 bad usage or input,
3 recorded but not settled, 4 could not run, 5 nothing there.`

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
    .option('--provisional', 'exit 0 instead of 3 when a claim or --wait is not settled (MESH_PROVISIONAL=1)')
    .addHelpText('after', START)

  // Declaring every command takes longer than most take to run, so only help and mistakes pay for that.
  const isTyped = (name: string) => name.split('.').every((word) => words.includes(word))
  const needsAll = words.some((word) => HELP.includes(word)) || !Object.keys(specs).some(isTyped)
  const isWanted = (name: string) => needsAll || words.includes(name.replace(/\..*/, ''))

  for (const [group, members] of Object.entries(GROUPS)) {
    for (const operation of Object.keys(members) as Operation[]) {
      const { help, example, input, writes, forPrograms, aliases = [] } = specOf(operation)
      if (forPrograms) continue
      for (const name of [operation, ...aliases].filter(isWanted)) {
        const command = commandAt(program, name, group)
          .description(help)
          .addHelpText('after', `\nExample:\n  ${example}`)
        const typed = declare(command, writes ? { ...input, ...ON_WRITES } : input)
        command.action(async () => {
          process.exitCode = await run(operation, typed(), program.opts<Globals>())
        })
      }
    }
  }

  const edit = commandAt(program, 'fs.edit', 'Files')
    .description('Edit a text file in your $EDITOR; each save merges with what others type')
    .addHelpText('after', '\nExample:\n  mesh fs edit docs/notes.md')
  edit
    .argument('<path>', 'a file of the room, which need not exist yet')
    .action((path: string) => runEdit(path, program.opts<Globals>()))

  const demo = commandAt(program, 'demo', 'Other')
    .description('Watch three real peers race, split, heal and finish a task')
    .addHelpText('after', '\nExample:\n  mesh demo')
  demo
    .addArgument(demo.createArgument('[story]', 'which demo').choices(['tasks']))
    .action(async () => (await import('./demo.ts')).runDemo())
  // Commander's own help command reads only one word.
  commandAt(program, 'help', 'Other')
    .description('Show the help of a command')
    .argument('[command...]', 'its words')
    .action((words: string[]) => commandsAlong(program, words).at(-1)?.outputHelp())
  return program
}
