import { createInterface } from 'node:readline'
import { Writable } from 'node:stream'
import { MeshError } from '../../src/errors.ts'
import { linesOf } from '../../src/lines.ts'

const MAX_PASSPHRASE_BYTES = 4096

/** The first line of standard input, without the marks that editors and shells put around it. */
async function piped(): Promise<string> {
  for await (const lines of linesOf(process.stdin, MAX_PASSPHRASE_BYTES)) {
    if (lines.length === 0) continue
    const [line] = lines
    if (line !== undefined) return line.toString().replace(/\r$/, '')
    throw new MeshError(
      'too_large',
      'the first line of standard input is too long for a passphrase',
      'Check what is piped in.',
    )
  }
  throw new MeshError(
    'usage',
    'standard input is empty',
    'Pipe the passphrase in, or leave out --passphrase-stdin.',
  )
}

/** A line for each prompt, typed unseen. Prompts go to standard error, so that standard output stays the result. */
async function typed(prompts: readonly string[]): Promise<string[]> {
  const unseen = new Writable({ write: (_chunk, _encoding, done) => done() })
  const terminal = createInterface({ input: process.stdin, output: unseen, terminal: true, historySize: 0 })
  const lines: AsyncIterator<string> = terminal[Symbol.asyncIterator]()
  const answers: string[] = []
  try {
    for (const prompt of prompts) {
      process.stderr.write(prompt)
      const line = await lines.next()
      process.stderr.write('\n')
      if (line.done) throw new MeshError('usage', 'no passphrase was given', 'Nothing was changed.')
      answers.push(line.value)
    }
    return answers
  } finally {
    terminal.close()
  }
}

/** `prompts` after the first ask for it again. */
export async function readPassphrase(isPiped: boolean, ...prompts: string[]): Promise<string> {
  if (isPiped) return piped()
  if (!process.stdin.isTTY) {
    throw new MeshError(
      'usage',
      "this needs the person's passphrase, and there is no terminal to ask on",
      'The person runs it in a terminal, or gives --passphrase-stdin. An agent can only advise: mesh plan recommend',
    )
  }
  const [passphrase = '', ...again] = await typed(prompts)
  if (again.every((other) => other === passphrase)) return passphrase
  throw new MeshError('bad_input', 'the two passphrases differ', 'Nothing was changed. Try again.')
}
