import { once } from 'node:events'
import { readFileSync, statSync } from 'node:fs'
import { createServer } from 'node:net'
import { join } from 'node:path'
import { expect, onTestFinished, test } from 'vitest'
import { allowedCall } from '../../peer/web/allowed.ts'
import { CHANGES, EDITOR_PATH, LINK_ENDED } from '../../peer/web/protocol.ts'
import { specOf, specs, type Input, type Operation } from '../../src/api/operations.ts'
import { MAX_GUEST_BYTES } from '../../src/limits.ts'
import { lockSeed, newPersonSeed } from '../../src/plan/person.ts'
import { Daemon, eventually, found, Peer, refusal } from '../peer/stage.ts'
import { fetched, tokenOf, visitorAt } from './visitor.ts'

const linkOf = async (peer: Peer, input: Input<'ui'> = {}) => (await peer.call('ui', input)).url ?? ''
const TOO_BIG = 1009
const FORBIDDEN = 'Unexpected server response: 403'

test('the page is served on loopback, under its own names, to its own origin, and calls need the token', async () => {
  const ann = await found(new Daemon('ann'))
  const { out } = await ann.mesh('ui')
  expect(out).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/#[\w-]{32}\/team\n[^]*on this machine only/)
  const [link = ''] = out.split('\n')
  const { port } = new URL(link)

  const page = await fetched(link, '/')
  expect(page.headers).toMatchObject({
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
  })
  expect(page.headers['content-security-policy']).toMatch(/^default-src 'none';.*frame-ancestors 'none'/)
  expect(page.headers['content-security-policy']).not.toMatch(/'unsafe-|\*|https?:/)
  const statusOf = async (...asked: [string, object?, string?]) => (await fetched(link, ...asked)).status
  for (const [, path = ''] of page.body.matchAll(/(?:src|href)="(.*?)"/g))
    expect(await statusOf(path)).toBe(200)
  expect(await statusOf('/', { host: `localhost:${port}` })).toBe(200)
  for (const host of ['rebound.test', `rebound.test:${port}`, `127.0.0.1.rebound.test:${port}`])
    expect(await statusOf('/', { host })).toBe(403)
  expect(await statusOf('/page.js', { origin: 'http://other.test' })).toBe(403)
  expect(await statusOf('/', {}, 'POST')).toBe(405)
  for (const path of ['/../meshl.js', '/%2e%2e%2fmeshl.js', '/meshl.js'])
    expect(await statusOf(path)).toBe(404)

  const overviewWith = (manner: Parameters<typeof visitorAt>[1]) =>
    visitorAt(link, manner).call('page.overview')
  expect(await overviewWith({})).toMatchObject({ name: 'ann' })
  for (const token of ['', `${tokenOf(link)}x`]) expect(await overviewWith({ token })).toBe(LINK_ENDED)
  expect(await visitorAt(link, { token: 'x', path: `${EDITOR_PATH}?path=a` }).ended).toBe(LINK_ENDED)
  const strangers: Record<string, string>[] = [
    {},
    { origin: 'null' },
    { origin: 'http://127.0.0.1:1' },
    { origin: `http://rebound.test:${port}`, host: `rebound.test:${port}` },
  ]
  for (const headers of strangers) expect(await overviewWith({ headers })).toBe(FORBIDDEN)

  const visitor = visitorAt(link)
  for (const op of ['export', 'fs.put', 'batch', 'invite', 'ui', 'daemon.stop', '__proto__'])
    expect(await visitor.call(op)).toBe('not_authorized')
  expect(await visitor.call('fs.diff', { path: 'a', local: join(ann.home, 'peer.key') })).toBe(
    'not_authorized',
  )
  expect(await visitor.call('post', { body: 'hello', as: 'ann' })).toBe('not_authorized')
  visitor.socket.send('no request')
  expect(await visitor.ended).toBe(1006)
  expect(readFileSync(join(ann.home, 'meshl.log'), 'utf8')).not.toContain(tokenOf(link))
  expect(statSync(join(ann.home, 'page.json')).mode & 0o077).toBe(0)
})

test('no operation that a link may call takes a path on this machine', () => {
  const isAllowed = (...call: Parameters<typeof allowedCall>) => {
    try {
      return allowedCall(...call).length > 0
    } catch {
      return false
    }
  }
  for (const bearer of [{ as: 'ann' }, { as: 'ann', guest: { plan: 'p', seat: 's' } }]) {
    const allowed = (Object.keys(specs) as Operation[]).filter((op) => isAllowed(bearer, op, {}))
    expect(allowed).toContain('plan.show')
    for (const op of allowed) {
      const paths = Object.entries(specOf(op).input).filter(([, { type }]) => type.startsWith('path'))
      for (const [name, { here }] of paths)
        expect([op, here, isAllowed(bearer, op, { [name]: '/' })]).toEqual([op, undefined, false])
    }
  }
})

test('a link acts as one participant, outlives its daemon, and ends when it is stopped or its port is taken', async () => {
  const ann = await found(new Daemon('ann'))
  await ann.call('agent.add', { name: 'builder' })
  const [link, builders] = [await linkOf(ann), await linkOf(ann, { as: 'builder' })]
  await ann.kill()
  await ann.status()
  await eventually(() => fetched(link, '/'))
  const visitor = visitorAt(builders)
  const mark = await visitor.call(CHANGES)
  const changed = visitor.call(CHANGES, { mark })
  await visitor.call('post', { body: 'hello' })
  expect(await changed).not.toBe(mark)
  expect((await ann.log()).find(({ body }) => body === 'hello')?.author).toBe('builder')
  expect(await linkOf(ann)).toBe(link)

  await ann.stop()
  const squatter = createServer().listen(Number(new URL(link).port), '127.0.0.1')
  onTestFinished(() => void squatter.close())
  await once(squatter, 'listening')
  const moved = await linkOf(ann)
  expect(await visitorAt(moved, { token: tokenOf(link) }).ended).toBe(LINK_ENDED)

  expect(await refusal(linkOf(ann, { listen: new URL(link).host }))).toBe('cannot_listen')
  for (const url of ['mesh.test', 'ftp://mesh.test', 'https://mesh.test/path'])
    expect(await refusal(linkOf(ann, { url }))).toBe('bad_address')
  expect(await linkOf(ann, { url: 'https://mesh.test' })).toBe(`https://mesh.test/#${tokenOf(moved)}/team`)
  const proxied = visitorAt(moved, { headers: { host: 'mesh.test', origin: 'https://mesh.test' } })
  expect(await proxied.call('page.overview')).toMatchObject({ name: 'ann' })

  await ann.call('ui', { stop: true })
  expect(await proxied.ended).toBe(LINK_ENDED)
  await expect(fetched(moved, '/')).rejects.toThrow('ECONNREFUSED')
  expect(await visitorAt(await linkOf(ann), { token: tokenOf(moved) }).ended).toBe(LINK_ENDED)
})

test("a guest's link opens one seat of one plan, and nothing else", async () => {
  const ann = await found(new Daemon('ann'))
  await ann.call('person.keep', { key: await lockSeed(newPersonSeed(), 'a long passphrase') })
  const dates = new Date(Date.now() + 3 * 86_400_000).toISOString().slice(0, 10)
  const make = async (goal: string) =>
    (await ann.call('plan.create', { goal, place: 'here', dates, hours: '18-20', tz: 'UTC' })).plan.id
  const [dinner, secret] = [await make('Dinner'), await make('Secret')]
  await ann.call('plan.answer', { plan: dinner, allFree: true, draft: true })
  expect(await refusal(ann.call('plan.guest', { plan: dinner, name: 'flo', listen: 'x' }))).toBe(
    'bad_address',
  )
  const { out } = await ann.mesh('plan', 'guest', 'dee', '--plan', dinner)
  expect(out).toContain('on this machine only')
  const [link = ''] = out.split('\n')
  const { plan } = await ann.call('plan.guest', { plan: dinner, name: 'eve' })
  expect(plan.people.map(({ name }) => name)).toEqual(['ann', 'dee', 'eve'])
  expect(await ann.call('plan.guest', { plan: dinner, name: 'dee' })).toMatchObject({
    url: link,
    reach: 'machine',
  })

  const dee = visitorAt(link)
  for (const input of [{}, { plan: secret }, { guest: plan.people[2]?.seat }, { guest: null }])
    expect(await dee.call('plan.show', input)).toMatchObject({
      plan: { goal: 'Dinner', me: { name: 'dee' }, answers: null },
    })
  expect(await dee.call('plan.show', { room: 'team' })).toBe('not_authorized')
  const others = Object.keys(specs).filter((op) => !/^plan\.(show|enter|relay|prepare|sign)$/.test(op))
  for (const op of others) expect([op, await dee.call(op)]).toEqual([op, 'not_authorized'])
  expect(await visitorAt(link, { path: `${EDITOR_PATH}?path=notes.md` }).ended).toBe(LINK_ENDED)

  expect(await visitorAt(link).call('plan.enter', { person: 'a'.repeat(MAX_GUEST_BYTES) })).toBe(TOO_BIG)

  const page = await linkOf(ann)
  expect(await visitorAt(page, { token: tokenOf(link) }).ended).toBe(LINK_ENDED)
  expect(await visitorAt(link, { token: tokenOf(page) }).ended).toBe(LINK_ENDED)
  expect(await visitorAt(page).call('plan.guest', { plan: dinner, name: 'dee', listen: '127.0.0.1:0' })).toBe(
    'not_authorized',
  )

  await ann.call('ui', { stopGuests: true })
  expect(await dee.ended).toBe(LINK_ENDED)
  expect(await visitorAt(page).call('page.overview')).toMatchObject({ name: 'ann' })
  // A link that could not be made leaves no port open.
  const failed = ann.call('plan.guest', { plan: dinner, name: 'no name', listen: new URL(link).host })
  expect(await refusal(failed)).toBe('bad_name')
  await eventually(() => expect(fetched(link, '/')).rejects.toThrow('ECONNREFUSED'))
})

test('an embedded peer says that it serves no page', async () => {
  expect(await refusal(linkOf(await found(new Peer('ann'))))).toBe('usage')
})
