import { format, resolveConfig } from 'prettier'
import { expect, test } from 'vitest'
import { commandOf, GROUPS, specOf, type Operation } from '../../src/api/operations.ts'
import { EVERYWHERE, ON_WRITES, spelling, type Fields } from '../../src/api/spec.ts'
import { exitCodeOf } from '../../src/errors.ts'

const PAGE = 'docs/commands.md'

function fieldTable(fields: Fields): string[] {
  const rows = Object.entries(fields)
    .filter(([, { type }]) => type !== 'objects')
    .map(([name, field]) => {
      const takes = field.choices?.join(', ') ?? (field.type === 'flag' ? '' : field.type)
      return `| \`${spelling(name, field)}\` | ${takes} | ${field.required ? 'Required: ' : ''}${field.help} |`
    })
  return rows.length === 0 ? [] : ['| Input | Takes | Meaning |', '| --- | --- | --- |', ...rows, '']
}

function section(operation: Operation): string[] {
  const { help, example, input, writes, contends, signsOff, errors, aliases } = specOf(operation)
  const notes = [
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
    'Every command takes `--home`, `--json`, `--help` and these:',
    '',
    ...fieldTable(EVERYWHERE),
    'Every write also takes these, and can be a line of `mesh batch`:',
    '',
    ...fieldTable(ON_WRITES),
    ...Object.entries(GROUPS).flatMap(([group, specs]) => [
      `## ${group}`,
      '',
      ...(Object.keys(specs) as Operation[]).flatMap(section),
    ]),
  ]
  const formatted = await format(page.join('\n'), { ...(await resolveConfig(PAGE)), filepath: PAGE })
  await expect(formatted).toMatchFileSnapshot(`../../${PAGE}`)
})
