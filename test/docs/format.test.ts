import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { keys } from '../../src/engine/layout.ts'
import { MAX_PLAN_TEXT_LENGTH } from '../../src/limits.ts'
import { decodeCbor, fits } from '../../src/log/cbor.ts'
import { count, fromHex } from '../../src/log/ids.ts'
import { contract } from '../../src/room/plan-records.ts'
import { IN_HOME } from '../../src/store/paths.ts'
import { notation } from './notation.ts'
import { BLOCKS, NAMED } from './shapes.ts'
import { vectors } from './vectors.ts'

const PAGE = 'docs/format.md'
const page = readFileSync(PAGE, 'utf8')

const blockOf = (word: string) => new RegExp(`(?<=^\`\`\`text ${word}\n)[^]*?(?=^\`\`\`$)`, 'm')

test('the shapes of the format are what the code checks; `npm run docs` writes them anew', async () => {
  const define = notation(new Map(Object.entries(NAMED).map(([name, shape]) => [shape, name])))
  let written = page
  for (const [word, shapes] of Object.entries(BLOCKS)) {
    expect(page).toMatch(blockOf(word))
    const lines = Object.entries(shapes).map(([name, shape]) => `${define(name, shape)}\n`)
    written = written.replace(blockOf(word), () => lines.join(''))
  }
  await expect(written).toMatchFileSnapshot(`../../${PAGE}`)
})

// Versions of zod and cborg have differed in these, and peers that differ in what they admit split for good.
test('text is measured in code points, and a whole float is read as an integer', () => {
  const goals = [0, 1].map((more) => '🍝'.repeat(MAX_PLAN_TEXT_LENGTH + more))
  expect(goals.map((goal) => fits(contract.shape.goal, goal))).toEqual([true, false])
  expect(decodeCbor(fromHex('f93c00'), count)).toBe(1)
})

// Nothing writes these anew: if they fail, the format has changed.
test('the code gives the test vectors', () => {
  const lines = blockOf('vectors').exec(page)?.[0].replaceAll('\n  ', '').trim().split('\n') ?? []
  expect(Object.fromEntries(lines.map((line) => line.split(/ = ?/)))).toEqual(vectors())
})

test("it names each file of a home and each key of a room's store", () => {
  const prefixes = Object.values(keys).map((key) =>
    typeof key === 'string' ? key : key('' as never).replace(/0+$/, ''),
  )
  expect([...Object.values(IN_HOME), ...prefixes].filter((name) => !page.includes(`\`${name}`))).toEqual([])
})
