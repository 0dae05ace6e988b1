import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { MAX_TEXT_BYTES } from '../../src/limits.ts'
import { fill } from '../api/disk.ts'
import { textAt } from '../api/sharer.ts'
import { Daemon, found, gather, inStep, scratch } from '../peer/stage.ts'
import { downloaded, pageOf, press, textsOf, visit } from './tab.ts'

const put = (peer: Daemon, to: string, content: string | Uint8Array) =>
  peer.call('fs.put', { local: join(fill(scratch(), { file: content }), 'file'), to, force: true })

const linesOf = (page: Page) => textsOf(page.locator('.cm-line'))
const savedAt = (peer: Daemon, path: string) => expect.poll(() => textAt(peer, path).catch(String))

async function keys(page: Page, ...pressed: string[]): Promise<void> {
  await page.getByText('Live:').waitFor()
  await page.getByLabel('Shared text').focus()
  for (const key of pressed) await page.keyboard.press(key)
}

test('two editors on two peers write one text, see the cursors of each other, and heed a lock', async () => {
  const [ann, bob] = await gather(new Daemon('ann'), new Daemon('bob'))
  await put(ann, 'docs/notes.md', 'first\nsecond')
  await inStep(ann, bob)
  const [hers, his] = [await pageOf(ann, '/files'), await pageOf(bob, '/files/docs%2Fnotes.md')]
  await hers.getByRole('link', { name: /^docs/ }).click()
  await hers.getByRole('link', { name: /^notes\.md/ }).click()
  await Promise.all([keys(hers, 'Control+Home', 'End'), keys(his, 'Control+End')])
  await Promise.all([hers.keyboard.type(' by ann'), his.keyboard.type(' by bob')])
  for (const page of [hers, his]) await linesOf(page).toEqual(['first by ann', 'second by bob'])
  await hers.locator('.cm-line:nth-child(2) .caret[data-name=bob]').waitFor({ state: 'attached' })
  await his.locator('.cm-line:nth-child(1) .caret[data-name=ann]').waitFor({ state: 'attached' })
  for (const peer of [ann, bob]) await savedAt(peer, 'docs/notes.md').toBe('first by ann\nsecond by bob')
  // Her save can hold all of the text before his own is due.
  await expect.poll(async () => (await bob.call('fs.status', {})).unsaved).toEqual([])

  await ann.call('fs.lock', { path: 'docs' })
  await his.getByText('Read only').waitFor()
  await his.keyboard.type('!')
  await his.keyboard.press('Control+z')
  await hers.keyboard.type('.')
  await linesOf(his).toEqual(['first by ann.', 'second by bob'])
  expect((await bob.call('fs.status', {})).unsaved).toEqual([])

  await hers.getByRole('link', { name: 'Changes' }).click()
  await hers.getByRole('list', { name: 'Versions' }).getByRole('button').last().click()
  await textsOf(hers.locator('.added')).toEqual(['+first', '+second'])
})

test('a file saved on Windows keeps its mark and its line ends', async () => {
  const ann = await found(new Daemon('ann'))
  await put(ann, 'list.txt', '\ufeffone\r\ntwo\r\nthree\r\nfour\r\nfive')
  const page = await pageOf(ann, '/files/list.txt')
  await keys(page, 'Control+Home', 'End', '1', 'Enter', 'a', 'ArrowRight', 'b', 'End', 'Delete')
  await keys(page, 'Control+End', 'Home', 'Backspace', 'Home', 'ArrowLeft', '3')
  await savedAt(ann, 'list.txt').toBe('\ufeffone1\r\na\r\nbtwothree3\r\nfourfive')
  expect(await page.locator('.cm-specialChar').count(), 'only the mark is pointed out').toBe(1)
})

test('a new text is written in the page and outlives its daemon, and other files are downloaded', async () => {
  const ann = await found(new Daemon('ann'))
  const page = await pageOf(ann, '/files')
  await page.getByText('No files yet').waitFor()
  await press(page, 'New text')
  await page.keyboard.type('größe & form?.md\n')
  await keys(page, 'a')
  await savedAt(ann, 'größe & form?.md').toBe('a')
  await ann.kill()
  await page.getByText('Connecting…').waitFor()
  const bytes = Buffer.from([0, 255, 1, 2])
  await put(ann, 'logo.bin', bytes)
  await keys(page, 'b')
  await savedAt(ann, 'größe & form?.md').toBe('ab')

  await visit(page, 'Files')
  await page.getByRole('link', { name: /^logo\.bin/ }).click()
  await page.getByText('This file is not text').waitFor()
  const click = () => page.getByRole('button', { name: 'Download' }).click()
  expect(await downloaded(page, click)).toEqual({ name: 'logo.bin', bytes })
})

test('the editor takes no text past the size that can be merged', async () => {
  const ann = await found(new Daemon('ann'))
  const text = '1234567\n'.repeat(MAX_TEXT_BYTES / 8).slice(2)
  await put(ann, 'full.txt', text)
  const page = await pageOf(ann, '/files/full.txt')
  await keys(page, 'a')
  await page.keyboard.type('éb')
  await page.getByText('holds at most 2 MiB').waitFor()
  await expect.poll(async () => (await textAt(ann, 'full.txt')).slice(0, 3)).toBe('ab3')
})
