import { parseArgs } from 'node:util'
import { systemNames } from './systems.ts'
import { workloads } from './workloads.ts'

export const USAGE = 'Usage: npm run bench -- [--systems a,b] [--workloads x,y] [--runs N]'

/** Throws, with a message for the user, on anything that it does not understand. */
export function parseOptions(args: string[]) {
  const { values } = parseArgs({
    args,
    options: {
      systems: { type: 'string' },
      workloads: { type: 'string' },
      runs: { type: 'string', default: '3' },
    },
  })
  if (!/^[1-9]\d*$/.test(values.runs))
    throw new Error(`--runs takes a number from 1 up, not '${values.runs}'`)
  return {
    systems: choose('system', values.systems, systemNames(), (name) => name),
    workloads: choose('workload', values.workloads, workloads, ({ name }) => name),
    runs: Number(values.runs),
  }
}

function choose<T>(kind: string, list: string | undefined, known: T[], nameOf: (item: T) => string): T[] {
  const names = known.map(nameOf)
  const wanted = list?.split(',') ?? names
  const unknown = wanted.find((name) => !names.includes(name))
  if (unknown !== undefined)
    throw new Error(`There is no ${kind} '${unknown}'. Choose from: ${names.join(', ')}`)
  return known.filter((item) => wanted.includes(nameOf(item)))
}
