import { once } from 'node:events'
import { connect } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import type { Failure } from '../../src/errors.ts'
import {
  MAX_BATCH_OPERATIONS,
  MAX_EXPLAINED_FAILURES,
  MAX_FRAME_BYTES,
  MAX_FRAME_ITEMS,
  MAX_REQUEST_BYTES,
  MAX_SEAL_ENTRIES,
} from '../../src/limits.ts'
import { encodeCbor } from '../../src/log/cbor.ts'
import { sha256 } from '../../src/log/crypto.ts'
import { hello, SYNC_PROTOCOL } from '../../src/net/mesh.ts'
import { digestOf, makeSeal } from '../../src/seal/seal.ts'
import { readSeed } from '../../src/store/keyring.ts'
import { IN_HOME } from '../../src/store/paths.ts'
import { bareNode } from '../net/callers.ts'
import { built, Daemon, eventually, found, jsonLines, launch, Peer, run } from '../peer/stage.ts'
import { answerTo } from './raw-socket.ts'

const HEAP = '--max-old-space-size=128'

/** A daemon that dies of anything that takes much memory. */
async function frugalDaemon() {
  const ann = new Daemon('ann')
  const { pid } = launch([HEAP, built('meshl.js'), '--home', ann.home, 'run'])
  // Before the signal that ends what was launched: that does not wait, and the home would go under its last writes.
  onTestFinished(() => ann.stop())
  await eventually(async () => expect(await ann.isListening()).toBe(true))
  await found(ann)
  const isUnharmed = async () => {
    expect(await ann.call('post', { body: 'still here', wait: true })).toMatchObject({ settled: true })
    expect(await ann.pid()).toBe(pid)
  }
  return { ann, isUnharmed }
}

const nested = (depth: number) => '['.repeat(depth) + ']'.repeat(depth)
const listOf = (item: string, length: number) => `[${`${item},`.repeat(length - 1)}${item}]`

test('a request past a limit is refused by name, in little memory', async () => {
  const { ann, isUnharmed } = await frugalDaemon()
  const request = (op: string, input: string) => `{"id":1,"op":"${op}","input":${input}}\n`
  const announce = (more: string) => request('announce', `{"ref":"job","body":"do it",${more}}`)
  const requests = [
    ['nested more than', request('post', `{"body":${nested(4_000_000)}}`)],
    ['values', request('batch', `{"operations":${listOf('{}', 5_000_000)}}`)],
    ['operations', request('batch', `{"operations":${listOf('0', MAX_BATCH_OPERATIONS + 1)}}`)],
    ['an entry holds', request('post', `{"body":"${'@a '.repeat(5_000_000)}"}`)],
    ['verdict-by must be at most', announce(`"verdictBy":"${'a '.repeat(8_000_000)}"`)],
    ['lease must be at most', announce(`"lease":"${'1s'.repeat(8_000_000)}"`)],
    ['must be at most 64 KiB', request('fs.ls', `{"path":"${'a/'.repeat(8_000_000)}"}`)],
    ['longer than 16 MiB', 'x'.repeat(MAX_REQUEST_BYTES + 1)],
  ] as const
  for (const [cause, line] of requests) {
    const { error } = (await answerTo(ann.home, line)) as { error: Failure }
    expect(`${error.code}: ${error.message}`).toMatch(new RegExp(`^too_large: .*${cause}`))
  }
  await isUnharmed()
})

test('a batch that fails throughout explains only so many of its failures, and still goes on', async () => {
  const ann = await found(new Peer('ann'))
  const unknown = Array<object>(MAX_EXPLAINED_FAILURES + 1).fill({ op: 'запись' })
  const { results } = await ann.call('batch', { operations: [...unknown, { op: 'post', body: 'hello' }] })
  expect(results.slice(-3)).toMatchObject([
    { error: { code: 'bad_input', hint: expect.stringContaining('The writes are') as string } },
    { error: { code: 'bad_input', hint: 'Send it in a smaller batch.' } },
    { ok: true },
  ])
})

