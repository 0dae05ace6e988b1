import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import {
  Daemon,
  eventually,
  found,
  gather,
  inStep,
  numbered,
  pause,
  Peer,
  refusal,
  resume,
  scratch,
} from '../peer/stage.ts'
import { allEnd, isRunning, pidsIn, worker } from './workers.ts'

/** Starts a child of its own, notes both pids in $PIDS, and stays. Told to stop, it claims success. */
const LINGER = 'trap "wait; exit 0" TERM; sleep 600 & echo $$ $! > "$PIDS"; wait'
const IN_OWN_GROUP = `"$NODE" -p 'child_process.spawn("sleep", ["600"], { detached: true }).pid' > "$PIDS-apart"`

test('a command gets its task as data, and what it prints and leaves is delivered', async () => {
  const ann = await found(new Daemon('ann'))
  const folder = scratch()
  const body = `$(touch ${folder}/run); \`touch ${folder}/run\` "\x1b[2J" é`
  await ann.announce('a/b#1', { body })
  const script =
    'tee /dev/stderr < /dev/stdin; mkdir "$MESH_OUT/in"; echo "$MESH_TASK $MESH_FENCE $MESH_AS" > "$MESH_OUT/in/env"'
  const { exit, reports, err } = await worker(ann, script, ['--once']).ended
  expect({ exit, reports }).toMatchObject({
    exit: 0,
    reports: [{ task: 'a/b#1', outcome: 'delivered', settled: true }],
  })
  expect(err).toContain('"\\u001b[2J" é')
  const task = await ann.task('a/b#1')
  expect(task).toMatchObject({ state: 'DELIVERED', delivery: { body: `${body}\n` } })
  await ann.call('fetch', { ref: 'a/b#1', into: folder })
  expect(readdirSync(folder)).toEqual(['in'])
  expect(readFileSync(join(folder, 'in/env'), 'utf8')).toBe(`a/b#1 ${task.fence} ann\n`)
})

test('long or binary output becomes a file, a failure is released once with its reason, and leftovers are ended', async () => {
  const ann = await found(new Daemon('ann'))
  const folder = scratch()
  const jobs = {
    fails: 'echo "no such build" >&2; exit 3',
    killed: 'kill -9 $$',
    link: 'ln -s /dev/null "$MESH_OUT/link"',
    long: 'head -c 3000000 /dev/zero | tr "\\0" x; echo mine > "$MESH_OUT/stdout"',
    binary: 'printf "\\377\\376"',
    silent: `sleep 600 & echo $! > ${folder}/pids`,
  }
  for (const [ref, body] of Object.entries(jobs)) await ann.announce(ref, { body })
  const { exit, reports } = await worker(ann, 'sh', ['--timeout', '0s']).ended
  expect(exit).toBe(0)
  expect(reports.map(({ task, outcome, reason }) => [task, outcome, reason])).toEqual([
    ['fails', 'released', 'the command exited with 3: no such build'],
    ['killed', 'released', expect.stringMatching(/SIGKILL|137/)],
    ['link', 'released', expect.stringContaining('symbolic link')],
    ['long', 'delivered', undefined],
    ['binary', 'delivered', undefined],
    ['silent', 'delivered', undefined],
  ])
  expect((await ann.task('fails')).history.at(-1)).toMatchObject({
    performative: 'release',
    body: reports[0]?.reason,
  })
  await ann.call('fetch', { ref: 'long', into: join(folder, 'long') })
  expect(statSync(join(folder, 'long/stdout-2')).size).toBe(3_000_000)
  expect(readFileSync(join(folder, 'long/stdout'), 'utf8')).toBe('mine\n')
  await ann.call('fetch', { ref: 'binary', into: folder })
  expect([...readFileSync(join(folder, 'stdout'))]).toEqual([255, 254])
  await allEnd(await pidsIn(join(folder, 'pids')))

  // A command that cannot start would fail every task, so the worker gives up at the first.
  expect(await ann.mesh('work', '--', join(folder, 'absent'))).toMatchObject({
    exit: 2,
    err: expect.stringContaining('ENOENT') as string,
  })
  expect((await ann.call('tasks', { ready: true })).tasks).toHaveLength(3)
  expect(await ann.findings()).toEqual([])
})

