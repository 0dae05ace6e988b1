import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test, vi } from 'vitest'
import { inStep, numbered, scratch, threeDaemons } from '../peer/stage.ts'
import { pidsIn, worker } from './workers.ts'

/** `npm run test:long` sets 1,000. */
const JOBS = Number(process.env.QUEUE_JOBS ?? 60)
const PATIENCE = { timeout: 30_000 + JOBS * 200, interval: 20 }

test(
  'six workers on three peers deliver each job once, while one worker and one peer are killed',
  { timeout: 3 * PATIENCE.timeout },
  async () => {
    const peers = await threeDaemons()
    const [ann, bob, cy] = peers
    const folder = scratch()
    const runs = join(folder, 'runs')
    writeFileSync(runs, '')
    const refs = numbered('job-', JOBS)
    const announce = (some: string[]) =>
      ann.call('batch', {
        operations: some.map((ref) => ({
          op: 'announce',
          ref,
          body: `do ${ref}`,
          lease: '2s',
          verdictBy: 'cy',
        })),
      })
    const started = () => readFileSync(runs, 'utf8').split('\n').slice(0, -1)
    const job = `echo "$MESH_TASK $MESH_FENCE" >> ${runs}; tr a-z A-Z`

    // One worker is killed for certain with a job in hand.
    await announce(refs.slice(0, 1))
    const doomed = worker(bob, `${job}; echo $$ > ${folder}/pid; sleep 600`)
    await pidsIn(join(folder, 'pid'))
    const others = [ann, ann, bob, cy, cy].map((peer) => worker(peer, job))
    await announce(refs.slice(1))
    await vi.waitUntil(() => started().length >= JOBS / 5, PATIENCE)
    await doomed.stop('SIGKILL')

    // The leader dies, and its workers with it for good; the daemon of the next comes back under its workers.
    await Promise.all([ann.kill(), ...others.slice(0, 2).map(({ stop }) => stop('SIGKILL'))])
    await vi.waitUntil(() => started().length >= JOBS / 2, PATIENCE)
    await cy.kill()

    await vi.waitUntil(
      async () => (await cy.call('tasks', { state: 'DELIVERED', limit: 1 })).omitted === JOBS - 1,
      { ...PATIENCE, interval: 100 },
    )
    const { results } = await cy.call('batch', {
      operations: refs.map((ref) => ({ op: 'accept', ref })),
      wait: true,
    })
    expect(results.filter(({ ok }) => !ok)).toEqual([])
    for (const { stop } of others.slice(2)) expect((await stop()).exit).toBe('SIGTERM')
    await inStep(...peers)

    const standing = (await ann.log()).filter((entry) => entry.void === null)
    const tasksOf = (kind: string) =>
      standing.filter(({ performative }) => performative === kind).map(({ task = '' }) => task)
    for (const kind of ['deliver', 'accept']) expect(tasksOf(kind).sort()).toEqual(refs.toSorted())
    const { tasks } = await ann.call('tasks', { state: 'DONE' })
    expect(tasks.map(({ delivery }) => delivery?.body)).toEqual(
      tasks.map(({ ref }) => `DO ${ref.toUpperCase()}\n`),
    )
    // No two runs shared a fence, and the one that was delivered had the task's highest.
    expect(new Set(started()).size).toBe(started().length)
    const highest = new Map(
      started()
        .map((line) => line.split(' '))
        .map(([ref, fence]) => [ref, Number(fence)] as const)
        .sort((a, b) => a[1] - b[1]),
    )
    expect(new Map(tasks.map(({ ref, fence }) => [ref, fence]))).toEqual(highest)
    expect(started().length).toBeGreaterThan(JOBS)
  },
)
