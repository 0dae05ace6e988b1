import { readFileSync } from 'node:fs'
import { format, resolveConfig } from 'prettier'
import { expect, test } from 'vitest'
import * as limits from '../../src/limits.ts'
import { rowsFrom } from './limit-rows.ts'

const PAGE = 'docs/limits.md'
const TABLE = /(^\|.*\n)+/m
/** Units, defaults, and sizes of parts that nobody can go past. */
const NO_LIMITS =
  /^(SECOND|MINUTE|HOUR|DAY)_MS$|^DEFAULT_|^(CHUNK_BYTES|CANDIDATE_STEP_MS|ANSWER_PART_CANDIDATES|PLAN_AFTERLIFE_MS)$/

test('the table of limits is what the code says; `npm run docs` writes it anew', async () => {
  const rows = Object.entries(rowsFrom(limits)).flatMap(([group, rows]) => [
    [`**${group}**`, '', ''],
    ...rows,
  ])
  const table = [['What', 'Limit', 'Past it'], ['---', '---', '---'], ...rows].map(
    (cells) => `| ${cells.join(' | ')} |\n`,
  )
  const page = readFileSync(PAGE, 'utf8').replace(TABLE, table.join(''))
  await expect(await format(page, { ...(await resolveConfig(PAGE)), filepath: PAGE })).toMatchFileSnapshot(
    `../../${PAGE}`,
  )
})

test('every limit has a row in limit-rows.ts', () => {
  const unlisted = new Set(Object.keys(limits).filter((name) => !NO_LIMITS.test(name)))
  rowsFrom(
    new Proxy({ ...limits }, { get: (all, name: keyof typeof limits) => (unlisted.delete(name), all[name]) }),
  )
  expect([...unlisted]).toEqual([])
})
