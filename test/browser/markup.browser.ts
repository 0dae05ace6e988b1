import { join } from 'node:path'
import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { DAY_MS } from '../../src/limits.ts'
import { lockSeed, newPersonSeed } from '../../src/plan/person.ts'
import { fill } from '../api/disk.ts'
import { editorOn } from '../api/live-editor.ts'
import { Daemon, found, scratch } from '../peer/stage.ts'
import { open, pageOf, press, textOf, visit } from './tab.ts'

const tag = (field: string) => `${field}"><img src=x id=planted onerror=alert(1)>&amp;`
const marked = (field: string) => `${tag(field)}\x1b[2J\u202e!`
const asShown = (field: string) => `${tag(field)}\\u001b[2J\\u202e!`

async function expectAsText(page: Page, ...texts: string[]): Promise<void> {
  for (const text of texts) await textOf(page.locator('body')).toContain(text)
  expect(await page.locator('#planted').count()).toBe(0)
  expect(await page.locator('body').textContent()).not.toContain('\u202e')
}

test('markup and control characters stay text in tasks, talk and files', async () => {
  const ann = await found(new Daemon('ann'))
  await ann.call('agent.add', { name: 'bot' })
  const [ref, as, name] = ['fix', 'bot', '<img src=x id=planted>.md']
  const file = join(fill(scratch(), { [name]: marked('content') }), name)
  await ann.announce(ref, { body: marked('body') })
  await ann.call('claim', { ref, as })
  await ann.call('inform', { ref, as, body: marked('note') })
  await ann.call('deliver', { ref, as, artifact: 'javascript:alert(1)' })
  await ann.call('reject', { ref, as: 'ann', body: marked('reason') })
  await ann.call('claim', { ref, as })
  await ann.call('deliver', { ref, as, file, artifact: marked('artifact'), body: marked('delivery') })
  const question = {
    question: marked('question'),
    by: 'ann',
    deadline: '1h',
    option: [marked('option'), 'no'],
  }
  await ann.call('decide.ask', { ...question, as })
  await ann.call('post', { as, body: `@ann ${marked('post')}` })
  await ann.call('fs.put', { as, local: file })
  await ann.call('signal', { as, condition: 'stuck', body: marked('signal') })

  const page = await pageOf(ann)
  await expectAsText(page, asShown('body'))
  await page.locator('.card').click()
  await page.getByRole('button', { name }).first().click()
  await expectAsText(page, ...['note', 'reason', 'artifact', 'delivery', 'content'].map(asShown))
  await page.getByLabel('Note', { exact: true }).fill(marked('typed'))
  await press(page, 'Add note')
  await expectAsText(page, asShown('typed'))
  await page.keyboard.press('Escape')
  await visit(page, 'Needs me')
  await expectAsText(page, ...['body', 'question', 'option', 'post'].map(asShown))
  await press(page, asShown('option'))
  await visit(page, 'Feed')
  await expectAsText(
    page,
    name,
    'javascript:alert(1)',
    ...['option', 'post', 'signal', 'reason'].map(asShown),
  )
  expect(await page.locator('a[href]:not([href^="#/"])').count()).toBe(0)
  await visit(page, 'People')
  await expectAsText(page, asShown('signal'))

  await visit(page, 'Files')
  await page.getByRole('link', { name }).click()
  const { provider } = await editorOn(ann, name)
  const start = { tname: 'content' }
  provider.awareness.setLocalState({
    user: { name: marked('cursor') },
    cursor: { anchor: start, head: start },
  })
  await page.locator('.caret').waitFor({ state: 'attached' })
  await expectAsText(page, name, tag('content'), tag('cursor'))
  provider.awareness.setLocalState({ user: { name: 7 }, cursor: { anchor: 'none', head: { item: 1 } } })
  await expectAsText(page, 'someone')
  await page.getByRole('link', { name: 'Changes' }).click()
  await expectAsText(page, `+${asShown('content')}`)

  await page.goto(`${page.url().split('#')[0]}#/team/board/${encodeURIComponent(marked('address'))}`)
  await expectAsText(page, `There is no task ${asShown('address')}`)
})

test("markup and control characters stay text in a plan, on a member's page and a guest's", async () => {
  const ann = await found(new Daemon('ann'))
  await ann.call('person.keep', { key: await lockSeed(newPersonSeed(), 'a long passphrase') })
  const dates = new Date(Date.now() + 3 * DAY_MS).toISOString().slice(0, 10)
  await ann.call('plan.create', { goal: marked('goal'), place: marked('place'), dates, hours: '18-20' })
  const guest = await open((await ann.call('plan.guest', { name: 'dee' })).url)
  await ann.call('plan.start', {})
  await ann.call('plan.answer', { allFree: true })
  await press(guest, 'Join as dee')
  const file = { name: tag('file'), mimeType: 'text/calendar', buffer: Buffer.from('no calendar') }
  await guest.getByLabel('Drop or choose').setInputFiles(file)
  await expectAsText(guest, asShown('goal'), asShown('place'), tag('file'))
  await press(guest, 'Tick all')
  await press(guest, 'Send answer')
  await guest.getByRole('region', { name: 'Proposal' }).waitFor()
  await ann.call('plan.recommend', { advice: 'decline', body: marked('advice') })

  const page = await pageOf(ann, '/needs')
  await expectAsText(page, asShown('goal'))
  await page.getByRole('link', { name: 'approve or decline' }).click()
  await expectAsText(page, ...['goal', 'place', 'advice'].map(asShown))
  expect(await guest.locator('body').textContent()).not.toContain('advice')
})
