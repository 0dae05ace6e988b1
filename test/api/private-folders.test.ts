import { join } from 'node:path'
import { Level } from 'level'
import { expect, onTestFinished, test, vi } from 'vitest'
import type { MeshError } from '../../src/index.ts'
import { present } from '../../src/invariant.ts'
import type { Hash } from '../../src/log/ids.ts'
import { Channel } from '../../src/net/channel.ts'
import { files } from '../../src/room/file-records.ts'
import { eventually, inStep, pause, refusal, resume } from '../peer/stage.ts'
import { textsIn } from './disk.ts'
import { editorOn } from './live-editor.ts'
import { allCopied, oneSharer, threeSharers, twoSharers, type Sharer } from './sharer.ts'

/** All that a home holds. Its database is read through Level as well, which compresses. */
async function allKeptBy(peer: Sharer): Promise<string> {
  const path = join(peer.home, 'rooms', peer.room.id)
  await peer.stop()
  const db = new Level<Buffer, Buffer>(path, { keyEncoding: 'buffer', valueEncoding: 'buffer' })
  const rows = await db.iterator().all()
  await db.close()
  return Buffer.concat(rows.flat()).toString('latin1') + Object.entries(textsIn(peer.home, 'latin1')).join()
}

/** Whether a peer holds the key to each current version, whatever its commands would allow. */
const keysHeldBy = ({ room, share }: Sharer) =>
  room.engine
    .view()
    .live(files)
    .flatMap(({ heads }) => heads.map(({ secret }) => secret && share.vault.secret(secret) !== undefined))

test('neither the store nor the traffic of a member without a grant has a private name or content', async () => {
  const send = vi.spyOn(Channel.prototype, 'send')
  onTestFinished(() => send.mockRestore())
  const peers = await threeSharers()
  const [ann, bob, cy] = peers
  const path = 'hr/Layoffs/Zebra.md'
  await ann.grant('everyone', 'hr', 'none')
  await ann.grant('bob', 'hr', 'write')
  await ann.put('public-name', 'public-content')
  await ann.put(path, 'quagga\n')
  await ann.put('hr/layoffs/gone', 'quagga too')
  await ann.call('fs.rm', { path: 'hr/layoffs/gone' })
  await eventually(async () => expect(await bob.cat(path)).toBe('quagga\n'))

  const [anns, bobs] = await Promise.all([editorOn(ann, path), editorOn(bob, path)])
  anns.type('okapi\n')
  await eventually(() => expect(bobs.text).toBe('quagga\nokapi\n'))
  for (const editor of [anns, bobs]) editor.close()
  await eventually(async () => expect(await bob.cat(path)).toBe('quagga\nokapi\n'))
  await bob.call('fs.lock', { path })
  await ann.call('fs.request', { path })
  expect(await refusal(ann.grant('cy', path, 'read'))).toBe('grant_not_keepable')
  await allCopied(...peers)

  const shown = await Promise.all([
    cy.log(),
    cy.sync(),
    ...(['fs.ls', 'fs.status', 'fs.grants', 'inbox', 'brief'] as const).map((op) => cy.call(op, {})),
  ])
  expect(keysHeldBy(cy)).not.toContain(true)
  // Every frame between any two peers, before the transport encrypts it.
  const traffic = Buffer.concat(send.mock.calls.flat()).toString('latin1')
  const secrets = /layoffs|zebra|quagga|okapi/i
  expect(JSON.stringify(shown)).not.toMatch(secrets)
  for (const searched of [traffic, await allKeptBy(cy)]) {
    const words = [/public-name/, /public-content/, secrets].map((word) => word.test(searched))
    expect(words).toEqual([true, true, false])
  }
})

test('without a grant, every answer is the same whether or not a file is there', async () => {
  const ann = await oneSharer()
  await ann.call('agent.add', { name: 'bot' })
  await ann.grant('everyone', 'hr', 'none')
  await ann.put('hr/real', 'text')
  await ann.call('fs.lock', { path: 'hr/real' })
  const operations = ['ls', 'cat', 'log', 'diff', 'rm', 'lock', 'unlock', 'live', 'open'] as const
  const answersFor = (path: string) =>
    Promise.all(
      [
        ...operations.map((op) => ann.call(`fs.${op}`, { path, as: 'bot' })),
        ann.call('fs.get', { path, into: ann.folder, as: 'bot' }),
        ann.put(path, 'text', { as: 'bot' }),
      ].map((call) => call.catch(({ code, message }: MeshError) => `${code} ${message.replace(path, '')}`)),
    )
  const answers = await answersFor('hr/real')
  expect(answers).toEqual(await answersFor('hr/none'))
  for (const answer of answers) expect(answer).toMatch(/^not_authorized/)
})

