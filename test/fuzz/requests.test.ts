import fc from 'fast-check'
import { expect } from 'vitest'
import type { Failure } from '../../src/errors.ts'
import { excessIn } from '../../src/json-bounds.ts'
import { linesOf } from '../../src/lines.ts'
import { answerTo } from '../limits/raw-socket.ts'
import { Daemon, found, inStep, jsonLines, run } from '../peer/stage.ts'
import { holds, holdsWith } from './holds.ts'
import { around, valueMutations } from './mutations.ts'

const encodings = fc.constantFrom(
  (text: string) => Buffer.from(text),
  (text: string) => Buffer.from(`\ufeff${text}`),
  (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  (text: string) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
)
const texts = fc.string({ unit: fc.constantFrom('a', 'é', '語', '😀', '\n', '\n', '\r', 'ਊ'), maxLength: 30 })
const MAX_BYTES = 8

holds(
  'lines are the same in any encoding, wherever a pipe cuts them',
  fc.tuple(texts, encodings, fc.integer({ min: 1, max: 9 })),
  async ([text, encode, step]) => {
    async function* chunks() {
      for (let at = 0, bytes = encode(text); at < bytes.length; at += step)
        yield bytes.subarray(at, at + step)
    }
    const read: (string | undefined)[] = []
    for await (const lines of linesOf(chunks(), MAX_BYTES))
      read.push(...lines.map((line) => line?.toString()))
    const lines = text === '' ? [] : text.replace(/\n$/, '').split('\n')
    expect(read).toEqual(lines.map((line) => (Buffer.byteLength(line) > MAX_BYTES ? undefined : line)))
  },
)

const depthOf = (value: unknown): number =>
  typeof value === 'object' && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0

holds(
  'the depth of JSON is told without parsing it, whatever its strings hold',
  fc.jsonValue({ stringUnit: fc.constantFrom('[', '}', '"', '\\', ',') }),
  (value) => {
    expect(excessIn(JSON.stringify(value), 2) !== undefined).toBe(depthOf(value) > 2)
  },
)

/** None of them names a file or an address, or waits. */
const operations = fc.constantFrom(
  { op: 'post', body: 'hello @ann' },
  {
    op: 'announce',
    ref: 'job',
    body: 'do it',
    verdictBy: ['ann'],
    lease: '5m',
    priority: 1,
    escalateAfter: '1h',
  },
  { op: 'announce', ref: 'later', body: 'do it', dependsOn: ['job'] },
  { op: 'claim', ref: 'job', lease: 60_000 },
  { op: 'deliver', ref: 'job', artifact: 'the work' },
  { op: 'reject', ref: 'job', reason: 'not yet' },
  { op: 'release', ref: 'job', force: true },
  { op: 'decide.ask', question: 'which?', by: 'ann', option: ['a', 'b'], deadline: '2h' },
  { op: 'fs.lock', path: 'docs/a.md', lease: '1m' },
  { op: 'fs.unlock', path: 'docs/a.md' },
)

function linesAround(valid: fc.Arbitrary<object>): fc.Arbitrary<string> {
  const changed = fc
    .tuple(valid, valueMutations)
    .map(([value, mutation]) => JSON.stringify(mutation.applyTo(value)))
  return fc
    .oneof(changed, around(valid.map((value) => JSON.stringify(value))))
    .map((line) => line.replaceAll('\n', ' '))
}

async function daemon() {
  const ann = await found(new Daemon('ann'))
  let since: string | undefined
  /** The entries that are new since the last look, but for the daemon's own signals. */
  const written = async () => {
    await inStep(ann)
    const lines = await ann.log({ since })
    since = lines.at(-1)?.cursor ?? since
    return lines.filter(({ performative }) => performative !== 'signal').map(({ entry }) => entry)
  }
  await written()
  return { ann, written }
}

interface Result {
  readonly line: number
  readonly entry?: string
  readonly error?: Failure
}

holdsWith(
  'batch answers each line that is not blank, and writes just what it says that it wrote',
  fc.array(linesAround(operations), { minLength: 100, maxLength: 200 }),
  async () => {
    const { ann, written } = await daemon()
    return async (lines) => {
      const { out, err } = await run(ann.args('batch'), { input: lines.join('\n') })
      const results = jsonLines<Result>(out)
      expect(err).toBe('')
      expect(results.map(({ line }) => line)).toEqual(
        lines.flatMap((line, at) => (line.trim() ? [at + 1] : [])),
      )
      expect(
        results.filter(({ error }) => error?.code === 'internal').map(({ line }) => lines[line - 1]),
      ).toEqual([])
      expect(await written()).toEqual(results.flatMap(({ entry, error }) => entry ?? error?.entry ?? []))
    }
  },
  2,
)

const reads = fc.constantFrom(
  { op: 'tasks', limit: 5 },
  { op: 'show', ref: 'job' },
  { op: 'log', last: 3 },
  { op: 'fs.ls', path: 'docs' },
)
const requests = fc.oneof(operations, reads).map(({ op, ...input }) => ({ id: 7, op, input }))

holdsWith(
  'the daemon answers every request line, and a refusal writes nothing that it does not name',
  linesAround(requests).filter((line) => line.trim() !== ''),
  async () => {
    const { ann, written } = await daemon()
    const pid = await ann.pid()
    return async (line) => {
      const reply = await answerTo(ann.home, `${line}\n`)
      expect(reply).toBeDefined()
      const entries = await written()
      if (reply && 'error' in reply) {
        expect(reply.error).not.toMatchObject({ code: 'internal' })
        expect(entries).toEqual(reply.error.entry ? [reply.error.entry] : [])
      }
      expect(await ann.pid()).toBe(pid)
    }
  },
  100,
)
