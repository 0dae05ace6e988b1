import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { fill } from '../api/disk.ts'
import { Daemon, run } from '../peer/stage.ts'
import { agentOn } from './mcp-client.ts'

const DAY = `${new Date().getUTCFullYear() + 1}-03-05`
const CALENDAR = [
  'BEGIN:VCALENDAR',
  'VERSION:2.0',
  'BEGIN:VEVENT',
  'UID:1',
  `DTSTART:${DAY.replaceAll('-', '')}T180000Z`,
  'DURATION:PT1H',
  'END:VEVENT',
  'END:VCALENDAR',
  '',
]

async function personWithAgent(name: string) {
  const peer = new Daemon(name)
  const sign = async (...words: string[]) =>
    expect(
      await run(peer.args(...words, '--passphrase-stdin'), { input: 'a long enough passphrase' }),
    ).toMatchObject({ exit: 0 })
  await peer.call('init', { name })
  await peer.call('agent.add', { name: 'helper' })
  const [agent] = await Promise.all([agentOn(peer, 'helper'), sign('person', 'init')])
  return { ...agent, sign }
}

test('agents find a time and recommend it, but only their people commit', async () => {
  const both = await Promise.all([personWithAgent('ann'), personWithAgent('bob')])
  const [ann, bob] = both
  const { link } = await ann.call('plan_create', {
    goal: 'Dinner',
    place: 'Da Mario',
    dates: DAY,
    hours: '18-21',
    tz: 'UTC',
  })
  expect(await bob.call('plan_join', { link })).toMatchObject({
    plan: { goal: { untrusted: 'Dinner' }, starts: [`${DAY}T18:00:00Z..${DAY}T20:00:00Z`] },
  })
  await ann.call('plan_start')
  await bob.call('plan_wait')
  fill(bob.folder, { 'work.ics': CALENDAR.join('\r\n'), '.gitignore': '*.ics' })
  expect(await bob.call('plan_answer', { calendar: ['../work.ics'] })).toMatchObject({
    error: { code: 'bad_path' },
  })
  expect(await bob.call('plan_answer', { calendar: ['work.ics'], draft: true })).toMatchObject({
    plan: { answer: { freeStarts: [`${DAY}T19:00:00Z..${DAY}T20:00:00Z`] } },
  })
  await Promise.all([bob.call('plan_answer'), ann.call('plan_answer', { allFree: true })])

  for (const { call } of both) {
    expect(await call('plan_wait')).toMatchObject({
      plan: { needs: 'approve', proposal: { start: `${DAY}T19:00:00Z` } },
    })
    expect(await call('plan_recommend', { advice: 'approve' })).toMatchObject({
      plan: {
        status: 'proposed',
        recommendation: { by: 'helper' },
        people: [{ approved: false }, { approved: false }],
      },
    })
  }
  for (const tool of ['plan_approve', 'plan_sign', 'person_show'])
    await expect(bob.call(tool)).rejects.toThrow('not found')

  await Promise.all(both.map(({ sign }) => sign('plan', 'approve', '1')))
  expect(await bob.call('plan_wait')).toMatchObject({ plan: { status: 'committed', needs: 'receipt' } })
  await bob.call('plan_receipt', { calendar: 'work.ics' })
  expect(readFileSync(join(bob.folder, 'work.ics'), 'utf8')).toContain('SUMMARY:Dinner')
})
