import { describeMachine } from '../report/conditions.ts'
import { jobs, wakeups } from './agents.ts'
import { calendar } from './calendar.ts'
import { claims, crowd } from './claims.ts'
import { Daemons } from './daemons.ts'
import { files, keystrokes } from './files.ts'
import { floors } from './floors.ts'
import { mail } from './mail.ts'
import { longestPlan, plans } from './plans.ts'
import { board } from './page.ts'
import { operations } from './operations.ts'
import { idle, offline } from './quiet.ts'
import { guests, relayed } from './relay.ts'
import { commands, growth, turns } from './size.ts'

/** What has no counterpart in the rivals, measured on real daemons. */
const BENCHMARKS = new Map(
  Object.entries({
    floors,
    claims,
    commands,
    growth,
    turns,
    offline,
    crowd,
    idle,
    relayed,
    guests,
    mail,
    calendar,
    files,
    keystrokes,
    board,
    wakeups,
    jobs,
    operations,
    plans,
    longestPlan,
  }),
)

const asked = process.argv.slice(2)
if (!asked.every((name) => BENCHMARKS.has(name))) {
  console.error(`Usage: npm run alone -- [${[...BENCHMARKS.keys()].join('] [')}]`)
  process.exit(2)
}

console.log('| what | figure |\n| --- | --- |')
for (const [name, benchmark] of BENCHMARKS) {
  if (asked.length > 0 && !asked.includes(name)) continue
  const daemons = new Daemons()
  try {
    for await (const row of benchmark(daemons)) console.log(`| ${row.join(' | ')} |`)
  } finally {
    await daemons.destroy()
  }
}
console.log(`\n${describeMachine()}`)
