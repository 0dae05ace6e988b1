import { format, resolveConfig } from 'prettier'
import { expect, test } from 'vitest'
import { HANDWRITTEN } from '../../peer/cli/handwritten.ts'
import { commandOf, GROUPS } from '../../src/api/operations.ts'
import { EVERYWHERE, isTypable, ON_WRITES, spelling, type Fields, type Spec } from '../../src/api/spec.ts'
import { exitCodeOf } from '../../src/errors.ts'

const PAGE = 'docs/commands.md'

function fieldTable(fields: Fields): string[] {
  const rows = Object.entries(fields)
    .filter(([, field]) => isTypable(field))
    .map(([name, field]) => {
      const takes = field.choices?.join(', ') ?? (field.type === 'flag' ? '' : field.type)
      return `| \`${spelling(name, field)}\` | ${takes} | ${field.required ? 'Required: ' : ''}${field.help} |`
    })
  return rows.length === 0 ? [] : ['| Input | Takes | Meaning |', '| --- | --- | --- |', ...rows, '']
}

function section([operation, spec]: [string, Omit<Spec, 'output'>]): string[] {
  const { help, example, input, writes, contends, signsOff, errors, aliases, forPrograms, tool } = spec
  const notes = [
    forPrograms && 'For [programs](library.md) only.',
    tool && 'Also an [MCP tool](agents.md#tools).',
    writes && 'A write.',
    contends && 'Waits to settle while a majority is in reach.',
    signsOff && 'Needs `--as` in a home with several participants.',
    aliases && `Also spelt \`${aliases.map(commandOf).join('`, `')}\`.`,
    errors && `Errors: ${errors.map((code) => `\`${code}\` (${exitCodeOf(code)})`).join(', ')}.`,
  ]
  const fence = '```'
  const usage = [`${fence}sh`, example, fence, '']
  return [
    `### ${commandOf(operation)}`,
    '',
    `${help}.`,
    '',
    ...usage,
    ...fieldTable(input),
    notes.filter(Boolean).join(' '),
    '',
  ]
}

/** `npm run docs` writes the page anew. */
test('the command reference is what the specs say', async () => {
  const page = [
    '# Commands',
    '',
    '<!-- Made from src/api/specs by `npm run docs`. -->',
    '',
    '[Using meshlog](guide.md) explains the output, the exit codes (in brackets below) and the daemon.',
    '`mesh demo` and `mesh demo plan` need no home, and `mesh-relay` is under [The network](network.md#running-a-relay).',
    'Every other command takes `--home`, `--json`, `--help` and these:',
    '',
    ...fieldTable(EVERYWHERE),
    'Every write also takes these, and can be a line of `mesh batch`:',
    '',
    ...fieldTable(ON_WRITES),
    ...Object.entries(GROUPS).flatMap(([group, specs]) => [
      `## ${group}`,
      '',
      ...Object.entries(specs).flatMap(section),
      ...Object.entries(HANDWRITTEN)
        .filter(([, command]) => command.group === group)
        .flatMap(section),
    ]),
  ]
  const formatted = await format(page.join('\n'), { ...(await resolveConfig(PAGE)), filepath: PAGE })
  await expect(formatted).toMatchFileSnapshot(`../../${PAGE}`)
})
