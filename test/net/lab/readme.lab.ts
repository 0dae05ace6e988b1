import { expect, test } from 'vitest'
import { onAMachineOfItsOwn } from '../../api/coder.ts'
import { playReadme } from '../../docs/readme.ts'
import { Switch } from './machines.ts'
import { LabPeer, ways } from './programs.ts'

test("the README's examples work on two machines of one network", async () => {
  const office = new Switch('10.77.0')
  const people: [LabPeer, LabPeer] = [new LabPeer('ann', office.plug(2)), new LabPeer('bob', office.plug(3))]
  for (const person of people) {
    onAMachineOfItsOwn()
    await person.pid()
  }
  await playReadme(people, { on: ({ machine }) => ['ip', 'netns', 'exec', machine.namespace] })
  expect(await ways(...people)).toEqual(['direct', 'direct'])
})
