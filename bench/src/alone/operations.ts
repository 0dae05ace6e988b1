import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import type { Input, Operation } from 'meshlog'
import { payloadAt } from '../payloads.ts'
import { formatFigure } from '../report/figures.ts'
import { runAll } from '../systems/meshlog/bulk.ts'
import type { Daemon, Daemons } from './daemons.ts'
import { announcement, writeHistory } from './history.ts'
import { mediansMs, type Row } from './timing.ts'
import { pageOf, toolsOf } from './ways.ts'

const TURNS = 7

interface Turn {
  /** A name that no other turn or way has, the same for each operation. */
  readonly name: string
  readonly folder: string
  readonly question: string
}

/** Positional fields, then the flags. In this order each finds its task, file or question in the right state. */
type Step = [Operation, (turn: Turn) => [object, object?], ...('page' | 'no command')[]]

const none = (): [object] => [{}]
const onTask = ({ name }: Turn): [object] => [{ ref: name }]
const onFile = ({ name }: Turn): [object] => [{ path: `new/${name}.txt` }]

const STEPS: Step[] = [
  ...(['brief', 'tasks', 'escalations', 'decide.list', 'status', 'doctor'] as const).map((op): Step => [
    op,
    none,
  ]),
  ...(['whoami', 'voters', 'room.list', 'fs.status', 'fs.grants'] as const).map((op): Step => [op, none]),
  ['inbox', none, 'page'],
  ['members', none, 'page'],
  ['page.board', none, 'page', 'no command'],
  ['page.needs', none, 'page', 'no command'],
  ['log', () => [{}, { last: 50 }], 'page'],
  ['announce', ({ name }) => [{ ref: name }, { body: 'Something to do' }], 'page'],
  ['claim', onTask, 'page'],
  ['renew', onTask, 'page'],
  ['inform', ({ name }) => [{ ref: name }, { body: 'Halfway' }], 'page'],
  ['release', onTask, 'page'],
  ['claim', onTask, 'page'],
  ['deliver', ({ name }) => [{ ref: name }, { artifact: 'git:1' }], 'page'],
  ['show', onTask, 'page'],
  ['accept', onTask, 'page'],
  ['post', ({ name }) => [{ body: `Finished ${name}` }], 'page'],
  ['decide.ask', ({ name }) => [{ question: name }, { by: 'owner', deadline: '2h' }]],
  ['decide.show', ({ question }) => [{ id: question }]],
  ['decide.answer', ({ question }) => [{ id: question }, { resolution: 'yes' }], 'page'],
  ['fs.put', ({ name, folder }) => [{ local: join(folder, 'note.txt') }, { to: `new/${name}.txt` }]],
  ['fs.ls', () => [{ path: 'tree/7' }]],
  ['page.files', () => [{ path: 'tree' }], 'page', 'no command'],
  ['fs.cat', onFile, 'page'],
  ['fs.log', onFile, 'page'],
  ['fs.diff', onFile, 'page'],
  ['fs.get', ({ name, folder }) => [{ path: `new/${name}.txt` }, { into: join(folder, 'got') }]],
  ['fs.lock', onFile],
  ['fs.unlock', onFile],
  ['fs.rm', onFile],
]

/** At scale 1: 10,000 entries, 1,000 finished and 200 open tasks, 1,000 files, 20 open questions and an unread inbox. */
async function roomAt(daemons: Daemons, scale: number) {
  const [daemon] = await daemons.room(1)
  const { client } = daemon
  await writeHistory(client, 10_000 * scale, 1000 * scale)
  const folder = `${daemon.home}-work`
  for (let file = 0; file < 1000 * scale; file++) {
    const inner = join(folder, 'tree', String(Math.floor(file / 20)))
    mkdirSync(inner, { recursive: true })
    writeFileSync(join(inner, `${file}.txt`), payloadAt(file))
  }
  writeFileSync(join(folder, 'note.txt'), payloadAt(0))
  await client.call('fs.put', { local: join(folder, 'tree'), to: 'tree' })
  const many = (count: number, make: (at: number) => object) =>
    Array.from({ length: count }, (_, at) => make(at))
  await runAll(client, [
    ...many(200 * scale - 100, (at) => announcement(`more-${at}`, at)),
    ...many(20 * scale, (at) => ({ op: 'decide.ask', question: payloadAt(at), by: 'owner', deadline: '1d' })),
  ])
  return { daemon, folder, tools: await toolsOf(daemon, folder), page: await pageOf(daemon) }
}

const flagsOf = (flags: object) =>
  Object.entries(flags).flatMap(([flag, value]) => [`--${flag}`, String(value)])

const onLibrary = ({ client }: Daemon, operation: Operation, input: object) =>
  client.call(operation, input as Input<Operation>)

/** Each command that is run again and again in a room, through each way in that has it. */
export async function* operations(daemons: Daemons): AsyncGenerator<Row> {
  const rooms = [await roomAt(daemons, 1), await roomAt(daemons, 10)]
  const questions = new Map<string, string>()
  for (const [operation, inputOf, ...marks] of STEPS) {
    const tool = operation.replace('.', '_')
    const figures: string[] = []
    for (const way of ['command', 'library', 'MCP', 'page'] as const) {
      const lacks = {
        command: marks.includes('no command'),
        library: false,
        MCP: !rooms[0]?.tools.has(tool),
        page: !marks.includes('page'),
      }[way]
      const works = rooms.map(({ daemon, folder, tools, page }, size) => async (turn: number) => {
        const name = `new-${way}-${size}-${turn}`.toLowerCase()
        const [words, flags = {}] = inputOf({ name, folder, question: questions.get(name) ?? '' })
        const input = { ...words, ...flags }
        // A way that lacks the operation still needs its effect for the steps that follow.
        if (lacks || way === 'library') await onLibrary(daemon, operation, input)
        else if (way === 'command')
          daemon.mesh(...operation.split('.'), ...Object.values(words).map(String), ...flagsOf(flags))
        else await (way === 'MCP' ? tools.call(tool, input) : page.call(operation, input))
      })
      const timesMs = await mediansMs(TURNS, works)
      if (!lacks) figures.push(`${way} ${timesMs.map(formatFigure).join(' and ')}`)
    }
    for (const { daemon } of operation === 'decide.ask' ? rooms : []) {
      for (const { question, id } of (await daemon.client.call('decide.list', {})).questions)
        questions.set(question, id)
    }
    yield [`\`${operation.replace('.', ' ')}\`, a usual room and ten times that, ms`, figures.join(', ')]
  }
  for (const { tools, page } of rooms) await tools.close().finally(page.close)
}
