import { execFile } from 'node:child_process'
import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { promisify } from 'node:util'
import { expect } from 'vitest'
import { built, inStep, scratch, type Daemon } from '../peer/stage.ts'

const SAMPLE_CODE = 'K7Q2ZP'
const PATCH = '-a b\n+a+b\n'

/** The README's blocks that are typed by someone, cut at each comment that says who. */
const turns = [
  ...readFileSync(built('../README.md'), 'utf8').matchAll(/^# (ann|bob)\n((?:mesh .*\n)+)/gm),
].map(([, name = '', lines = '']) => ({ name, lines: lines.trim().split('\n') }))

interface Manner<P> {
  readonly leftOut?: RegExp
  /** The words that run a command on this person's machine. */
  readonly on?: (person: P) => string[]
}

/** Types each line into its person's shell, and checks what came of it all. */
export async function playReadme<P extends Daemon>(
  people: [P, P],
  { leftOut, on }: Manner<P>,
): Promise<void> {
  const [ann, bob] = people
  const folder = scratch()
  for (const name of ['bin', 'ann', 'bob']) mkdirSync(join(folder, name))
  symlinkSync(built('mesh.cjs'), join(folder, 'bin/mesh'))
  writeFileSync(join(folder, 'bob/fix.patch'), PATCH)
  const PATH = [join(folder, 'bin'), dirname(process.execPath), process.env.PATH].join(delimiter)

  let said = ''
  for (const [index, { name, lines }] of turns.entries()) {
    const person = name === 'ann' ? ann : bob
    const options = { cwd: join(folder, name), env: { ...process.env, PATH, MESH_HOME: person.home } }
    for (const line of lines.filter((one) => !leftOut?.test(one))) {
      const typed = line.replace(SAMPLE_CODE, /^mesh join (\w{6})$/m.exec(said)?.[1] ?? '')
      said += (await promisify(execFile)('env', [...(on?.(person) ?? []), 'sh', '-c', typed], options)).stdout
    }
    // People are slower to take their turn than peers are to sync.
    if (index > 0) await inStep(...people)
  }

  expect(await ann.task('fix-login')).toMatchObject({ state: 'DONE', holder: 'bob' })
  expect(readFileSync(join(folder, 'ann/fix.patch'), 'utf8')).toBe(PATCH)
  expect(await ann.task('count')).toMatchObject({ state: 'DELIVERED', holder: 'counter' })
  expect(readFileSync(join(folder, 'ann/.mcp.json'), 'utf8')).toContain('ann-claude')
  expect(said).toMatch(/http:\/\/127\.0\.0\.1:\d+\/#/)
}

export const linesPlayed = turns.flatMap(({ lines }) => lines)
