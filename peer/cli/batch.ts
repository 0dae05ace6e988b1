import { isUtf8 } from 'node:buffer'
import type { Client, Input } from '../../src/api/operations.ts'
import type { Outcome, Receipt } from '../../src/api/results.ts'
import { MeshError, type ErrorCode } from '../../src/errors.ts'
import { excessIn } from '../../src/json-bounds.ts'
import { MAX_BATCH_LINE_BYTES, MAX_REQUEST_DEPTH } from '../../src/limits.ts'
import { linesOf } from '../../src/lines.ts'
import { jsonLine, print } from './terminal.ts'

/** In a request, a line is inside the input and its list of operations. */
const MAX_LINE_DEPTH = MAX_REQUEST_DEPTH - 3

type Line = { readonly line: number } & ({ readonly operation: unknown } | { readonly error: MeshError })

/** Gives nothing for a blank line. */
function parse(bytes: Buffer | undefined, line: number): Line[] {
  const hint = 'Each line is one object, such as {"op":"post","body":"hello"}, in UTF-8.'
  const refused = (code: ErrorCode, fault: string) => [
    { line, error: new MeshError(code, `line ${line} ${fault}`, hint) },
  ]
  if (!bytes) return refused('too_large', 'is longer than any entry')
  if (!isUtf8(bytes) || bytes.includes(0)) return refused('not_text', 'is not UTF-8')
  // Trimming also takes the byte-order marks of files that were joined.
  const text = bytes.toString().trim()
  const excess = excessIn(text, MAX_LINE_DEPTH)
  if (excess) return refused('too_large', excess)
  try {
    return text === '' ? [] : [{ line, operation: JSON.parse(text) as unknown }]
  } catch (error) {
    return refused('bad_input', `is not JSON: ${(error as Error).message}`)
  }
}

/** Runs standard input's lines as they come, and prints a result for each. A bad line does not stop the rest. */
export async function runBatch(
  client: Client,
  shared: Omit<Input<'batch'>, 'operations'>,
  onResult: (result: Outcome<Receipt>, operation: unknown) => void,
): Promise<void> {
  let number = 0
  for await (const texts of linesOf(process.stdin, MAX_BATCH_LINE_BYTES)) {
    const lines = texts.flatMap((text) => parse(text, ++number))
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