test('a lease is renewed through a restart of the daemon, and a cancelled task stops its command', async () => {
  const ann = await found(new Daemon('ann'))
  const PIDS = join(scratch(), 'pids')
  await ann.announce('long', { lease: '1h' })
  const { ended } = worker(ann, LINGER.replace('sleep 600', IN_OWN_GROUP), ['--once', '--lease', '3s'], {
    PIDS,
    NODE: process.execPath,
  })
  const pids = [...(await pidsIn(PIDS)), ...(await pidsIn(`${PIDS}-apart`))]
  const { leaseEnds, fence } = await ann.task('long')
  await ann.kill()
  await eventually(async () => expect((await ann.task('long')).leaseEnds).not.toBe(leaseEnds))
  expect(await ann.task('long')).toMatchObject({ state: 'CLAIMED', fence })
  expect(await Promise.all(pids.map(isRunning))).toEqual([true, true, true])
  await ann.call('cancel', { ref: 'long' })
  expect(await ended).toMatchObject({
    exit: 1,
    reports: [{ outcome: 'lost', reason: 'the claim has ended: long is CANCELLED' }],
  })
  await allEnd(pids)
})

test('a signal releases the task, and not even SIGKILL leaves the command running', async () => {
  const ann = await found(new Daemon('ann'))
  await ann.announce('long')
  for (const [signal, state] of [
    ['SIGINT', 'ANNOUNCED'],
    ['SIGKILL', 'CLAIMED'],
  ] as const) {
    const [PIDS, TMPDIR] = [join(scratch(), 'pids'), scratch()]
    const { stop } = worker(ann, LINGER, [], { PIDS, TMPDIR })
    const pids = await pidsIn(PIDS)
    expect((await stop(signal)).exit).toBe(signal)
    await allEnd(pids)
    expect((await ann.task('long')).state).toBe(state)
    await eventually(() => expect(readdirSync(TMPDIR)).toEqual([]))
  }
})

test('without a majority a worker stops when its settled lease ends and then waits, unless it is provisional', async () => {
  const [ann, bob] = await gather(new Peer('ann'), new Daemon('bob'))
  const folder = scratch()
  const PIDS = join(folder, 'pids')
  await ann.announce('long', { lease: '1500ms' })
  const patient = worker(bob, `[ -e ${folder}/quick ] || { ${LINGER}; }`, [], { PIDS })
  const pids = await pidsIn(PIDS)
  await pause(ann)
  await allEnd(pids)
  writeFileSync(join(folder, 'quick'), '')
  await eventually(async () => expect((await bob.task('long')).state).toBe('ANNOUNCED'))

  await bob.announce('offline', { priority: 1 })
  expect(await worker(bob, `touch ${folder}/ran`, ['--once', '--timeout', '0s']).ended).toMatchObject({
    exit: 5,
  })
  expect(existsSync(join(folder, 'ran'))).toBe(false)
  const bold = await worker(bob, 'echo "[$MESH_FENCE]"', ['--once', '--provisional']).ended
  expect(bold).toMatchObject({
    exit: 0,
    reports: [{ task: 'offline', outcome: 'delivered', settled: false }],
  })
  expect((await bob.task('offline')).delivery?.body).toBe('[]\n')
  expect((await bob.task('long')).state).toBe('ANNOUNCED')

  await resume(ann)
  await eventually(async () => expect((await ann.task('long')).state).toBe('DELIVERED'))
  await inStep(ann, bob)
  expect((await patient.stop()).reports.map(({ outcome }) => outcome)).toEqual(['lost', 'delivered'])
})

test('two processes of one participant cannot act under each other’s claim', async () => {
  const ann = await found(new Peer('ann'))
  await ann.announce('fix')
  const { entry: claim } = await ann.call('claim', { ref: 'fix' })
  await ann.call('release', { ref: 'fix', force: true })
  const second = await ann.call('claim', { ref: 'fix' })
  expect(await refusal(ann.call('deliver', { ref: 'fix', artifact: 'stale', claim }))).toBe('not_holder')
  expect(await refusal(ann.call('release', { ref: 'fix', claim }))).toBe('not_holder')
  expect(await refusal(ann.call('deliver', { ref: 'fix', artifact: 'fresh', claim: second.entry }))).toBe(
    'none',
  )
})

test('a claim whose reply was lost is found again by its key', async () => {
  const ann = await found(new Peer('ann'))
  for (const ref of ['one', 'two']) await ann.announce(ref)
  const { entry } = await ann.call('jobs.claim', { key: 'k' })
  await ann.stop()
  expect(await ann.call('jobs.claim', { key: 'k' })).toMatchObject({ entry, task: { ref: 'one' } })
})

test('a long queue is worked off in order, and what is urgent still goes before the rest of it', async () => {
  const ann = await found(new Peer('ann'))
  const refs = numbered('job-', 2500)
  await ann.call('batch', { operations: refs.map((ref) => ({ op: 'announce', ref, body: ref })) })
  const taken: string[] = []
  for (let ref = ''; ref !== 'urgent'; taken.push(ref)) {
    ref = (await ann.call('jobs.claim', { except: ['job-0'] })).task.ref
    if (ref === 'job-1') await ann.announce('urgent', { priority: 1 })
  }
  expect(taken).toEqual([...refs.slice(1, taken.length), 'urgent'])
  expect(taken.length).toBeLessThan(300)
})
