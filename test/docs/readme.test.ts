import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { onAMachineOfItsOwn } from '../api/coder.ts'
import { built, Daemon } from '../peer/stage.ts'
import { linesPlayed, playReadme } from './readme.ts'

test("the README's examples work on one machine", async () => {
  expect(readFileSync(built('../README.md'), 'utf8').match(/^mesh .*/gm)).toEqual(linesPlayed)
  onAMachineOfItsOwn()
  // test/net/lab plays every line, also those that need a network or take long.
  await playReadme([new Daemon('ann'), new Daemon('bob')], { leftOut: /^mesh (net|demo) / })
})
