import { readdirSync } from 'node:fs'
import { expect, test } from 'vitest'
import { playDinner } from '../../peer/demo/dinner.ts'
import { verdictIn } from '../../peer/demo/main.ts'
import { built, run, scratch } from './stage.ts'

async function playedWith(...typed: string[]): Promise<string> {
  const told: string[] = []
  await playDinner({
    tell: (lines) => Promise.resolve(void told.push(...lines)),
    ask: (version) => Promise.resolve(verdictIn(typed.shift() ?? '', version)),
  })
  return told.join('\n')
}

test('without a terminal the plan demo shows both refusals, completes, and writes nothing', async () => {
  const folder = scratch()
  const env = { HOME: folder, TMPDIR: folder, TZ: 'Pacific/Auckland' }
  const { exit, out, err } = await run([built('mesh.cjs'), 'demo', 'plan'], { env })
  expect([exit, err]).toEqual([0, ''])
  expect(out).toMatch(
    /9 times[^]*Version 1: .* 19:30-20:30 \(Pacific\/Auckland\)[^]*Version 2: .* 20:00-21:00[^]*already_declined[^]*stale_version[^]*committed[^]*completed[^]*digest +[0-9a-f]{64}/,
  )
  expect(readdirSync(folder)).toEqual([])
})

test('a person who approves at once gets the first time', async () => {
  expect(await playedWith('approve 7', ' A ')).toMatch(/no_proposal[^]*completed[^]*19:30-20:30.*version 1/)
})

test('nothing is committed for a person who walks away', async () => {
  const told = await playedWith('decline')
  expect(told).toContain('Version 2')
  expect(told).not.toContain('committed')
})
