import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { startRelay } from '../../relay/relay.ts'
import { connect, openPeer } from '../../src/index.ts'
import type { Settings } from '../../src/store/home.ts'
import { built, Daemon, found, Peer, refusal, run, scratch } from '../peer/stage.ts'

/** Any write, change of mode or passing file moves a time of change. */
const changeTimesIn = (folder: string) =>
  ['.', ...readdirSync(folder, { recursive: true, encoding: 'utf8' })].map((name) => [
    name,
    statSync(join(folder, name), { bigint: true }).ctimeNs,
  ])

test('a home from a newer version is refused untouched, by every way in', async () => {
  const ann = new Daemon('ann', scratch())
  const { home } = ann
  writeFileSync(join(home, 'home.json'), '{"format":2}')
  const before = changeTimesIn(home)
  const runs = await Promise.all([
    ann.mesh('status'),
    ann.mesh('init', 'ann'),
    ann.meshl('start'),
    ann.meshl('run'),
  ])
  for (const { exit, err } of runs) expect([exit, err]).toEqual([4, expect.stringContaining('newer meshlog')])
  expect([await refusal(connect({ home })), await refusal(openPeer({ home }))]).toEqual([
    'upgrade',
    'upgrade',
  ])
  expect(changeTimesIn(home)).toEqual(before)
})

test("a relay's folder says its format, and one from a newer version is refused untouched", async () => {
  const data = scratch()
  await (await startRelay({ listen: ['127.0.0.1:0'], data })).close()
  expect(JSON.parse(readFileSync(join(data, 'relay.json'), 'utf8'))).toEqual({ format: 1 })
  writeFileSync(join(data, 'relay.json'), '{"format":2}')
  const before = changeTimesIn(data)
  const { exit, err } = await run([built('mesh-relay.js'), '--listen', '127.0.0.1:0', '--data', data])
  expect([exit, err]).toEqual([4, expect.stringContaining('newer meshlog')])
  expect(changeTimesIn(data)).toEqual(before)
})

test('settings that are left out take their defaults, and a room gets its first entry back', async () => {
  const ann = await found(new Peer('ann'))
  await ann.stop()
  const path = join(ann.home, 'home.json')
  const stored = () => JSON.parse(readFileSync(path, 'utf8')) as Settings
  const whole = stored()
  const { format, participants, current } = whole
  const rooms = whole.rooms.map(({ id, name }) => ({ id, name }))

  writeFileSync(path, JSON.stringify({ format, participants, current }))
  await expect(ann.status()).rejects.toThrow('"rooms" is missing')
  await ann.stop()

  writeFileSync(path, JSON.stringify({ format, participants, current, rooms }))
  expect(await ann.call('post', { body: 'hello', wait: true })).toMatchObject({ settled: true })
  expect({ ...stored(), port: whole.port }).toEqual(whole)
})
