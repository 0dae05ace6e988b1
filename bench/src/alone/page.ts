import { launchChromium } from '../chromium.ts'
import { median } from '../median.ts'
import { runAll } from '../systems/meshlog/bulk.ts'
import type { Daemons } from './daemons.ts'
import { announcement } from './history.ts'
import { elapsedMs, ms, percentiles, samplesMs, type Row } from './timing.ts'

const TASKS = 10_000
/** Longer than the page rests between two looks, so that each change meets an idle page. */
const APART_MS = 250

/** The board in headless Chromium, each time until the frame that shows the result. */
export async function* board(daemons: Daemons): AsyncGenerator<Row> {
  const [{ client }] = await daemons.room(1)
  await runAll(
    client,
    Array.from({ length: TASKS }, (_, task) => announcement(`task-${task}`, task)),
  )
  await client.call('status', { wait: true })
  const { url } = await client.call('ui', {})
  const browser = await launchChromium()
  try {
    // The policy would keep the benchmark's own conditions from running.
    const page = await browser.newPage({ bypassCSP: true })
    const shows = (column: string, ref: string) =>
      page.waitForFunction(
        `[...document.querySelectorAll('.${column} .card h3')].some((card) => card.textContent === '${ref}')`,
      )
    const apart = async (times: number, work: (turn: number) => Promise<unknown>) => {
      const samples: number[] = []
      while (samples.length < times) {
        await page.waitForTimeout(APART_MS)
        samples.push(await elapsedMs(() => work(samples.length)))
      }
      return samples
    }
    await page.goto(String(url))
    const loads = await apart(9, () => page.reload().then(() => shows('open', 'task-0')))
    yield ['load the board, 10,000 open tasks', ms(median(loads))]

    const claims = await apart(25, async (task) => {
      await client.call('claim', { ref: `task-${task}` })
      await shows('claimed', `task-${task}`)
    })
    yield ['a claim, until the board shows it', ms(median(claims))]

    const searches = await apart(9, async (turn) => {
      await page.getByLabel('Search tasks').fill(`task-${9000 + turn}`)
      await shows('open', `task-${9000 + turn}`)
    })
    yield ['search the texts of 10,000 tasks', ms(median(searches))]
    yield [
      'the daemon, for one look at the board',
      percentiles(await samplesMs(200, () => client.call('page.board', {}))),
    ]
  } finally {
    await browser.close()
  }
}
