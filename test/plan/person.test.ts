import { readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { lockSeed, newPersonSeed, unlockSeed } from '../../src/plan/person.ts'
import { Daemon, refusal, run } from '../peer/stage.ts'
import { allSee, DINNER, FIRST, planners } from './planner.ts'

const PASSPHRASE = 'caf\u00e9 by the river'

test('a locked key opens with its passphrase, however its accents are composed, and a short one is refused', async () => {
  const seed = newPersonSeed()
  const locked = await lockSeed(seed, PASSPHRASE)
  expect(await unlockSeed(locked, PASSPHRASE.normalize('NFD'))).toBe(seed)
  const failures = [lockSeed(seed, 'short'), unlockSeed(locked.slice(1), PASSPHRASE)]
  expect(await Promise.all(failures.map(refusal))).toEqual(['weak_passphrase', 'wrong_key'])
})

test('only the passphrase approves on the command line, and neither it nor the key is in the home', async () => {
  const ann = new Daemon('ann')
  const [bob] = await planners('bob')
  const typing = async (input: string, ...words: string[]) => {
    const { exit, out } = await run(ann.args(...words, '--json'), { input })
    return [exit, (JSON.parse(out) as { error?: { code: string } }).error?.code]
  }
  await ann.call('init', { name: 'ann' })
  expect(await refusal(ann.call('plan.create', DINNER))).toBe('no_person')
  const init = ['person', 'init', '--passphrase-stdin']
  expect(await typing(`\ufeff${PASSPHRASE}\r\n`, ...init)).toEqual([0, undefined])
  expect(await typing("an agent's own", ...init)).toEqual([2, 'person_exists'])

  // The command's zone counts, not the daemon's.
  const words = [
    'plan',
    'create',
    'Dinner\u001b[2J',
    '--place',
    'here',
    '--dates',
    FIRST,
    '--hours',
    '6pm-8pm',
  ]
  const created = await run(ann.args(...words), { env: { TZ: 'Asia/Tokyo' } })
  expect(created.out).toContain('Dinner\\u001b[2J, 3 times of 1 hour')
  await bob.call('plan.join', { link: /meshlog:\S+/.exec(created.out)?.[0] ?? '' })
  const { key } = await ann.call('person.show', {})
  expect(await refusal(ann.call('person.keep', { key: key ?? '', replace: true }))).toBe('person_exists')
  await ann.call('plan.start', {})
  await Promise.all([ann.call('plan.answer', { allFree: true }), bob.answer('...')])
  await allSee([ann, bob], { proposal: { start: `${FIRST}T09:00:00Z` } })
  expect((await run(ann.args('plan', 'show'), { env: { TZ: 'Asia/Kolkata' } })).out).toContain('14:30-15:30')

  const approve = ['plan', 'approve', '1', '--passphrase-stdin']
  expect(await typing(PASSPHRASE, ...approve.slice(0, -1))).toEqual([2, 'usage'])
  expect(await typing('a wrong guess', ...approve)).toEqual([2, 'wrong_passphrase'])
  const keyed = [...approve, '--key', 'once']
  expect(await typing(PASSPHRASE, ...keyed)).toEqual([0, undefined])
  expect(await Promise.all([keyed, approve].map((words) => typing(PASSPHRASE, ...words)))).toEqual([
    [0, undefined],
    [1, 'already_approved'],
  ])
  await allSee([ann, bob], { waitingFor: ['bob'] })

  await ann.stop()
  const seed = await unlockSeed(key ?? '', PASSPHRASE)
  const files = readdirSync(ann.home, { recursive: true, withFileTypes: true }).filter((file) =>
    file.isFile(),
  )
  const home = Buffer.concat(files.map(({ parentPath, name }) => readFileSync(join(parentPath, name))))
  const sought = [key ?? '', PASSPHRASE, seed, Buffer.from(seed, 'hex')]
  expect(sought.map((bytes) => home.includes(bytes))).toEqual([true, false, false, false])
})
