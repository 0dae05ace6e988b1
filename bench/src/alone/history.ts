import type { Client } from 'meshlog'
import { payloadAt, payloadsFrom } from '../payloads.ts'
import { postAll, runAll } from '../systems/meshlog/bulk.ts'

export const OPEN_TASKS = 100
const STEP = 2000

export const announcement = (ref: string, index = 0) => ({ op: 'announce', ref, body: payloadAt(index) })

export async function post(client: Client, count: number): Promise<void> {
  for (let first = 0; first < count; first += STEP)
    await postAll(client, payloadsFrom(first, Math.min(STEP, count - first)))
}

/** Tasks that were announced, claimed, delivered and accepted, between posts; the open ones are spread among them. */
export async function writeHistory(client: Client, entries: number, tasks: number): Promise<void> {
  const postsPerTask = Math.round((entries - 4 * (tasks - OPEN_TASKS) - OPEN_TASKS) / tasks)
  let operations: object[] = []
  for (let task = 0; task < tasks; task++) {
    const isOpen = task % (tasks / OPEN_TASKS) === 0
    const ref = isOpen ? `open-${(task * OPEN_TASKS) / tasks}` : `task-${task}`
    operations.push(announcement(ref, task))
    if (!isOpen)
      operations.push(
        { op: 'claim', ref },
        { op: 'deliver', ref, artifact: `git:${task}` },
        { op: 'accept', ref },
      )
    operations.push(...payloadsFrom(task * postsPerTask, postsPerTask).map((body) => ({ op: 'post', body })))
    if (operations.length < STEP && task < tasks - 1) continue
    await runAll(client, operations)
    operations = []
  }
  await client.call('inbox', { mark: true })
  await client.call('status', { wait: true })
}