test('see shows names only, and a revoked reader cannot read what is written later', async () => {
  const [ann, bob] = await twoSharers()
  const granted = await ann.grant('everyone', 'hr', 'see')
  expect(granted).toMatchObject({ private: true, access: { write: ['ann'], see: ['bob'] } })
  await ann.put('hr/pay', 'first')
  await eventually(async () => expect(await bob.names()).toEqual(['hr/pay']))
  await allCopied(ann, bob)
  expect([await refusal(bob.cat('hr/pay')), keysHeldBy(bob)]).toEqual(['not_authorized', [false]])
  expect(await refusal(bob.get('hr'))).toBe('not_authorized')
  for (const report of [await bob.sync(), await bob.get()])
    expect(report).toMatchObject({ received: [], failed: [] })

  await ann.grant('bob', 'hr', 'read')
  await eventually(async () => expect(await bob.cat('hr/pay')).toBe('first'))
  expect(await refusal(bob.put('hr/new', 'mine'))).toBe('not_authorized')
  await ann.put('hr/pay', 'second')
  await ann.call('fs.revoke', { subject: 'bob', path: 'hr' })
  await ann.put('hr/pay', 'third')
  await allCopied(ann, bob)
  expect(keysHeldBy(bob)).toEqual([false])
})

test('keys go out only once their grant has settled', async () => {
  const peers = await threeSharers()
  const [ann, bob] = peers
  await ann.grant('everyone', 'hr', 'none')
  await inStep(...peers)
  await pause(ann)
  expect(await ann.grant('bob', 'hr', 'read')).toMatchObject({ settled: false })
  await ann.put('hr/pay', 'text')
  const recipients = ann.room.engine.replica.tail
    .order()
    .flatMap(({ kind, body }) => (kind === 'file.keys' ? (body as { boxes: { to: string }[] }).boxes : []))
  expect(new Set(recipients.map(({ to }) => to))).toEqual(new Set([ann.room.id]))
  await resume(ann)
  await eventually(async () => expect(await bob.cat('hr/pay')).toBe('text'))
})

test('an empty private folder is a folder', async () => {
  const ann = await oneSharer()
  await ann.grant('everyone', 'hr', 'none')
  expect(await refusal(ann.call('fs.live', { path: 'hr' }))).toBe('in_the_way')
  expect(await refusal(ann.call('fs.rm', { path: 'hr', recursive: true }))).toBe('unknown_path')
  expect(await ann.put('pay', 'text', { to: 'hr' })).toMatchObject({ sent: ['hr/pay'] })
})

const versionsOf = ({ room }: Sharer) =>
  room.engine
    .view()
    .live(files)
    .flatMap(({ heads }) => heads)

test('a private version that is named under a public path is not decrypted there', async () => {
  const [ann, bob] = await twoSharers()
  await ann.grant('everyone', 'hr', 'none')
  await ann.put('hr/pay', 'quagga')
  await allCopied(ann, bob)
  const { content, secret } = present(versionsOf(bob)[0], 'the private version')
  bob.forge('file.write', { path: 'bait', name: 'bait', replaces: [], content, secret, executable: false })
  await allCopied(ann, bob)
  expect([await refusal(ann.cat('bait')), await refusal(ann.call('fs.live', { path: 'bait' }))]).toEqual([
    'damaged',
    'damaged',
  ])
})

test("a key that is passed off as another folder's is not sent to that folder's readers", async () => {
  const [ann, bob] = await twoSharers()
  for (const folder of ['hr', 'lunch']) await ann.grant('everyone', folder, 'none')
  await ann.put('hr/pay', 'quagga')
  await ann.grant('bob', 'lunch', 'read')
  await allCopied(ann, bob)
  const secret = present(versionsOf(bob)[0]?.secret, 'the key of hr')
  bob.forge('file.keys', { path: 'lunch', boxes: [{ secret, needs: 'read', to: ann.room.id, box: '' }] })
  await allCopied(ann, bob)
  await ann.put('lunch/menu', 'soup')
  await eventually(async () => expect(await bob.cat('lunch/menu')).toBe('soup'))
  expect(bob.share.vault.secret(secret)).toBeUndefined()
})

test('a revoked reader has no key to the names of later files', async () => {
  const [ann, bob] = await twoSharers()
  await ann.grant('everyone', 'hr', 'none')
  await ann.grant('bob', 'hr', 'read')
  await ann.put('hr/before', 'text')
  await eventually(async () => expect(await bob.names()).toEqual(['hr/before']))
  await ann.call('fs.revoke', { subject: 'bob', path: 'hr' })
  await ann.put('hr/after', 'other text')
  await allCopied(ann, bob)
  const readable = versionsOf(bob).filter(({ name }) => bob.share.vault.secret(name.split(':')[0] as Hash))
  expect([versionsOf(bob).length, readable.map(({ content }) => content.size)]).toEqual([2, [4]])
})
