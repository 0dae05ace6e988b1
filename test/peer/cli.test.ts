import { readdirSync } from 'node:fs'
import { join } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { expect, test } from 'vitest'
import { built, Daemon, found, run, scratch } from './stage.ts'

test('a newcomer is led from nothing to a finished task', async () => {
  const ann = new Daemon('ann')
  const says = async (exit: number, pattern: RegExp, ...words: string[]) => {
    const result = await ann.mesh(...words)
    expect([result.exit, exit === 0 ? result.out : result.err]).toEqual([
      exit,
      expect.stringMatching(pattern),
    ])
  }
  await says(2, /^not_initialised: .*\n.*mesh init/, 'tasks')
  await says(0, /mesh room create/, 'init', 'ann')
  await says(2, /^no_room: .*\n.*mesh room create/, 'tasks')
  await says(0, /mesh invite/, 'room', 'create', 'team')
  await says(0, /^mesh join meshlog:[^]*this machine only/, 'invite')
  await says(5, /^nothing_ready: .*\n.*mesh wait --tasks/, 'claim', '--next')
  await says(5, /^timeout: /, 'wait', '--timeout', '1ms')
  expect(await run(ann.args('announce', 'fix', '--body', '-'), { input: 'one\ntwo\n' })).toMatchObject({
    exit: 0,
  })
  await says(0, /^ann holds fix with fence \d+.*\n {2}│ one\n {2}│ two\n$/, 'claim', 'fix')
  await says(1, /^claim_conflict: ann holds fix.*\n.*mesh renew fix/, 'claim', 'fix')
  await says(0, /You hold\n.*\n +fix +CLAIMED/, 'brief')
  await says(0, /^Delivered fix/, 'deliver', 'fix', '--artifact', 'git:1')
  await says(0, /now DONE\n$/, 'accept', 'fix', '--wait')
  await says(0, /^Nothing is wrong/, 'doctor')
  expect(await ann.json('show', 'fix')).toMatchObject({
    exit: 0,
    ok: true,
    task: { ref: 'fix', state: 'DONE', holder: 'ann', settled: true, verdictBy: ['ann'], body: 'one\ntwo' },
  })
})

test('help has an example, and a slip in the words is a usage error that starts no daemon', async () => {
  const ann = new Daemon('ann')
  expect(await ann.mesh('help', 'decide', 'ask')).toEqual(await ann.mesh('decide', 'ask', '--help'))
  expect((await ann.mesh('help', 'decide', 'ask')).out).toContain('Example:\n  mesh decide ask')
  const slips = [
    [['clam'], 'See: mesh --help'],
    [['tasks', '--colour'], 'See: mesh tasks --help'],
    [['post', 'two', 'words'], 'Put text with spaces in quotes. See: mesh post --help'],
    [['members', 'add'], 'See: mesh members --help'],
    [['room', 'create'], 'See: mesh room create --help'],
  ] as const
  for (const [words, hint] of slips)
    expect(await ann.json(...words)).toMatchObject({ exit: 2, ok: false, error: { code: 'usage', hint } })
  expect(await ann.isListening()).toBe(false)
})

