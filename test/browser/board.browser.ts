import { join } from 'node:path'
import { expect, test } from 'vitest'
import { CARDS_AT_ONCE } from '../../src/api/specs/page.ts'
import { fill } from '../api/disk.ts'
import { Daemon, found, gather, inStep, numbered, scratch } from '../peer/stage.ts'
import { downloaded, open, pageOf, press, refsIn, textOf, textsOf, visit } from './tab.ts'

const twoDaemons = () => gather(new Daemon('ann'), new Daemon('bob'))

test('a task goes from the form to DONE, and the board follows what another peer does', async () => {
  const [ann, bob] = await twoDaemons()
  const page = await pageOf(ann)
  await page.getByText('No tasks yet').waitFor()
  await press(page, 'New task')
  await page.getByLabel('Ref a short').fill('fix login')
  await page.getByLabel('What is to be done').fill('Login fails with a +')
  await press(page, 'Announce')
  await textOf(page.getByRole('alert')).toContain("cannot be a task's ref")
  await page.getByLabel('Ref a short').fill('fix-login')
  await press(page, 'Announce')
  await refsIn(page, 'Open').toEqual(['fix-login'])

  await inStep(ann, bob)
  await bob.call('claim', { ref: 'fix-login', lease: '10m' })
  await refsIn(page, 'Claimed').toEqual(['fix-login'])
  const countdown = page.getByRole('timer')
  await textOf(countdown).toMatch(/^[89]:\d\d$/)
  await textOf(countdown).not.toBe(await countdown.textContent())

  await bob.call('deliver', { ref: 'fix-login', artifact: 'commit 4f2a' })
  await visit(page, 'Needs me')
  await press(page, 'Reject')
  await textOf(page.getByRole('alert')).toContain('needs a reason')
  await page.getByLabel('Reason').fill('No test')
  await press(page, 'Reject')
  await page.getByText('Nothing needs you').waitFor()
  await inStep(ann, bob)
  expect((await bob.task('fix-login')).rejection).toMatchObject({ author: 'ann', body: 'No test' })

  const patch = '@@ -1 +1 @@\n--- a comment\n+escaped\n'
  await bob.call('claim', { ref: 'fix-login' })
  const file = join(fill(scratch(), { 'fix.patch': patch }), 'fix.patch')
  await bob.call('deliver', { ref: 'fix-login', file })
  await page.getByRole('button', { name: /^fix\.patch/ }).click()
  await textsOf(page.locator('.removed, .added')).toEqual(['--- a comment', '+escaped'])
  expect(String((await downloaded(page, () => press(page, 'Download fix.patch'))).bytes)).toBe(patch)
  await press(page, 'Accept')
  await visit(page, 'Board')
  await refsIn(page, 'Finished').toEqual(['fix-login'])
  await expect.poll(async () => (await bob.task('fix-login')).state).toBe('DONE')
})

test('what a cut-off peer does is shown as provisional until it settles, and a lease ends with no entry', async () => {
  const [ann, bob] = await twoDaemons()
  for (const ref of ['long', 'short']) await ann.announce(ref)
  await inStep(ann, bob)
  const page = await pageOf(bob)
  await bob.call('net.pause', {})
  await page.getByText('This peer cannot settle now').waitFor()
  await page.getByRole('link', { name: /^long/ }).click()
  await press(page, 'Claim')
  await page.getByRole('button', { name: 'Release' }).waitFor()
  expect(await bob.task('long')).toMatchObject({ holder: 'bob', settled: false })
  await page.keyboard.press('Escape')
  await textOf(page.locator('.card.unsettled')).toMatch(/^long.*provisional/)

  await bob.call('claim', { ref: 'short' })
  await refsIn(page, 'Claimed').toEqual(['long', 'short'])
  await bob.call('renew', { ref: 'short', lease: '2s' })
  await refsIn(page, 'Claimed').toEqual(['long'])

  await bob.call('net.resume', {})
  await page.getByText('All settled').waitFor()
  await textsOf(page.locator('.unsettled')).toEqual([])
  await visit(page, 'People')
  await textOf(page.getByRole('region', { name: 'Peer ann' })).toMatch(/voter.*connected.*owner/)
})

