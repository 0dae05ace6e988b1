import { once } from 'node:events'
import { mkdirSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs'
import { connect } from 'node:net'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, test } from 'vitest'
import { built, Daemon, eventually, found, launch, numbered, Peer, run, scratch } from './stage.ts'

const logOf = ({ home }: Peer) => readFileSync(join(home, 'meshl.log'), 'utf8')

test('many commands at once start one daemon, over the socket and lock that a killed one left', async () => {
  const ann = await found(new Daemon('ann'))
  const { listening } = await eventually(async () => {
    const status = await ann.status()
    expect(status.listening).toHaveLength(1)
    return status
  })
  await ann.kill()
  expect(statSync(join(ann.home, 'meshl.sock')).isSocket()).toBe(true)

  const bodies = numbered('post', 6)
  const results = await Promise.all(bodies.map((body) => ann.mesh('post', body)))
  expect(results).toMatchObject(bodies.map(() => ({ exit: 0, err: '' })))
  expect((await ann.posts()).sort()).toEqual(bodies)
  expect(logOf(ann).match(/started:/g)).toHaveLength(2)
  // It keeps its port, so that its peers find it again.
  await eventually(async () => expect(await ann.status()).toMatchObject({ listening }))
})

test('a long home path with spaces works, and all in it is private', async () => {
  const ann = await found(new Daemon('ann', join(scratch(), 'my projects '.repeat(12), 'mesh home')))
  expect(await ann.json('post', 'hello', '--wait')).toMatchObject({ exit: 0, settled: true })
  const names = ['.', ...readdirSync(ann.home, { recursive: true, encoding: 'utf8' })]
  expect(names).toEqual(expect.arrayContaining(['meshl.sock', 'meshl.log', 'peer.key', 'keys']))
  expect(names.filter((name) => statSync(join(ann.home, name)).mode & 0o077)).toEqual([])
})

test('meshl starts, reports and stops, and a second one on the home is refused', async () => {
  const ann = new Daemon('ann')
  const meshl = async (command: string) => JSON.parse((await ann.meshl(command, '--json')).out) as unknown
  expect(await meshl('status')).toMatchObject({ ok: true, running: false, pid: null })
  const started = await meshl('start')
  expect(started).toMatchObject({ running: true, pid: await ann.pid() })
  expect(await meshl('run')).toMatchObject({ ok: false, error: { code: 'home_in_use' } })
  expect(await meshl('stop')).toMatchObject({ ok: true, running: false })
  expect(await ann.isListening()).toBe(false)
})

test('a daemon that cannot start says why', async () => {
  const ann = new Daemon('ann')
  const { exit, err } = await run(ann.args('init', 'ann'), { env: { MESH_SILENCE: 'soon' } })
  expect([exit, err]).toEqual([2, expect.stringContaining('MESH_SILENCE must be a duration')])
})

test('a daemon whose home is deleted exits, and leaves a new home at that path alone', async () => {
  const ann = new Daemon('ann')
  const daemon = launch([built('meshl.js'), '--home', ann.home, 'run'])
  await eventually(() => expect(logOf(ann)).toContain('listening on'))
  rmSync(ann.home, { recursive: true })
  mkdirSync(join(ann.home, 'lock'), { recursive: true })
  await once(daemon, 'exit')
  expect(readdirSync(ann.home)).toEqual(['lock'])
})

test('garbage on the socket ends that connection only', async () => {
  const ann = await found(new Daemon('ann'))
  for (const garbage of ['not json\n', 'null\n', '{"op":"status"}\n', '\0\xff\n']) {
    const socket = connect(join(ann.home, 'meshl.sock'))
    socket.write(garbage)
    await once(socket.resume(), 'close')
  }
  expect(await ann.status()).toMatchObject({ canSettle: true })
})

test('the built library drives a daemon and a peer of its own, and lets its process end', async () => {
  const ann = await found(new Daemon('ann'))
  const script = `
    import { connect, openPeer, MeshError } from ${JSON.stringify(pathToFileURL(built('index.js')))}
    const ann = await connect()
    const bob = await openPeer({ home: process.env.BOB })
    await bob.call('init', { name: 'bob' })
    await bob.call('join', { link: (await ann.call('invite', {})).link })
    await bob.call('post', { body: 'from the library', wait: true })
    console.log(await ann.call('claim', { ref: 'none' }).catch((error) => error instanceof MeshError && error.code))
    await Promise.all([ann.close(), bob.close()])`
  const env = { MESH_HOME: ann.home, BOB: scratch() }
  expect(await run(['--input-type=module', '-e', script], { env })).toEqual({
    exit: 0,
    out: 'unknown_task\n',
    err: '',
  })
  expect(await ann.posts()).toEqual(['from the library'])
})
