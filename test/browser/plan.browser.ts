import type { Page } from 'playwright-core'
import { expect, test } from 'vitest'
import { DAY_MS } from '../../src/limits.ts'
import { Daemon } from '../peer/stage.ts'
import { ELSEWHERE } from '../../bench/src/chromium.ts'
import { downloaded, open, pageOf, press, textOf, textsOf } from './tab.ts'

const PASSPHRASE = 'four words nobody guesses'
const DATE = new Date(Date.now() + 3 * DAY_MS).toISOString().slice(0, 10)
const UTC = { timezoneId: 'UTC' }

const calendar = (name: string, ...lines: string[]) => ({
  name,
  mimeType: 'text/calendar',
  buffer: Buffer.from(
    ['BEGIN:VCALENDAR', 'VERSION:2.0', 'BEGIN:VEVENT', 'UID:1', ...lines, 'END:VEVENT', 'END:VCALENDAR'].join(
      '\r\n',
    ),
  ),
})
const at = (clock: string) => `${DATE.replaceAll('-', '')}T${clock}00Z`
const tickedIn = (page: Page) => textsOf(page.getByRole('checkbox', { checked: true }))

/** All that a page says to its daemon from now on. It agrees to whatever it is asked. */
async function overheard(page: Page): Promise<string[]> {
  const sent: string[] = []
  page.on('dialog', (dialog) => void dialog.accept())
  page.on('websocket', (socket) => socket.on('framesent', ({ payload }) => sent.push(String(payload))))
  await page.reload()
  return sent
}

async function newcomer(name: string, how: string) {
  const peer = new Daemon(name)
  await peer.call('init', { name })
  const page = await pageOf(peer, '/-/plans', UTC)
  const sent = await overheard(page)
  await press(page, how)
  await page.getByLabel('Passphrase').fill(PASSPHRASE)
  await page.getByLabel('Once more').fill(PASSPHRASE)
  await press(page, 'Make my key')
  return { peer, page, sent }
}

async function approve(page: Page, passphrase = PASSPHRASE): Promise<void> {
  await page.getByLabel('Passphrase').fill(passphrase)
  await press(page, 'Approve')
}

test('two members and a guest go through a whole plan, and no passphrase, key or calendar leaves a browser', async () => {
  const ann = await newcomer('ann', 'New plan')
  await ann.page.getByLabel('What for').fill('Dinner')
  await ann.page.getByLabel('Where').fill('Da Mario')
  await ann.page.getByLabel('First day').fill(DATE)
  await press(ann.page, 'Make the plan')
  await press(ann.page, 'Invite someone with meshlog')
  const bob = await newcomer('bob', 'Join')
  await bob.page.getByLabel('Code or link').fill(await ann.page.getByLabel('Or a link').inputValue())
  await press(bob.page, 'Join the plan')

  // The guest is hosted by a member who is not the organizer, is in another zone, and is on plain http.
  await bob.page.getByLabel('Guest').fill('dee')
  await press(bob.page, 'Add guest')
  const { port } = new URL(await bob.page.getByLabel('The link for dee').inputValue())
  const { url } = await bob.peer.call('plan.guest', { name: 'dee', url: `http://${ELSEWHERE}:${port}` })
  const dee = await open(url, { timezoneId: 'Etc/GMT+5', hasTouch: true })
  const fromDee = await overheard(dee)
  expect(await dee.evaluate(() => isSecureContext)).toBe(false)
  await press(dee, 'Join as dee')
  await dee
    .getByLabel('Drop or choose')
    .setInputFiles({ ...calendar('photo.ics'), buffer: Buffer.from('PK\x03\x04') })
  await textOf(dee.getByRole('alert')).toContain('photo.ics is a zip archive')
  const dentist = calendar('mine.ics', `DTSTART:${at('1800')}`, `DTEND:${at('1830')}`, 'SUMMARY:Dentist')
  const dataTransfer = await dee.evaluateHandle((text) => {
    const dropped = new DataTransfer()
    dropped.items.add(new File([text], 'mine.ics'))
    return dropped
  }, String(dentist.buffer))
  await dee.getByRole('region', { name: 'Your answer' }).dispatchEvent('drop', { dataTransfer })
  await dee.getByRole('checkbox', { name: '16:00', checked: true }).tap()
  await tickedIn(dee).toEqual(['13:30', '14:00', '14:30', '15:00', '15:30'])
  await press(dee, 'Keep as draft')
  await dee.reload()

  await textsOf(ann.page.locator('.members .person')).toEqual(['ann', 'bob', 'dee'])
  await press(ann.page, 'Start, with those who are in')
  await press(dee, 'Send answer')
  await ann.page.getByRole('checkbox', { name: '18:00' }).hover()
  await ann.page.mouse.down()
  for (const name of ['18:30', '19:00', '19:30', '20:00'])
    await ann.page.getByRole('checkbox', { name }).hover()
  await ann.page.mouse.up()
  await ann.page.keyboard.press('ArrowRight')
  await ann.page.keyboard.press('Space')
  await tickedIn(ann.page).toEqual(['18:00', '19:00', '19:30', '20:00'])
  await press(ann.page, 'Send answer')
  // Bob's agent drafts, and he overrides it.
  await bob.peer.call('plan.answer', { allFree: true, draft: true })
  await bob.page.getByRole('checkbox', { name: '19:30', checked: true }).click()
  await press(bob.page, 'Send answer')

  await textOf(dee.locator('.when')).toContain('14:00-15:00')
  await press(dee, 'Decline')
  for (const { page } of [ann, bob]) await textOf(page.locator('.when')).toContain('20:00-21:00')
  await approve(ann.page, 'another passphrase')
  await textOf(ann.page.getByRole('alert')).toContain('not the passphrase')
  await approve(ann.page)
  await approve(bob.page)

  // The link alone does not make anyone the guest, and the one with her key does.
  const elsewhere = await open(url, UTC)
  await elsewhere.getByText('taken up in another browser').waitFor()
  expect(await elsewhere.getByRole('button').count()).toBe(0)
  await dee.getByText('Go on in another browser').click()
  const withKey = await dee.getByLabel('This link holds your key').inputValue()
  await elsewhere.goto(withKey)
  await press(elsewhere, 'Approve')
  expect(elsewhere.url()).toBe(url)

  for (const page of [dee, ann.page, bob.page]) {
    const { bytes } = await downloaded(page, () => press(page, 'Download the event'))
    expect(String(bytes).split('\r\n')).toEqual(
      expect.arrayContaining([`DTSTART:${at('2000')}`, 'SUMMARY:Dinner']),
    )
  }
  await expect.poll(async () => (await ann.peer.call('plan.show', {})).plan.status).toBe('completed')
  const said = [...ann.sent, ...bob.sent, ...fromDee].join()
  expect(said).toMatch(/plan\.sign[^]*plan\.relay/)
  for (const secret of [PASSPHRASE, 'Dentist', withKey.slice(-64)]) expect(said).not.toContain(secret)
  expect(fromDee.join()).not.toMatch(/ticks|false/)
})
