import type { Client, Input } from '../../src/api/operations.ts'
import type { Outcome, Receipt } from '../../src/api/results.ts'
import { MeshError } from '../../src/errors.ts'
import { MAX_ENTRY_BYTES } from '../../src/limits.ts'
import { linesOf } from '../../src/lines.ts'
import { jsonLine, print } from './terminal.ts'

/** JSON may spell a character with six. */
const MAX_LINE_LENGTH = 8 * MAX_ENTRY_BYTES

type Line = { readonly line: number } & ({ readonly operation: unknown } | { readonly error: MeshError })

function parse(text: string | undefined, line: number): Line {
  const hint = 'Each line is one object, such as {"op":"post","body":"hello"}, in UTF-8.'
  if (text === undefined)
    return { line, error: new MeshError('too_large', `line ${line} is longer than any entry`, hint) }
  try {
    return { line, operation: JSON.parse(text) as unknown }
  } catch (error) {
    return {
      line,
      error: new MeshError('bad_input', `line ${line} is not JSON: ${(error as Error).message}`, hint),
    }
  }
}

/** Runs standard input's lines as they come, and prints a result for each. A bad line does not stop the rest. */
export async function runBatch(
  client: Client,
  shared: Omit<Input<'batch'>, 'operations'>,
  onResult: (result: Outcome<Receipt>, operation: unknown) => void,
): Promise<void> {
  let number = 0
  for await (const texts of linesOf(process.stdin, MAX_LINE_LENGTH)) {
    const lines = texts.flatMap((text) => (++number, text?.trim() === '' ? [] : parse(text, number)))
    const operations = lines.flatMap((line) => ('operation' in line ? [line.operation] : []))
    const results = (await client.call('batch', { ...shared, operations })).results.values()
    const printed = lines.map((line) => {
      const result =
        'error' in line
          ? ({ ok: false, error: line.error } as const)
          : (results.next().value as Outcome<Receipt>)
      onResult(result, 'operation' in line ? line.operation : undefined)
      return jsonLine({ ...result, line: line.line })
    })
    await print(printed.join(''))
  }
}
