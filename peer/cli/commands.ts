import { Argument, Command, CommanderError, Option } from 'commander'
import { isTypable, kebab, type Field, type Fields } from '../../src/api/spec.ts'
import { MeshError } from '../../src/errors.ts'
import { report } from './terminal.ts'

const PLACEHOLDERS: Partial<Record<Field['type'], string>> = {
  text: 'text',
  texts: 'text',
  path: 'file',
  integer: 'n',
  duration: 'duration',
  time: 'when',
}

const helpFor = ({ help, choices, type, required, argument }: Field) =>
  help +
  (choices ? ` (${choices.join(', ')})` : '') +
  (type === 'text' ? '; - reads standard input' : '') +
  (required && !argument ? ' (required)' : '')

const isRepeated = ({ type }: Field) => type === 'words' || type === 'texts'

function optionFor(name: string, field: Field): Option {
  const value =
    field.type === 'flag'
      ? ''
      : ` <${field.placeholder ?? PLACEHOLDERS[field.type] ?? kebab(name)}${field.type === 'paths' ? '...' : ''}>`
  const option = new Option(
    `${field.short ? `-${field.short}, ` : ''}--${kebab(name)}${value}`,
    helpFor(field),
  )
  // To commander, --no-vote would be the negation of a --vote.
  option.negate = false
  return isRepeated(field) ? option.argParser((item, items?: string[]) => [...(items ?? []), item]) : option
}

/** Gives a command its arguments and flags. Returns how to read their values once it has been parsed. */
export function declare(command: Command, fields: Fields): () => Record<string, unknown> {
  const positional = Object.entries(fields).filter(([, { argument }]) => argument)
  for (const [name, field] of positional) {
    const label = (field.placeholder ?? kebab(name)) + (isRepeated(field) || field.spaced ? '...' : '')
    command.addArgument(new Argument(field.required ? `<${label}>` : `[${label}]`, helpFor(field)))
  }
  for (const [name, field] of Object.entries(fields))
    if (!field.argument && isTypable(field)) command.addOption(optionFor(name, field))
  return () => ({
    ...command.opts(),
    ...Object.fromEntries(
      positional.map(([name, { spaced }], at) => {
        const value: unknown = command.processedArgs[at]
        return [name, spaced ? (value as string[]).join(' ') : value]
      }),
    ),
  })
}

export function bareProgram(name: string, description: string, version: string): Command {
  return new Command(name)
    .description(description)
    .version(version)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
}

/** One that acts on a home. */
export const newProgram = (name: string, description: string, version: string): Command =>
  bareProgram(name, description, version)
    .option('--home <dir>', 'the home folder (MESH_HOME; default: ~/.meshlog)')
    .option('--json', 'print JSON')

/** Parses the arguments, runs the command, and turns any failure into its message and exit code. */
export async function runProgram(program: Command): Promise<void> {
  // A reader that has had enough, such as `head`, is no failure.
  process.stdout.on('error', () => process.exit())
  try {
    await program.parseAsync()
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return
    const isJson = program.opts().json === true || process.argv.includes('--json')
    process.exitCode = await report(
      error instanceof CommanderError ? usageError(program, error) : MeshError.from(error),
      isJson,
    )
  }
}

/** The command, and those below it that the first of `words` name. */
export function commandsAlong(command: Command, [word, ...rest]: readonly string[]): Command[] {
  const named = command.commands.find((sub) => sub.name() === word)
  return [command, ...(named ? commandsAlong(named, rest) : [])]
}

function usageError(program: Command, { code, message }: CommanderError): MeshError {
  const path = commandsAlong(program, program.args)
  const fault =
    code === 'commander.help' ? 'a command is missing' : message.replace(/^error: /, '').replaceAll('\n', ' ')
  const isFamily = path.at(-1)?.commands.length !== 0
  const quoting = code === 'commander.excessArguments' && !isFamily ? 'Put text with spaces in quotes. ' : ''
  return new MeshError(
    'usage',
    fault,
    `${quoting}See: ${path.map((command) => command.name()).join(' ')} --help`,
  )
}
