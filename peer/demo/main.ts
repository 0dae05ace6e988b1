import { createInterface } from 'node:readline'
import { cyan, printLines } from '../cli/terminal.ts'
import { playDinner, type Audience, type Verdict } from './dinner.ts'

const PROMPT = `  ${cyan('you>')} `

/** Without a terminal, the person does all that there is to see. */
const SCRIPT: readonly Verdict[] = [
  { act: 'decline', version: 1 },
  { act: 'decline', version: 2 },
  { act: 'approve', version: 1 },
  { act: 'approve', version: 2 },
]

function scripted(): Audience['ask'] {
  const verdicts = [...SCRIPT]
  return async () => {
    const verdict = verdicts.shift()
    if (verdict) await printLines([`${PROMPT}${verdict.act} ${verdict.version}`])
    return verdict
  }
}

/** Reads `approve`, `d` or `decline 2`. */
export function verdictIn(line: string, presentVersion: number): Verdict | undefined {
  const [, word, version = presentVersion] =
    /^(a|approve|d|decline)\s*([1-9]\d?)?$/.exec(line.trim().toLowerCase()) ?? []
  return word ? { act: word.startsWith('a') ? 'approve' : 'decline', version: Number(version) } : undefined
}

export async function runPlanDemo(): Promise<void> {
  if (!process.stdin.isTTY || !process.stdout.isTTY) return playDinner({ tell: printLines, ask: scripted() })
  const terminal = createInterface({ input: process.stdin, output: process.stdout, prompt: PROMPT })
  const lines: AsyncIterator<string> = terminal[Symbol.asyncIterator]()
  const ask = async (version: number) => {
    for (;;) {
      await printLines([`  Type "approve ${version}", "decline ${version}" or "quit".`])
      terminal.prompt()
      const line = await lines.next()
      if (line.done || /^\s*(q|quit|exit)\s*$/i.test(line.value)) return undefined
      const verdict = verdictIn(line.value, version)
      if (verdict) return verdict
    }
  }
  await playDinner({ tell: printLines, ask }).finally(() => terminal.close())
}
