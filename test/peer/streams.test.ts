import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import type { LogItem } from '../../src/index.ts'
import { Daemon, eventually, found, gather, inStep, jsonLines, launch } from './stage.ts'
import { numbered, pause, Peer, postAll, resume, run } from './stage.ts'

const postsIn = (lines: LogItem[]) => lines.filter(({ performative }) => performative === 'request')

test('log -f and --since miss nothing across a reconnect, a reordering and a restart', async () => {
  const [ann, bob] = await gather(new Peer('ann'), new Daemon('bob'))
  let printed = ''
  launch(bob.args('log', '-f', '--json')).stdout.on('data', (chunk: Buffer) => (printed += chunk.toString()))
  const followed = () => postsIn(jsonLines<LogItem>(printed)).map(({ body, settled }) => [body, settled])

  await pause(bob)
  await bob.call('post', { body: 'written first' })
  await ann.call('post', { body: 'settled first', wait: true })
  await eventually(() => expect(followed()).toEqual([['written first', false]]))
  const since = (await bob.log()).at(-1)?.cursor
  await resume(bob)
  const inOrder = [
    ['settled first', true],
    ['written first', true],
  ]
  await eventually(() => expect(followed().filter(([, settled]) => settled)).toEqual(inOrder))

  await inStep(ann, bob)
  await bob.stop()
  const later = await bob.log({ since })
  expect(postsIn(later).map(({ body, settled }) => [body, settled])).toEqual(inOrder)
  expect(postsIn(await bob.log({ since: later.at(-1)?.cursor }))).toEqual([])
})

test('a slow reader gets every line, and readers that hang up or idle harm nothing', async () => {
  const ann = await found(new Daemon('ann'))
  const pid = await ann.pid()
  const bodies = numbered('x'.repeat(300), 3500)
  await postAll(ann, bodies)
  await inStep(ann)

  const reader = () => launch(ann.args('log', '--json'))
  // Unread, these pipes fill up, and so do the sockets behind them.
  const [slow, killed, closed] = [reader(), reader(), reader()]
  await Promise.all([slow, killed, closed].map(({ stdout }) => once(stdout, 'readable')))
  killed.kill('SIGKILL')
  closed.stdout.destroy()
  expect(await Promise.all([text(closed.stderr), once(closed, 'exit')])).toEqual(['', [0, null]])
  expect(await ann.call('post', { body: 'meanwhile', wait: true })).toMatchObject({ settled: true })
  const read = postsIn(jsonLines<LogItem>(await text(slow.stdout))).map(({ body }) => body)
  expect(read.slice(0, bodies.length)).toEqual(bodies)

  for (let round = 0; round < 30; round++) {
    await ann.call('log', { follow: true, last: 0 }, { signal: AbortSignal.abort() })
    await expect(ann.call('wait', { timeout: 1 })).rejects.toMatchObject({ code: 'timeout' })
  }
  expect(await ann.pid()).toBe(pid)
  expect(readFileSync(join(ann.home, 'meshl.log'), 'utf8')).not.toMatch(/warning|error/i)
})

test('batch takes a byte order mark, CRLF and blank lines, keeps order, and goes on after a bad line', async () => {
  const ann = await found(new Daemon('ann'))
  const lines = [
    '\ufeff{"op":"announce","ref":"fix","body":"é","verdict-by":"owner"}',
    '',
    '{"op":"claim","ref":"fix"}',
    '{"op":"post"',
    '   ',
    '{"op":"claim","ref":"fix"}',
    '{"op":"status"}',
    '{"op":"post","body":"a","colour":"red"}',
    'null',
    `{"op":"post","body":"${'x'.repeat(600_000)}"}`,
    '{"op":"deliver","ref":"fix","artifact":"git:1"}',
    '{"op":"accept","ref":"fix"}',
  ]
  const { exit, out } = await run(ann.args('batch', '--wait'), { input: lines.join('\r\n') })
  const results = jsonLines<{ line: number; settled?: boolean; error?: { code: string } }>(out)
  expect(results.map(({ line, settled, error }) => [line, error?.code ?? settled])).toEqual([
    [1, true],
    [3, true],
    [4, 'bad_input'],
    [6, 'claim_conflict'],
    [7, 'bad_input'],
    [8, 'bad_input'],
    [9, 'bad_input'],
    [10, 'too_large'],
    [11, true],
    [12, true],
  ])
  expect(exit).toBe(2)
  expect(await ann.task('fix')).toMatchObject({ state: 'DONE', body: 'é' })

  const bodies = numbered('post', 3000)
  const input = bodies.map((body) => `${JSON.stringify({ op: 'post', body })}\n`).join('')
  expect(await run(ann.args('batch'), { input })).toMatchObject({ exit: 0 })
  expect(await ann.posts()).toEqual(bodies)
})

test('batch --wait exits 3 when its entries cannot settle, and a claim in it may be released at once', async () => {
  const [ann, bob] = await gather(new Peer('ann'), new Daemon('bob'))
  await ann.announce('fix')
  await inStep(ann, bob)
  const input = '{"op":"claim","ref":"fix"}\n{"op":"release","ref":"fix"}\n'
  const released = await run(bob.args('batch', '--wait'), { input })
  expect(jsonLines(released.out)).toMatchObject([{ ok: true }, { ok: true }])
  await ann.stop()
  const { exit, out } = await run(bob.args('batch', '--wait', '--timeout', '50ms'), {
    input: '{"op":"post","body":"a"}',
  })
  expect([exit, ...jsonLines(out)]).toMatchObject([3, { ok: true, settled: false }])
})