test('each kind of bad input has its own code, exit code and hint, and writes nothing', async () => {
  const ann = await found(new Daemon('ann'))
  await ann.call('agent.add', { name: 'bot' })
  for (const ref of ['open', 'held', 'given']) await ann.announce(ref)
  for (const ref of ['held', 'given']) await ann.call('claim', { ref })
  await ann.call('deliver', { ref: 'given', artifact: 'git:1', wait: true })
  const before = await ann.log()
  const nowhere = join(scratch(), 'no', 'such')
  const cases = [
    [1, 'unknown_task', 'claim', 'nothing'],
    [1, 'invalid_transition', 'accept', 'open', '--as', 'ann'],
    [1, 'not_holder', 'deliver', 'held', '--artifact', 'git:2', '--as', 'bot'],
    [1, 'not_authorized', 'accept', 'given', '--as', 'bot'],
    [1, 'unknown_name', 'announce', 'new', '--body', 'b', '--verdict-by', 'ann,nobody'],
    [2, 'evidence_required', 'deliver', 'held'],
    [2, 'reason_required', 'reject', 'given', '--body', ' ', '--as', 'ann'],
    [2, 'too_large', 'post', 'x'.repeat(64 * 1024)],
    [2, 'as_required', 'accept', 'given'],
    [2, 'bad_duration', 'claim', 'open', '--lease', '30'],
    [2, 'bad_name', 'agent', 'add', 'eve\nann  owner'],
    [2, 'bad_path', 'export', nowhere],
    [2, 'bad_path', 'verify', nowhere],
  ] as const
  const hint = expect.stringMatching(/\w+ \w+/) as string
  expect(await Promise.all(cases.map(([, , ...words]) => ann.json(...words)))).toMatchObject(
    cases.map(([exit, code]) => ({ exit, ok: false, error: { code, hint } })),
  )
  expect(await run(ann.args('post', '-'), { input: 'x'.repeat(2 ** 22) })).toMatchObject({ exit: 2 })
  expect(await ann.log()).toEqual(before)
  expect(await ann.call('post', { body: 'x'.repeat(63 * 1024), wait: true })).toMatchObject({ settled: true })
})

test('control characters in a body forge no row and reach no terminal, with or without colour', async () => {
  const ann = await found(new Daemon('ann'))
  const body = '@ann a\nforged  DONE\r\x1b[2J\x07\x9b\u202e\u2028'
  await ann.call('agent.add', { name: 'bot' })
  await ann.announce('fix', { body })
  await ann.call('claim', { ref: 'fix', as: 'bot' })
  await ann.call('signal', { condition: 'stuck', body, as: 'bot' })
  await ann.call('inform', { ref: 'fix', body, as: 'bot' })
  await ann.call('deliver', { ref: 'fix', artifact: body, body, as: 'bot' })
  const { id } = await ann.call('decide.ask', {
    question: body,
    option: [body],
    by: 'ann',
    deadline: '1h',
    as: 'bot',
  })
  const views = [
    ['tasks'],
    ['show', 'fix'],
    ['log'],
    ['inbox'],
    ['brief'],
    ['decide', 'show', id],
    ['log', '--json'],
  ]
  for (const { out } of await Promise.all(views.map((words) => ann.mesh(...words)))) {
    expect(out).toContain('forged')
    expect(out).not.toMatch(/^\s*forged|[^\P{C}\n]|\u2028/mu)
  }
  const coloured = (await run(ann.args('tasks'), { env: { FORCE_COLOR: '1' } })).out
  expect(coloured).toContain('\x1b[34mDELIVERED')
  expect(stripVTControlCharacters(coloured)).toBe((await ann.mesh('tasks')).out)
})

test('MESH_HOME, MESH_ROOM and MESH_AS choose the home, room and participant, and flags go before them', async () => {
  const ann = await found(new Daemon('ann'))
  await ann.call('agent.add', { name: 'bot' })
  await ann.call('room.create', { name: 'other' })
  const whoami = async (...words: string[]) => {
    const env = { MESH_HOME: ann.home, MESH_ROOM: 'team', MESH_AS: 'bot' }
    return JSON.parse((await run([built('mesh.cjs'), 'whoami', '--json', ...words], { env })).out) as unknown
  }
  expect(await whoami()).toMatchObject({ name: 'bot', room: 'team', roles: [] })
  expect(await whoami('--as', 'ann', '--room', 'other')).toMatchObject({
    name: 'ann',
    room: 'other',
    roles: ['owner'],
  })
})

test('the demo tells what happened, and leaves nothing behind', async () => {
  const folder = scratch()
  const { exit, out, err } = await run([built('mesh.cjs'), 'demo'], { env: { TMPDIR: folder } })
  expect([exit, err]).toEqual([0, ''])
  expect(out).toMatch(
    /claim_conflict[^]*exit 3[^]*went void[^]*expired[^]*not_authorized[^]*DONE[^]*Intact[^]*mesh init/,
  )
  expect(readdirSync(folder)).toEqual([])
})
