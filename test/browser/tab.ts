import type { Browser, BrowserContextOptions, Locator, Page } from 'playwright-core'
import { afterAll, expect, onTestFinished } from 'vitest'
import { present } from '../../src/invariant.ts'
import type { Daemon } from '../peer/stage.ts'
import { launchChromium } from '../../bench/src/chromium.ts'

let browser: Promise<Browser> | undefined
afterAll(async () => (await browser)?.close())

/** A browser profile of its own on a link. The test fails if the page throws, breaks its policy or asks another origin. */
export async function open(url: string, options: BrowserContextOptions = {}): Promise<Page> {
  const context = await (await (browser ??= launchChromium())).newContext({ locale: 'en-GB', ...options })
  const faults: string[] = []
  context.on('weberror', (error) => faults.push(String(error.error().stack)))
  context.on('console', (message) => {
    if (/Content.Security.Policy|CodeMirror/i.test(message.text())) faults.push(message.text())
  })
  context.on('request', (request) => {
    if (new URL(request.url()).origin !== new URL(url).origin) faults.push(`asked for ${request.url()}`)
  })
  onTestFinished(async () => {
    await context.close()
    expect(faults).toEqual([])
  })
  const page = await context.newPage()
  await page.goto(url)
  return page
}

export async function pageOf(peer: Daemon, within = '', options?: BrowserContextOptions): Promise<Page> {
  const { url } = await peer.call('ui', {})
  return open(present(url ?? undefined, 'a link') + within, options)
}

export const press = (within: Page | Locator, name: string) =>
  within.getByRole('button', { name, exact: true }).click()

export const visit = (page: Page, view: string) =>
  page.getByRole('navigation').getByRole('link', { name: view }).click()

export const textOf = (locator: Locator) => expect.poll(() => locator.textContent())
export const textsOf = (locator: Locator) => expect.poll(() => locator.allTextContents())

export const refsIn = (page: Page, column: string) =>
  textsOf(page.getByRole('region', { name: column }).locator('.card h3'))

/** The bytes of what a click downloads. */
export async function downloaded(page: Page, click: () => Promise<unknown>) {
  const [download] = await Promise.all([page.waitForEvent('download'), click()])
  const pieces = (await (await download.createReadStream()).toArray()) as Buffer[]
  return { name: download.suggestedFilename(), bytes: Buffer.concat(pieces) }
}
