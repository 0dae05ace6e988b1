import { once } from 'node:events'
import { existsSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { pathToFileURL } from 'node:url'
import { expect, expectTypeOf, onTestFinished, test } from 'vitest'
import { specs } from '../../src/api/operations.ts'
import * as Library from '../../src/index.ts'
import {
  built,
  Daemon,
  eventually,
  found,
  launch,
  numbered,
  postAll,
  refusal,
  run,
  scratch,
} from '../peer/stage.ts'

/** Only the built package has a daemon to start. */
const Built = (await import(pathToFileURL(built('index.js')).href)) as typeof Library
const { connect } = Built
const { openPeer } = Library

async function opened(open: typeof connect): Promise<Library.Mesh> {
  const { home } = new Daemon('ann')
  const mesh = await open({ home })
  onTestFinished(() => mesh.close())
  await mesh.init({ name: 'ann' })
  await mesh.room.create({ name: 'team' })
  return mesh
}

test.for([
  ['connect', connect, Built.MeshError],
  ['openPeer', openPeer, Library.MeshError],
] as const)('%s gives every operation, events, and errors with codes', async ([, open, MeshError]) => {
  const mesh = await opened(open)
  for (const name of Object.keys(specs)) {
    expect(
      name.split('.').reduce<unknown>((at, word) => (at as Record<string, unknown>)[word], mesh),
    ).toBeTypeOf('function')
  }
  expect(
    Object.keys(specs).filter((name) => /^(call|with|events|stream|work|close)(\.|$)/.test(name)),
  ).toEqual([])

  await mesh.agent.add({ name: 'bot' })
  const bot = mesh.with({ as: 'bot' })
  await mesh.call('announce', { ref: 'fix', body: 'Fix it' })
  const { task } = await bot.claim({ next: true })
  expectTypeOf(task).toEqualTypeOf<Library.TaskView>()
  expect(task).toMatchObject({ holder: 'bot', settled: true })
  await expect(mesh.claim({ ref: 'fix' })).rejects.toSatisfy(
    (error) => error instanceof MeshError && error.code === 'claim_conflict',
  )
  // @ts-expect-error: a body is required.
  expect(await refusal(mesh.announce({ ref: 'other' }))).toBe('usage')
  // @ts-expect-error: there is no such operation.
  expect(await refusal(mesh.call('clam', {}))).toBe('usage')

  // The reader makes calls of its own while more lines are waiting.
  const bodies = numbered('post ', 1500)
  await mesh.batch({ operations: bodies.map((body) => ({ op: 'post', body })), wait: true })
  const seen: (string | undefined)[] = []
  for await (const { performative, body, settled } of mesh.events()) {
    if (performative !== 'request' || !settled) continue
    if (seen.push(body) === 1) await mesh.post({ body: 'last' })
    if (body === 'last') break
  }
  expect(seen).toEqual([...bodies, 'last'])
  expect(await refusal(mesh.stream('fs.cat', { path: 'none' }).next())).toBe('unknown_path')

  const waiting = mesh.events({ last: 0 }).next()
  await mesh.close()
  expect(await waiting).toMatchObject({ done: true })
  expect(await refusal(bot.tasks())).toBe('usage')
})

test('a client and its events outlive their daemon, but do not bring a deleted home back', async () => {
  const ann = await found(new Daemon('ann'))
  const mesh = await connect({ home: ann.home })
  onTestFinished(() => mesh.close())
  await ann.call('post', { body: 'first', wait: true })
  const seen: (string | undefined)[] = []
  for await (const { body, settled, performative } of mesh.events({ last: 2 })) {
    if (performative === 'request' && settled) seen.push(body)
    if (seen.length === 3) break
    if (body !== 'first') continue
    await ann.kill()
    await postAll(ann, ['second', 'third'])
  }
  expect(seen).toEqual(['first', 'second', 'third'])
  expect(await mesh.whoami()).toMatchObject({ name: 'ann' })

  await ann.stop()
  rmSync(ann.home, { recursive: true })
  await eventually(async () => expect(await refusal(mesh.tasks())).toBe('not_initialised'))
  expect(existsSync(ann.home)).toBe(false)
})

test('closing releases the task that a worker has in hand', async () => {
  const home = join(scratch(), 'ann')
  const mesh = await openPeer({ home })
  await mesh.init({ name: 'ann' })
  await mesh.room.create({ name: 'team' })
  await mesh.announce({ ref: 'long', body: 'Take your time' })
  const tally = await mesh.work(async ({ signal }) => {
    const stopped = once(signal, 'abort')
    queueMicrotask(() => void mesh.close())
    await stopped
    throw signal.reason
  })
  await mesh.close()
  expect(tally).toEqual({ delivered: 0, released: 1, lost: 0 })
  const again = await openPeer({ home })
  onTestFinished(() => again.close())
  expect((await again.show({ ref: 'long' })).task.state).toBe('ANNOUNCED')
})

const example = (name: string) => built(`../examples/${name}`)

test('the examples fit the published types', async () => {
  const checked = await run([built('../node_modules/typescript/bin/tsc'), '-p', example('')])
  expect(checked).toMatchObject({ exit: 0, out: '' })
})

test('the example of two peers has one winner', async () => {
  const { exit, out } = await run([example('two-peers.js')])
  expect(out.match(/holds it under fence \d+|lost: \w+|is DONE/g)).toHaveLength(3)
  expect(out.match(/holds it/g)).toHaveLength(1)
  expect(exit).toBe(0)
})

test('the example worker and reviewer finish a task between them', async () => {
  const ann = await found(new Daemon('ann'))
  await ann.call('agent.add', { name: 'counter' })
  await ann.announce('count', { body: 'one two three' })
  await ann.announce('blank', { body: '123' })
  const reviewer = launch([example('reviewer.js')], { MESH_HOME: ann.home, MESH_AS: 'ann' })
  const said = text(reviewer.stdout)
  const worker = await run([example('worker.js')], { env: { MESH_HOME: ann.home, MESH_AS: 'counter' } })
  expect(worker.out).toBe('{ delivered: 1, released: 1, lost: 0 }\n')
  await eventually(async () =>
    expect(await ann.task('count')).toMatchObject({ state: 'DONE', holder: 'counter', settled: true }),
  )
  reviewer.kill('SIGINT')
  expect(await said).toBe('count is DONE\n')
})
