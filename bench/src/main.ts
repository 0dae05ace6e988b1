import { parseOptions, USAGE } from './options.ts'
import { describeConditions } from './report/conditions.ts'
import { renderTable, type Result } from './report/table.ts'
import { measure } from './run/measure.ts'

const MINIMUM_NODE = 22

function refuse(message: string): never {
  console.error(message)
  process.exit(2)
}

function optionsOrRefuse() {
  try {
    return parseOptions(process.argv.slice(2))
  } catch (error) {
    return refuse(`${error instanceof Error ? error.message : String(error)}\n${USAGE}`)
  }
}

if (parseInt(process.versions.node, 10) < MINIMUM_NODE) {
  refuse(
    `The benchmark needs Node ${MINIMUM_NODE} or later, and this is ${process.version}.\n` +
      'OrbitDB runs on nothing older, and every system must be measured under the same Node.',
  )
}

const { systems, workloads, runs } = optionsOrRefuse()
const results: Result[] = []
for (const workload of workloads) {
  const outcomes = await measure(workload, systems, runs)
  if ([...outcomes.values()].some(({ kind }) => kind === 'failed')) process.exitCode = 1
  results.push({ workload, outcomes })
}
console.log(`${renderTable(systems, results)}\n\n${describeConditions(runs)}`)