test('a client that asks without reading is no longer read', async () => {
  const { ann, isUnharmed } = await frugalDaemon()
  await ann.announce('job', { body: 'x'.repeat(60_000) })
  const socket = connect(join(ann.home, IN_HOME.socket)).pause()
  onTestFinished(() => void socket.destroy())
  // Each answer is a hundred times its request, and all of them are several times the heap.
  for (let id = 0; id < 5000; id++)
    socket.write(`{"id":${id},"op":"show","input":{"ref":"job"}}`.padEnd(599) + '\n')
  await once(socket, 'readable')
  for (let turn = 0; turn < 50; turn++) await ann.status()
  expect(socket.writableLength).toBeGreaterThan(0)
  await isUnharmed()
})

test('batch refuses a line past a limit and goes on, and no command reads an endless stream', async () => {
  const { ann, isUnharmed } = await frugalDaemon()
  const post = '{"op":"post","body":"hello"}'
  const input = [`{"op":"post","body":${nested(100_000)}}`, 'x'.repeat(2 ** 25), post].join('\n')
  const { out } = await run([HEAP, ...ann.args('batch')], { input })
  expect(jsonLines(out)).toMatchObject([
    { error: { code: 'too_large' } },
    { error: { code: 'too_large' } },
    { ok: true },
  ])

  const endless = launch([HEAP, ...ann.args('post', '-')])
  endless.stdin.write('x'.repeat(2 ** 17))
  expect(await once(endless, 'exit')).toEqual([2, null])
  await expect(ann.call('verify', { file: '/dev/zero' })).rejects.toMatchObject({ code: 'damaged' })
  await expect(ann.call('key.rotate', { next: '/dev/zero' })).rejects.toMatchObject({ code: 'wrong_key' })
  await isUnharmed()
})

test("a member's frames that would decode to more than memory are dropped", async () => {
  const { ann, isUnharmed } = await frugalDaemon()
  const eve = new Peer('eve')
  const { room } = await eve.join(ann, { noVote: true })
  await eve.stop()
  const member = await bareNode({ seed: readSeed(join(eve.home, IN_HOME.peerKey)) })
  const channel = await member.dial(undefined, { addresses: (await ann.status()).listening }, SYNC_PROTOCOL)
  channel.greet({ room: room.id, instance: 'other' })
  await channel.greeting(hello)
  let heard = ''
  channel.listen({ onFrame: (frame) => (heard += Buffer.from(frame).toString()), onBytes() {}, onClose() {} })
  /** Returns once all that was sent before has been dealt with. */
  const answered = async (message: object, answer: string) => {
    heard = ''
    channel.send(Uint8Array.of(0), encodeCbor([message]))
    await eventually(() => expect(heard).toContain(answer))
  }
  const roundTrip = () => answered({ type: 'want', seal: 0, cursor: 0, have: [] }, 'page')

  const size = MAX_FRAME_BYTES / 2
  const bombs = [
    Buffer.alloc(size, 0x81),
    Buffer.concat([Buffer.from('9a003ffff0', 'hex'), Buffer.alloc(size, 0xa0)]),
    Buffer.from('9b001fffffffffffff', 'hex'),
  ]
  for (const [lane, bomb] of bombs.entries()) {
    for (const tag of [0, lane + 1]) channel.send(Uint8Array.of(tag), bomb)
    await roundTrip()
  }

  // A page is looked at only when it was asked for, so this claims to be ahead.
  const hash = sha256('ahead')
  const counts = { epoch: 0, seal: MAX_FRAME_ITEMS, arrivals: 0, pushed: 0, received: 0, clockMs: Date.now() }
  await answered(
    { type: 'status', ...counts, hash, heads: [], moreHeads: false, hearsYou: true, mayVote: false },
    'want',
  )
  const seal = makeSeal({
    epoch: 0,
    number: 1,
    previous: hash,
    roster: 0,
    heads: [],
    digest: digestOf([]),
    timeMs: 0,
  })
  const block = encodeCbor([
    seal.bytes,
    0,
    [],
    Array.from({ length: MAX_SEAL_ENTRIES }, () => new Uint8Array()),
  ])
  const blocks = Array.from({ length: size / block.length }, () => block)
  channel.send(
    Uint8Array.of(0),
    encodeCbor([{ type: 'page', blocks, entries: [], seal: 0, cursor: 0, more: false }]),
  )
  await roundTrip()

  channel.send(Buffer.alloc(MAX_FRAME_BYTES + 1))
  await eventually(() => expect(channel.isClosed).toBe(true))
  await isUnharmed()
})