test('questions are answered, escalations acknowledged and posts replied to', async () => {
  const [ann, bob] = await twoDaemons()
  const page = await pageOf(ann, '/needs')
  const ask = (question: string, option?: string[]) =>
    bob.call('decide.ask', { question, by: 'ann', deadline: '1h', option })
  const [choice, free] = [await ask('Ship?', ['Friday', 'Monday']), await ask('Which name?')]
  await bob.announce('lonely', { escalateAfter: '1ms' })
  await bob.call('post', { body: '@ann look' })
  await expect.poll(() => page.title()).toBe('(4) Needs me · team')

  await press(page, 'Monday')
  await page.getByLabel('Answer').fill('Juniper')
  await press(page, 'Answer')
  await press(page, 'Acknowledge')
  await press(page, 'Mark all as read')
  await page.getByText('Nothing needs you').waitFor()
  await visit(page, 'Feed')
  await press(page, 'Reply')
  await page.keyboard.type('Looking')
  await page.keyboard.press('Control+Enter')
  await textOf(page.locator('.entry').first()).toMatch(/replied.*bob: @ann look.*Looking/)

  await inStep(ann, bob)
  const resolutionOf = async ({ id }: { id: string }) =>
    (await bob.call('decide.show', { id })).question.resolution
  expect([await resolutionOf(choice), await resolutionOf(free)]).toEqual(['Monday', 'Juniper'])
  expect((await bob.call('escalations', {})).escalations).toMatchObject([{ ackedBy: 'ann' }])
})

test('a lost daemon is shown and recovered from, with what was typed, and the address holds no token', async () => {
  const ann = await found(new Daemon('ann'))
  const page = await pageOf(ann, '/feed')
  await page.getByLabel('Message').fill('half a thought')
  expect(new URL(page.url()).hash).toBe('#/team/feed')
  await ann.kill()
  await page.getByText('The daemon is not answering').waitFor()
  await press(page, 'Post')
  await page.getByText('There is no connection').waitFor()

  await ann.call('post', { body: 'back again' })
  await page.getByText('back again').waitFor()
  await press(page, 'Post')
  await expect.poll(() => ann.posts()).toEqual(['back again', 'half a thought'])
  await page.reload()
  await page.getByText('half a thought').waitFor()

  const stranger = await open(page.url())
  await stranger.getByText('This page needs a link that works').waitFor()
})

test('the board is worked by keyboard', async () => {
  const ann = await found(new Daemon('ann'))
  for (const ref of ['one', 'two', 'three']) await ann.announce(ref)
  await ann.call('claim', { ref: 'three' })
  const page = await pageOf(ann)
  await page.locator('.card').first().focus()
  await page.keyboard.press('ArrowDown')
  await textOf(page.locator(':focus h3')).toBe('two')
  await page.keyboard.press('ArrowRight')
  await page.keyboard.press('Enter')
  await textOf(page.getByRole('dialog')).toContain('do three')
  await page.keyboard.press('Escape')
  await textOf(page.locator(':focus h3')).toBe('three')
  await page.keyboard.press('/')
  await page.keyboard.type('TWO')
  await textsOf(page.locator('.card h3')).toEqual(['two'])
  expect(await page.getByLabel('Search tasks').inputValue()).toBe('TWO')
})

test('10,000 tasks cost the page no more than a screen of them, and an idle page asks for nothing', async () => {
  const ann = await found(new Daemon('ann'))
  const operations = numbered('task-', 10_000).map((ref) => ({ op: 'announce', ref, body: `do ${ref}.` }))
  await ann.call('batch', { operations, wait: true })
  const page = await pageOf(ann)
  const traffic = { asked: [] as string[], bytes: 0 }
  page.on('websocket', (socket) => {
    socket.on('framesent', ({ payload }) => traffic.asked.push(String(payload)))
    socket.on('framereceived', ({ payload }) => (traffic.bytes += payload.length))
  })
  await page.reload()
  await textOf(page.locator('.open footer')).toBe(`1–${CARDS_AT_ONCE} of 10,000`)
  expect(await page.locator('.card').count()).toBe(CARDS_AT_ONCE)
  expect(await page.locator('*').count()).toBeLessThan(500)

  await ann.call('claim', { ref: 'task-9999' })
  await refsIn(page, 'Claimed').toEqual(['task-9999'])
  await press(page, 'Next page')
  await refsIn(page, 'Open').toEqual(numbered('task-', 2 * CARDS_AT_ONCE).slice(CARDS_AT_ONCE))
  await page.getByLabel('Search tasks').fill('task-7654.')
  await refsIn(page, 'Open').toEqual(['task-7654'])
  expect(traffic.bytes).toBeLessThan(200_000)

  // The countdown is the measure of time: it goes on while nothing is asked.
  await page.getByLabel('Search tasks').fill('task-9999')
  const tick = async () =>
    textOf(page.getByRole('timer')).not.toBe(await page.getByRole('timer').textContent())
  await tick()
  const asked = traffic.asked.length
  for (let second = 0; second < 3; second++) await tick()
  expect(traffic.asked.slice(asked)).toEqual([])
})
